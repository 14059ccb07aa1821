"""Whether an operator's entry covers a node: by version, by type, and by the release's schema."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from onnxlint import Node, Value, Verdict
from onnxlint.opsets import UNBOUNDED, Schema
from onnxlint.phrases import counted, listed, quoted
from onnxlint.targets import operands, ranges, releases
from onnxlint.targets.format import Kernel, Support
from onnxlint.targets.obstacle import NoKernel, Refusal, SchemaMisfit

# ONNX lets these carry any attribute.
_UNCHECKED_ATTRIBUTES = {"LayerNormalization", "SimplifiedLayerNormalization"}

Bound = Mapping[str, str | None]  # The type that a node gives each type variable.


class Entry(NamedTuple):
    """An operator that a target has, and how to read its table."""

    support: Support
    by_since_version: bool = False
    float16_as_float: bool = False
    release: str | None = None  # Of ONNX Runtime, if the kernels are its own.


def mismatch(entry: Entry, node: Node, schema: Schema | None, opset: int) -> Verdict | None:
    """Why no kernel takes the node, were it at `opset`, where its operator has this schema."""
    own = releases.schema_at(entry.release, node.operator, opset) if entry.release else None
    since = own.since_version if own else schema.since_version if schema else opset

    def covers(text: str) -> bool:
        by_kernel = entry.by_since_version
        return ranges.covers_kernel(text, since) if by_kernel else ranges.covers(text, opset)

    support = entry.support
    kernels = [kernel for kernel in support.kernels if covers(kernel.opsets)]
    if entry.release and (own is None or own.deprecated or not support.kernels):
        return NoKernel.no("it has no kernel for this operator", key="kernel")
    if (support.opsets and not covers(support.opsets)) or (support.kernels and not kernels):
        return NoKernel.no(f"it has no kernel for this operator at opset {opset}", key="opsets")

    bound, labels = _bind(node, schema, own)
    if support.dtypes is not None:
        data = _data_operand(node, schema)
        if data and (given := operands.dtype(data)) and given not in support.dtypes:
            return _no_kernel_for(given, support.dtypes)
    if not kernels or any(not _misfits(kernel, bound) for kernel in kernels):
        return None
    fed = (operands.type_name(value.type) for value in node.inputs if value)
    if entry.float16_as_float and not node.subgraphs and "float16" in fed:  # It adds casts.
        widened = {name: "float" if was == "float16" else was for name, was in bound.items()}
        if any(not _misfits(kernel, widened) for kernel in kernels):
            return None
    return _type_mismatch(kernels, bound, labels)


def schema_mismatch(release: str, node: Node) -> Verdict | None:
    """Where the node fits the installed onnx's schema, but not the one that this release has."""
    own = releases.schema_at(release, node.operator, node.opset or 0)
    if own is None:
        return SchemaMisfit.no("it does not know this operator", key="schema")
    if node.op_type not in _UNCHECKED_ATTRIBUTES:
        for name in node.attributes:
            if name not in own.required and name not in own.optional and name[:2] != "__":
                reason = f"it does not know the attribute {quoted(name)}"
                return SchemaMisfit.no(reason, hint="remove the attribute", key=f"attribute {name}")
    for name in own.required:
        if name not in node.attributes:
            reason = f"it needs the attribute {quoted(name)}"
            return SchemaMisfit.no(reason, hint="set it", key=f"attribute {name} required")
    for role, given, variables, (fewest, most) in (
        ("input", node.inputs, own.inputs, own.counts[:2]),
        ("output", node.outputs, own.outputs, own.counts[2:]),
    ):
        if not fewest <= len(given) <= most:
            bound = f"at least {fewest}" if most == UNBOUNDED else f"{fewest} to {most}"
            reason = f"it takes {fewest if fewest == most else bound} {role}s"
            return SchemaMisfit.no(
                reason, detail=f"the node has {counted(len(given), role)}", key=role
            )
        for value, variable in zip(given, variables, strict=False):
            name_of_type = operands.type_name(value.type) if value else None
            allowed = own.types.get(variable)
            if name_of_type and allowed and name_of_type not in allowed:
                return _no_kernel_for(name_of_type, allowed, SchemaMisfit)
    return None


def _bind(
    node: Node, schema: Schema | None, own: releases.ReleaseSchema | None
) -> tuple[Bound, dict[str, str]]:
    """The type and the label of each type variable's first argument, as in ONNX Runtime."""
    bound, labels = {}, {}
    for role in ("input", "output"):
        side = f"{role}s"
        formal = getattr(schema, side, ())
        variables = getattr(own, side) if own else [param.type_variable for param in formal]
        for position, (value, name) in enumerate(zip(getattr(node, side), variables, strict=False)):
            if value and name not in bound:
                bound[name] = operands.type_name(value.type)
                labels[name] = operands.label(node, role, position)
    return bound, labels


def _data_operand(node: Node, schema: Schema | None) -> Value | None:
    """The first operand that could be float, which no index, shape or condition can."""
    if schema:
        pairs = (
            *zip(node.inputs, schema.inputs, strict=False),
            *zip(node.outputs, schema.outputs, strict=False),
        )
        for value, parameter in pairs:
            if value and "tensor(float)" in parameter.types:
                return value
    return node.input(0)


def _misfits(kernel: Kernel, bound: Bound) -> list[str]:
    return [name for name, types in kernel.types.items() if bound.get(name) not in (None, *types)]


def _type_mismatch(kernels: Sequence[Kernel], bound: Bound, labels: Mapping[str, str]) -> Verdict:
    """Blames the variable that alone keeps the nearest kernels from fitting."""
    misfits = [_misfits(kernel, bound) for kernel in kernels]
    nearest = min(misfits, key=len)
    variable = nearest[0]
    alternatives = [
        name
        for kernel, names in zip(kernels, misfits, strict=True)
        if names == nearest
        for name in kernel.types[variable]
    ]
    if all(variable in names for names in misfits):
        return _no_kernel_for(str(bound[variable]), alternatives)
    # A type that some kernel takes is wrong only in this company.
    company = (
        f"{given} {labels[name]}"
        for name, given in bound.items()
        if given and any(name in kernel.types for kernel in kernels)
    )
    hint = f"use {_choices(alternatives)} for {labels[variable]}"
    return Refusal.no(f"it has no kernel for {listed(company)} together", hint=hint, key="kernels")


def _no_kernel_for(given: str, others: Sequence[str], kind: type[Verdict] = NoKernel) -> Verdict:
    hint = f"use {_choices(others)} in place of {given}" if others else ""
    return kind.no(f"it has no kernel for {given}", hint=hint, key=f"dtype {given}")


def _choices(types: Sequence[str]) -> str:
    commonest = ("float", "int64", "int32", "double", "float16", "uint8", "int8", "bool")
    ordered = [name for name in commonest if name in types] + sorted({*types} - {*commonest})
    return listed(ordered, "or", most=6)
