"""Nodes that do not fit their operator, subgraph or function."""

import re
from copy import deepcopy
from functools import cache, lru_cache, partial
from itertools import pairwise

from onnxlint import Context, Model, Node, rule
from onnxlint.observations import (
    BadAttribute,
    CallFault,
    Miscount,
    SubgraphFault,
    TypeFault,
    WrongType,
)
from onnxlint.opsets import UNBOUNDED, Schema, kind_of, malformation, normal_domain, onnx_history
from onnxlint.phrases import counted, listed, nearest, quoted
from onnxlint.rules.observed import node_of, of_operator, report, report_faults, typed

_EXPORT_AGAIN = "to change a model's opset, export it again"


@rule("wrong-operand-count", on=Model, family="validity", severity="error")
def wrong_operand_count(model: Model, ctx: Context) -> None:
    """A node has too few or too many inputs or outputs, or leaves out a required one.

    The usual cause is an opset number that was edited without converting the nodes: operators
    such as Slice, Clip and Resize take more inputs in newer opsets.
    """
    # One wrong opset number is behind all that is amiss in the nodes written for another.
    explained = ctx.cached(_written_for_another_opset)
    for seen in model.observations(Miscount):
        node, (role, omitted) = node_of(seen), seen.detail
        if node.schema is None:
            report(
                ctx, seen, of_operator(seen, "has neither inputs nor outputs"), "remove the node"
            )
        elif omitted:
            message = of_operator(seen, f"leaves out its required {role} {omitted}")
            report(
                ctx, seen, message, f"only an optional {role} may have an empty name", key=omitted
            )
        elif role == "output" or node not in explained:
            count, counts = len(getattr(node, f"{role}s")), getattr(node.schema, f"{role}_counts")
            fewest, most = counts[0], counts[-1]
            allowed = f"at least {fewest}" if most == UNBOUNDED else f"{fewest} to {most}"
            takes = f"takes {fewest if fewest == most else allowed} {_where(node)}"
            names = listed(parameter.name for parameter in getattr(node.schema, f"{role}s"))
            hint, group = f"its {role}s are: {names or 'none'}", None
            if opset := _opset_with_count(node.schema, role, count):
                hint = f"this is the form of opset {opset}; {_EXPORT_AGAIN}"
                group = f"{node.operator} {role} {count}"
            message = of_operator(seen, f"has {counted(count, role)}, but {takes}")
            report(ctx, seen, message, hint, group=group, key=role)


@rule("invalid-attribute", on=Model, family="validity", severity="error")
def invalid_attribute(model: Model, ctx: Context) -> None:
    """An attribute is unknown to its operator, missing, repeated, or of the wrong kind.

    Many attributes became inputs in later opsets, such as `axes` of Squeeze at 13 and of
    ReduceMean at 18. The hint says so where that is the cause.
    """
    explained = ctx.cached(_written_for_another_opset)
    is_sound_at = cache(partial(_is_sound_at, ctx))
    for seen in model.observations(BadAttribute):
        node, name = node_of(seen), seen.detail.name
        if _is_meant_by_another(node, seen.detail):
            continue
        if node.schema and node not in explained and name not in node.attributes:
            is_miscounted = len(node.inputs) not in node.schema.input_counts
            if is_miscounted and _opset_with_count(node.schema, "input", len(node.inputs)):
                continue  # It has become an input, which `wrong-operand-count` tells.
        message, hint = _attribute_fault(node, seen.detail)
        if (opset := _last_opset_with(node, name)) and is_sound_at(opset):
            hint = (
                f"the nodes were written for opset {opset}: set the import back to that, and then "
                f"convert them with `onnxlint fix --opset {node.opset}`"
            )
        group = f"{node.operator} {message}" if _is_of_another_opset(node, name) else None
        report(ctx, seen, of_operator(seen, message), hint, group=group, key=name)


@rule(
    "type-mismatch",
    on=Model,
    family="validity",
    severity="error",
    defers_to=["broken-float16-conversion"],
)
def type_mismatch(model: Model, ctx: Context) -> None:
    """An operator gets a type that it does not take, or two types where it needs one.

    ONNX never converts implicitly. Add a Cast, or export for an opset that allows the type.
    """
    for seen in model.observations(WrongType):
        node, (position, value, constraint, beside) = node_of(seen), seen.detail
        assert node.schema
        name = node.schema.input(position).name
        if beside:
            message = f"needs one element type for {typed(beside, value)}"
            hint = "cast one to the other's type; a partial conversion often leaves such a pair"
        else:
            message = f"does not take {typed(value)} as {name} {_where(node)}"
            hint = _type_hint(node.schema, position, constraint)
        # One value that stayed in float32 meets a float16 weight in every later layer.
        pair = {operand.type.dtype for operand in (value, beside) if operand and operand.type}
        group = "float16" if pair == {"float", "float16"} else None
        report(ctx, seen, of_operator(seen, message), hint, group=group, key=name)
    report_faults(ctx, TypeFault)


