"""Operators, domains and element types that a team does not allow."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from onnxlint import Context, Model, Type, dtypes, rule
from onnxlint.opsets import domain_label, misspelling_of, normal_domain, spellings
from onnxlint.phrases import listed, quoted

if TYPE_CHECKING:
    Dtype = str
else:
    Dtype = Literal[dtypes.SPELLINGS]  # So a configuration with "float64" is refused.


class OperatorName(str):
    """An entry of a list of operators. A misspelt one would let through what it should stop."""

    @classmethod
    def from_option(cls, written: str, folder: Path) -> Self:
        if meant := misspelling_of(written, cutoff=0.85):
            raise ValueError(f"unknown operator {quoted(written)}; did you mean {quoted(meant)}?")
        return cls(written)


@rule("forbidden-operator", on=Model, family="operators", severity="error")
def forbidden_operator(
    model: Model,
    ctx: Context,
    *,
    allow: Sequence[OperatorName] | None = None,
    deny: Sequence[OperatorName] = (),
) -> None:
    """An operator is on the `deny` list, or is not on the `allow` list.

    A call of a local function needs no entry in `allow`: the nodes of its body do.

    ```toml
    [rules.forbidden-operator]
    deny = ["Loop", "com.microsoft::*"]
    ```
    """
    if allow is None and not deny:
        return
    for operator, nodes in model.by_operator.items():
        if reason := _objection(spellings(*operator), None if nodes[0].function else allow, deny):
            for node in nodes:
                hint = "export the model without it, or change [rules.forbidden-operator]"
                ctx.report(node, f"{node.operator} {reason}", hint=hint, group=node.operator)


@rule("forbidden-domain", on=Model, family="operators", severity="error")
def forbidden_domain(
    model: Model, ctx: Context, *, allow: Sequence[str] | None = None, deny: Sequence[str] = ()
) -> None:
    """A node's domain is on the `deny` list, or is not on the `allow` list.

    The default domain is `"ai.onnx"` or `""`. The domains of local functions need no entry in
    `allow`.
    """
    if allow is None and not deny:
        return
    allowed = None if allow is None else set(map(normal_domain, allow))
    denied = set(map(normal_domain, deny))
    for node in model.nodes():
        if reason := _objection([node.domain], None if node.function else allowed, denied):
            ctx.report(
                node,
                f"the domain {domain_label(node.domain)} of {node.op_type} {reason}",
                hint="export the model without its operators, or change [rules.forbidden-domain]",
                group=node.domain,
            )


@rule("forbidden-dtype", on=Model, family="operators", severity="error")
def forbidden_dtype(
    model: Model, ctx: Context, *, allow: Sequence[Dtype] | None = None, deny: Sequence[Dtype] = ()
) -> None:
    """An element type is on the `deny` list, or is not on the `allow` list.

    The names are ONNX's, such as `"float"`, `"double"`, `"float16"` and `"int64"`. A type is
    reported where it enters the graph: at an input, an initializer, or a node that makes it.
    """
    if allow is None and not deny:
        return
    for graph in model.graphs:
        for value in graph.values.values():
            for dtype in _dtypes(value.type):
                if not (reason := _objection([dtype], allow, deny)):
                    continue
                node = value.producer
                if node is None or not any(dtype in _dtypes(read.type) for read in node.reads):
                    ctx.report(
                        node or value,
                        f"{quoted(value.name)} is {dtype}, which {reason}",
                        hint=f"convert it to {listed(allow, 'or') if allow else 'another type'}",
                        group=dtype,
                        key=dtype,
                    )


def _objection(
    names: Sequence[str], allow: Collection[str] | None, deny: Collection[str]
) -> str | None:
    if any(name in deny for name in names):
        return "is on the deny list"
    if allow is not None and not any(name in allow for name in names):
        return "is not on the allow list"
    return None


def _dtypes(type_: Type | None) -> list[str]:
    if type_ is None:
        return []
    inner = _dtypes(type_.element)
    return [type_.dtype, *inner] if type_.dtype else inner
