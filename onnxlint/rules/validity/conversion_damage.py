"""The faults that float16 converters leave, each known by its structure, and with its repair."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from typing import NamedTuple

from onnx import NodeProto, TensorProto

from onnxlint import Context, FixContext, Graph, Node, Value
from onnxlint.observations import Contradiction, WrongType
from onnxlint.phrases import quoted
from onnxlint.rules import edits
from onnxlint.rules.grouping import grouped

HALF, SINGLE = TensorProto.FLOAT16, TensorProto.FLOAT


class Damage(NamedTuple):
    what: str  # What the converter did.
    places: Sequence[Graph | Node]  # Where it is, and then where other rules see what follows.
    repair: Callable[[], None]
    repaired: str


def stray_casts(ctx: Context | FixContext) -> Iterator[Damage]:
    """ONNX Runtime's converter puts the casts around a subgraph's node into the main graph."""
    model = ctx.model
    # Where two branches use one name, the same Cast is there twice.
    for twins in grouped(_casts(model.graph), lambda cast: cast.proto.SerializeToString()).values():
        cast = twins[0]
        source, result = cast.inputs[0], cast.outputs[0]
        assert source and result
        if source.definitions or cast.attr("to") not in (HALF, SINGLE):
            continue
        homes = [scope for scope in model.graph.scopes() if _defines(scope, source.name)]
        readers = [node for node in result.uses if node.graph is not model.graph]
        returning = [scope for scope in homes if _is_result_of(scope, result.name)]
        if homes and (readers or returning) and _is_of_conversion(cast, homes):
            yield Damage(
                f"put the Cast of {quoted(source.name)} outside the subgraph that computes it",
                [
                    *twins,
                    *result.uses,
                    *returning,
                    *(scope.owner for scope in homes if scope.owner),
                ],
                partial(_move_into, homes, twins),
                "moved the Cast to the subgraphs that need it",
            )


def repeated_casts(ctx: Context | FixContext) -> Iterator[Damage]:
    """In some releases it also casts an outer value once for each branch that reads it."""
    graph = ctx.model.graph
    for cast, *repeats in grouped(_casts(graph), lambda c: c.proto.SerializeToString()).values():
        source, result = cast.inputs[0], cast.outputs[0]
        assert source and result
        is_for_branches = any(node.graph is not graph for node in result.uses)
        is_of_half = source.definitions and _dtype(source) in ("float16", None)
        if repeats and is_for_branches and is_of_half and _widens(cast):
            yield Damage(
                f"cast {quoted(source.name)} once for each subgraph that reads it",
                [cast, *repeats],
                partial(edits.remove, graph.proto.node, [node.proto for node in repeats]),
                "removed the copies of the Cast",
            )


def _is_result_of(scope: Graph, name: str) -> bool:
    """Its outputs may still have the old name, which `stale_results` finds next."""
    outputs = (*scope.outputs, *(scope.owner.outputs if scope.owner else ()))
    return any(value and value.name == name for value in outputs)


def _is_of_conversion(cast: Node, homes: Sequence[Graph]) -> bool:
    name = cast.proto.input[0]
    return cast.attr("to") == HALF or any(_dtype(home.values[name]) == "float16" for home in homes)


def _move_into(homes: Sequence[Graph], twins: Sequence[Node]) -> None:
    """The converter goes by names, so it also casts an integer of that name in another branch."""
    cast = twins[0]
    [source], [result], to = cast.proto.input, cast.proto.output, cast.attr("to")
    for home in homes:
        nodes = [node.proto for node in home.all_nodes()]
        is_read = _is_result_of(home, result) or any(result in node.input for node in nodes)
        if not is_read or any(result in node.output for node in home.proto.node):
            continue
        if to == SINGLE and _dtype(home.values[source]) not in ("float16", None):
            _redirect(nodes, result, source)
        elif to == HALF and _is_declared_otherwise(home, result):
            _add(home, "Identity", source, result)
        else:
            _add(home, "Cast", source, result, to)
    edits.remove(cast.graph.proto.node, (twin.proto for twin in twins))
    edits.undeclare(cast.graph, {source, result})


def _is_declared_otherwise(scope: Graph, name: str) -> bool:
    entries = (entry for entry in scope.proto.value_info if entry.name == name)
    return any(entry.type.tensor_type.elem_type not in (0, HALF) for entry in entries)


def stale_results(ctx: Context | FixContext) -> Iterator[Damage]:
    """With `keep_io_types` it renames an output in every node, but not in a branch's outputs."""
    for owner in (node for node in ctx.model.graph.nodes if node.subgraphs):
        for branch in owner.subgraphs:
            for position, value in enumerate(branch.outputs):
                cast = value.producer
                if not (cast and cast.graph is owner.graph and _widens(cast)):
                    continue
                half = cast.inputs[0]
                if half and half.producer is owner and _defines(branch, half.name):
                    yield Damage(
                        f"renamed the output {quoted(value.name)}, but not in the "
                        f"{owner.op_type} that returns it",
                        [branch, owner, cast],
                        partial(_return, branch, position, half.name),
                        f"returned {quoted(half.name)} in the place of {quoted(value.name)}",
                    )


def _return(branch: Graph, position: int, name: str) -> None:
    declared = branch.proto.output[position]
    assert not isinstance(declared, str)  # Only a function has bare names there.
    declared.name = name
    declared.type.tensor_type.elem_type = HALF


