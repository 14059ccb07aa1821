"""Operators that nothing defines at the imported opset: one finding each, with all its places."""

from collections.abc import Sequence
from functools import lru_cache

from onnxlint import Context, Graph, Model, Node, rule
from onnxlint.opsets import (
    MICROSOFT,
    domain_label,
    newest_opsets,
    onnx_history,
    operator_names,
    runtime_history,
    spellings,
)
from onnxlint.phrases import nearest, quoted
from onnxlint.rules.absence import SUCCESSORS, Absence, missing_operators, targets_run


@rule("unknown-operator", on=Model, family="operators", severity="error")
def unknown_operator(model: Model, ctx: Context) -> None:
    """A node is in one of ONNX's own domains, and no opset has its operator.

    The name is misspelt, or the node lacks the domain of a custom operator. Names are
    case-sensitive, and on a node the default domain is written as the empty string.
    """
    for node in ctx.cached(missing_operators)[Absence.UNKNOWN]:
        if not targets_run(node, ctx):
            what = f"{quoted(node.op_type)} is no operator of {domain_label(node.domain)}"
            message = what if node.op_type else "the node names no operator"
            hint = _suggestion(node.domain, node.op_type) or (
                "if it is a custom operator, give it a domain of its own and import that"
            )
            ctx.report(node, message, hint=hint, group=node.operator)
    for node in model.nodes():
        if node.proto.domain == "ai.onnx" and node.schema and not targets_run(node, ctx):
            message = f'{node.op_type} has the domain "ai.onnx", where onnx finds no operators'
            ctx.report(node, message, hint="leave the node's domain empty", group="ai.onnx")


@rule("operator-too-new", on=Model, family="operators", severity="error")
def operator_too_new(model: Model, ctx: Context) -> None:
    """An operator came with a later opset than the one that the model imports."""
    for node in ctx.cached(missing_operators)[Absence.TOO_NEW]:
        operator = node.domain, node.op_type
        first = (onnx_history(*operator) or runtime_history(*operator))[0]
        ctx.report(
            node,
            f"{node.operator} came with opset {first.since_version}, but "
            f"{domain_label(node.domain)} is imported at {node.opset}",
            hint=f"export for opset {first.since_version} or later",
            group=node.operator,
        )


@rule("removed-operator", on=Model, family="operators", severity="error")
def removed_operator(model: Model, ctx: Context) -> None:
    """An operator is deprecated at the imported opset, or was withdrawn from ONNX.

    The finding names its successor. It is not reported if every target still runs it.
    """
    for node in ctx.cached(missing_operators)[Absence.REMOVED]:
        if targets_run(node, ctx):
            continue
        history = onnx_history(node.domain, node.op_type)
        if node.schema and history:
            since = node.schema.since_version
            message = f"is deprecated from opset {since}, and the model imports {node.opset}"
            revived = [each.since_version for each in history if each.since_version > since]
        else:
            message, revived = "was an experimental operator, which ONNX has withdrawn", []
        successor = SUCCESSORS.get(node.op_type, "other operators")
        hint = (
            f"export for opset {revived[0]} or later" if revived else f"replace it with {successor}"
        )
        ctx.report(node, f"{node.operator} {message}", hint=hint, group=node.operator)


@rule("fallback-operator", on=Model, family="operators", severity="error")
def fallback_operator(model: Model, ctx: Context) -> None:
    """The exporter had no translation for an operator, and left the framework's own in the model.

    Nodes such as `ATen`, `PythonOp` and `aten::*` need PyTorch behind the runtime.
    """
    for node in ctx.cached(missing_operators)[Absence.FALLBACK]:
        if not targets_run(node, ctx):
            inner = node.attr("operator") or node.attr("func_name")
            name = f"{node.operator} ({inner})" if inner else node.operator
            ctx.report(
                node,
                f"{name} is an exporter's fallback, not an ONNX operator",
                hint="export without fallbacks: for a newer opset, or with your own translation",
                group=name,
            )


@rule("custom-operator", on=Model, family="operators", severity="warning")
def custom_operator(model: Model, ctx: Context, *, known: Sequence[str] = ()) -> None:
    """An operator is not ONNX's, ONNX Runtime's, or a function of the model.

    The model runs only where a library that defines it is loaded. List the operators that your
    deployment provides as `known`. With a target, the target decides instead.

    ```toml
    [rules.custom-operator]
    known = ["mmcv::MMCVRoiAlign", "acme::*"]
    ```
    """
    for node in ctx.cached(missing_operators)[Absence.CUSTOM]:
        is_known = not set(known).isdisjoint((node.op_type, *spellings(node.domain, node.op_type)))
        answers = [target.supports(node).supported for target in ctx.targets]
        if not is_known and (not answers or None in answers):
            declare = (
                "if your runtime provides it, list it under `known` in [rules.custom-operator]"
            )
            ctx.report(
                node,
                f"{node.operator} is a custom operator that nothing here defines",
                hint=_suggestion(node.domain, node.op_type) or _local_match(node, ctx) or declare,
                group=node.operator,
            )


@lru_cache(maxsize=1024)
def _suggestion(domain: str, op_type: str) -> str | None:
    known_domains = [*newest_opsets(), MICROSOFT]
    intended = domain if domain in known_domains else nearest(domain, known_domains, cutoff=0.85)
    if intended is None:
        return None
    for other in known_domains:
        if op_type in operator_names(other):
            return f"it is in the domain {quoted(other)}: set that on the node, and import it"
    match = nearest(op_type, operator_names(intended), cutoff=0.75)
    return match and f"did you mean {match}?"


def _local_match(node: Node, ctx: Context) -> str | None:
    functions = ctx.cached(_functions_by_name)
    # A near match costs time for each function, so a model with very many gets none.
    name = nearest(node.op_type, functions, 0.8) if len(functions) <= 100 else node.op_type
    if function := functions.get(name or ""):
        return f"did you mean {function.location}? Name, domain and overload must match"
    return None


def _functions_by_name(model: Model) -> dict[str, Graph]:
    return {function.name: function for function in model.functions}