@rule(
    "subgraph-mismatch",
    on=Model,
    family="validity",
    severity="error",
    defers_to=["broken-float16-conversion"],
)
def subgraph_mismatch(model: Model, ctx: Context) -> None:
    """The inputs or outputs of a subgraph do not fit its If, Loop, Scan or SequenceMap.

    A branch takes no inputs, and both give the same types. A Loop's body takes the iteration
    number, the condition and the carried values, and gives the condition, the carried values and
    the scan outputs.
    """
    report_faults(ctx, SubgraphFault)


@rule("function-call-mismatch", on=Model, family="validity", severity="error")
def function_call_mismatch(model: Model, ctx: Context) -> None:
    """A call's operands do not fit its function, or it omits an attribute that the body needs."""
    report_faults(ctx, CallFault)


def _attribute_fault(node: Node, bad: BadAttribute) -> tuple[str, str]:
    """The message and the hint."""
    name, schema = quoted(bad.name), node.schema
    if bad.problem == "repeated":
        return f"has the attribute {name} twice", "keep one"
    if bad.problem == "malformed" and bad.proto:
        hint = "build it with `onnx.helper.make_attribute`"
        return f"has an attribute {name} {malformation(bad.proto)}", hint
    assert schema
    if bad.problem == "unknown":
        return f"has no attribute {name} {_where(node)}", _attribute_hint(schema, bad.name)
    kind = schema.attributes[bad.name].kind
    if bad.proto is None:
        return f"lacks its required attribute {name}", f"set it, as {kind}"
    return (
        f"has {name} as {kind_of(bad.proto)}, but takes it as {kind}",
        f"store the value as {kind}",
    )


def _is_meant_by_another(node: Node, bad: BadAttribute) -> bool:
    """A misspelt attribute is one finding, though the right one is then missing too."""
    if bad.problem != "missing" or (schema := node.schema) is None:
        return False
    unknown = node.attributes.keys() - schema.attributes.keys()
    return any(_meant(schema, name) == bad.name for name in unknown)


def _written_for_another_opset(model: Model) -> set[Node]:
    bad = [(node_of(seen), seen.detail.name) for seen in model.observations(BadAttribute)]
    return {node for node, name in bad if _is_of_another_opset(node, name)}


def _is_of_another_opset(node: Node, attribute: str) -> bool:
    if node.schema is None or attribute in node.schema.attributes:
        return False
    return any(attribute in other.attributes for other in _other_versions(node.schema))


def _last_opset_with(node: Node, attribute: str) -> int | None:
    """Of an attribute that has since become an input, which `fix --opset` can make of it."""
    schema = node.schema
    if node.domain or not schema or attribute not in {*schema.input_names} - {*schema.attributes}:
        return None
    steps = pairwise(onnx_history("", node.op_type))
    moves = (new for old, new in steps if attribute in old.attributes.keys() - new.attributes)
    return next((new.since_version - 1 for new in moves if attribute in new.input_names), None)


def _is_sound_at(ctx: Context, opset: int) -> bool:
    """Whether the opset number is all that is wrong. `fix` converts from the one it finds."""
    proto = deepcopy(ctx.model.proto)
    for entry in proto.opset_import:
        if not normal_domain(entry.domain):
            entry.version = opset
    model = ctx.load(proto)
    return model.is_sound and all(n.schema and n.opset == opset for n in model.nodes("ai.onnx::*"))


def _where(node: Node) -> str:
    by_runtime = node.schema and node.schema.provider == "onnxruntime"
    return "in ONNX Runtime" if by_runtime else f"at opset {node.opset}"


@lru_cache(maxsize=1024)
def _other_versions(schema: Schema) -> list[Schema]:
    """The operator's other versions: the later ones, then the earlier, nearest first."""
    history = onnx_history(schema.domain, schema.name)
    later = [other for other in history if other.since_version > schema.since_version]
    return later + [other for other in history[::-1] if other.since_version < schema.since_version]


@lru_cache(maxsize=1024)
def _meant(schema: Schema, name: str) -> str | None:
    return nearest(name, schema.attributes)


def _attribute_hint(schema: Schema, name: str) -> str:
    if name in schema.input_names:
        return f"pass {name} as an input; {_EXPORT_AGAIN}"
    for other in _other_versions(schema):
        if name in other.attributes:
            return f"{schema.name} has it at opset {other.since_version}: export for that opset"
    if match := _meant(schema, name):
        return f"did you mean {quoted(match)}?"
    return f"remove it; the attributes are: {listed(schema.attributes, most=20) or 'none'}"


def _opset_with_count(schema: Schema, role: str, count: int) -> int | None:
    fitting = (o for o in _other_versions(schema) if count in getattr(o, f"{role}_counts"))
    return next((other.since_version for other in fitting), None)


def _type_hint(schema: Schema, position: int, given: str) -> str:
    dtypes = (re.sub(r"^tensor\((.*)\)$", r"\1", name) for name in schema.input(position).types)
    cast = f"cast it to {listed(sorted(dtypes), 'or')}"
    for other in _other_versions(schema):
        if other.since_version > schema.since_version and given in other.input(position).types:
            return f"export for opset {other.since_version} or later, or {cast}"
    return cast