def uncast_inputs(ctx: Context | FixContext) -> Iterator[Damage]:
    """With `keep_io_types`, onnxconverter-common casts no input that only a subgraph reads."""
    graph = ctx.model.graph
    halves = (cast.inputs[0] for cast in _casts(graph) if _widens(cast) and cast.outputs[0])
    owners = {half.producer for half in halves if half and _dtype(half) == "float16"}
    converted = {
        scope
        for owner in filter(None, owners)
        for body in owner.subgraphs
        for scope in body.scopes()
    }
    if not converted:
        return
    namer = edits.Namer(name for scope in graph.scopes() for name in scope.values)
    for value in ctx.model.fed_inputs:
        readers = [n for n in value.uses if n.graph in converted and _needs_float16(n, value)]
        if readers and _dtype(value) == "float":
            yield Damage(
                f"left the input {quoted(value.name)} in float32 for a float16 subgraph",
                [*readers, *(node.graph.owner for node in readers if node.graph.owner)],
                partial(_cast_for, readers, value, namer.fresh(f"{value.name}_float16")),
                f"cast {quoted(value.name)} to float16",
            )


def _needs_float16(node: Node, value: Value) -> bool:
    """Whether its operator ties the type of this operand to that of a float16 one."""
    if node.subgraphs or (schema := node.schema) is None:
        return False
    if len(node.inputs) not in schema.input_counts or len(node.outputs) not in schema.output_counts:
        return False
    operands = [(schema.input(at), operand) for at, operand in enumerate(node.inputs)]
    operands += [(schema.output(at), result) for at, result in enumerate(node.outputs)]
    tied = {formal.type_variable for formal, operand in operands if operand is value}
    return any(f.type_variable in tied and _dtype(other) == "float16" for f, other in operands)


def _cast_for(readers: Sequence[Node], value: Value, half: str) -> None:
    _add(value.graph, "Cast", value.name, half, HALF)
    _redirect([node.proto for node in readers], value.name, half)


def widened_operands(ctx: Context | FixContext) -> Iterator[Damage]:
    """With `keep_io_types`, onnxconverter-common widens an output for its readers too."""
    for cast in filter(_widens, ctx.model.graph.nodes):
        half, output = cast.inputs[0], cast.outputs[0]
        assert half and output
        if not (output.is_output and _dtype(half) == "float16" and _dtype(output) == "float"):
            continue
        if readers := [node for node in output.uses if _needs_float16(node, output)]:
            yield Damage(
                f"cast the output {quoted(output.name)} to float32 for float16 nodes that read it",
                [*readers, cast],
                partial(_redirect, [node.proto for node in readers], output.name, half.name),
                f"read {quoted(output.name)} before its Cast to float32",
            )


def stale_casts(ctx: Context | FixContext) -> Iterator[Damage]:
    """onnxconverter-common declares the result of a Cast as float16, and leaves its `to`."""
    contradicted = (seen.detail.value.producer for seen in ctx.model.observations(Contradiction))
    stale = [
        cast
        for cast in dict.fromkeys(filter(None, contradicted))
        if cast.graph.stored is cast.graph and _widens(cast)
        if _dtype(cast.outputs[0]) == "float16"
    ]
    if stale and _is_mistyped_without_declarations(ctx):
        for cast in stale:
            yield Damage(
                "left `to` at float in a Cast whose result is declared and read as float16",
                [cast],
                partial(_cast_to_half, cast),
                "set `to` to float16",
            )


def _is_mistyped_without_declarations(ctx: Context | FixContext) -> bool:
    """If the nodes fit each other as they are, the declarations may be what is stale."""
    proto = deepcopy(ctx.model.proto)
    for graph in ctx.load(proto).stored_graphs:
        del graph.proto.value_info[:]
    mistyped = (seen.detail for seen in ctx.load(proto).observations(WrongType))
    return any(
        {_dtype(found.value), _dtype(found.beside)} == {"float", "float16"} for found in mistyped
    )


def _cast_to_half(cast: Node) -> None:
    next(attribute for attribute in cast.proto.attribute if attribute.name == "to").i = HALF


# Each shows in full only once those before it are repaired.
FINDERS = (stray_casts, repeated_casts, stale_results, uncast_inputs, widened_operands, stale_casts)


def _casts(graph: Graph) -> list[Node]:
    return [node for node in graph.nodes if _is_cast(node)]


def _is_cast(node: Node) -> bool:
    has_operands = len(node.inputs) == len(node.outputs) == 1 and all((*node.inputs, *node.outputs))
    return node.operator == "Cast" and has_operands


def _widens(node: Node) -> bool:
    return _is_cast(node) and node.attr("to") == SINGLE


def _defines(scope: Graph, name: str) -> bool:
    return name in scope.values and bool(scope.values[name].definitions)


def _dtype(value: Value | None) -> str | None:
    """As declared, which is what the converter meant; or else as inferred."""
    type_ = value and (value.declared_type or value.type)
    return type_.dtype if type_ else None


def _add(scope: Graph, op_type: str, source: str, result: str, to: int | None = None) -> None:
    node = NodeProto(op_type=op_type, input=[source], output=[result])
    if to:
        node.attribute.add(name="to", type="INT", i=to)
    scope.proto.node.append(node)


def _redirect(nodes: Sequence[NodeProto], old: str, new: str) -> None:
    for node in nodes:
        node.input[:] = [new if name == old else name for name in node.input]
