"""Inference through If, Loop, Scan and SequenceMap."""

from collections.abc import Callable, Sequence
from typing import Protocol

from onnxlint.index.graph import Graph, Value
from onnxlint.index.types import Dim, Type, tensor_type
from onnxlint.inference import merging, symbols
from onnxlint.inference.operators import Output
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, describe
from onnxlint.phrases import counted, listed, quoted

_AGREE = "make the node and its subgraph agree"


class Walk(Protocol):
    """What control flow needs of the walk that it is part of."""

    as_checker: bool
    ir_version: int
    taken: dict[Graph, bool | None]

    def subgraph(self, graph: Graph, inputs: Sequence[Output], exact: bool = False) -> bool: ...


def _if(site: Site, walk: Walk) -> list[Output]:
    branches: list[Graph] = [site.attr("then_branch"), site.attr("else_branch")]
    condition = None if walk.as_checker else site.scalar(0)
    for branch, wanted in zip(branches, (True, False), strict=True):
        _check_signature(branch, walk, 0, len(site.outputs))
        walk.taken[branch] = None if condition is None else condition == wanted
        walk.subgraph(branch, [])
    outputs = []
    for a, b in zip(branches[0].outputs, branches[1].outputs, strict=True):
        if merging.kinds_differ(a.type, b.type):
            raise Fault(
                Kind.SUBGRAPH,
                f"gets {describe(a)} from then_branch, but {describe(b)} from else_branch",
                "cast one of them: both branches must give the same type",
            )
        if condition is not None:
            chosen = a if condition else b
            outputs.append(Output.of(chosen.type, chosen._contents))
        else:
            shared = a._contents if (a.type, a._contents) == (b.type, b._contents) else None
            outputs.append(Output.of(merging.either(a.type, b.type), shared))
    return outputs


def _loop(site: Site, walk: Walk) -> list[Output]:
    body: Graph = site.attr("body")
    initial = [site.type(position) for position in range(2, len(site.node.inputs))]
    count = len(initial)
    if len(site.outputs) < count:
        raise Fault(
            Kind.SUBGRAPH,
            f"carries {counted(count, 'value')}, but has {counted(len(site.outputs), 'output')}",
            "give it an output for each carried value",
        )
    _check_signature(body, walk, 2 + count, 1 + len(site.outputs))
    counters = [_counter("int64", body.inputs[0]), _counter("bool", body.inputs[1])]
    if merging.shapes_differ(site.type(1), counters[1]):
        counters[1] = tensor_type("bool", site.shape(1))  # The checker holds the body to this.
    if walk.as_checker:
        initial = list(map(merging.shapeless, initial))
    carried = _settle(body, walk, counters, initial, [], body.outputs[1 : 1 + count])
    if not walk.as_checker:
        loops = zip(site.node.inputs[2:], body.inputs[2:], body.outputs[1:], carried, strict=False)
        carried = [_collected(first, formal, last) or type_ for first, formal, last, type_ in loops]
    trips = None if walk.as_checker else _trips(site, body)
    scanned = [_stacked(value, trips, 0) for value in body.outputs[1 + count :]]
    return list(map(Output.of, [*carried, *scanned]))


def _scan(site: Site, walk: Walk) -> list[Output]:
    body: Graph = site.attr("body")
    batched = site.version < 9  # Then with a batch axis, and a first input of sequence lengths.
    positions = range(batched, len(site.node.inputs))
    scans = site.attr("num_scan_inputs")
    count = len(positions) - scans
    if scans < 1 or not 0 <= count <= len(site.outputs):
        raise Fault(
            Kind.ATTRIBUTE_VALUE,
            f"has num_scan_inputs={scans}, with {counted(len(positions), 'input')} and "
            f"{counted(len(site.outputs), 'output')}",
            "the inputs are the states and then the scanned tensors; each state needs an output",
        )
    _check_signature(body, walk, len(positions), len(site.outputs))
    types = {position: site.type(position) for position in positions}
    batch = _take_axis(site, types, dict.fromkeys(positions, 0)) if batched else None
    in_axes = _per_tensor(site, "scan_input_axes", scans)
    out_axes = _per_tensor(site, "scan_output_axes", len(site.outputs) - count)
    length = _take_axis(site, types, dict(zip(positions[count:], in_axes, strict=True)))
    in_one_step = list(types.values())
    carried = _settle(
        body, walk, [], in_one_step[:count], in_one_step[count:], body.outputs[:count]
    )
    pairs = zip(body.outputs[count:], out_axes, strict=True)
    results = [*carried, *(_stacked(value, length, axis) for value, axis in pairs)]
    if batched:
        results = [
            t._replace(shape=(batch, *t.shape)) if t and t.shape is not None else t for t in results
        ]
    return list(map(Output.of, results))


def _sequence_map(site: Site, walk: Walk) -> list[Output]:
    body: Graph = site.attr("body")
    _check_signature(body, walk, len(site.node.inputs), len(site.outputs))
    given = [site.type(position) for position in range(len(site.node.inputs))]
    walk.subgraph(body, [Output(t.element if t and t.kind == "sequence" else t) for t in given])
    return [Output(Type("sequence", element=value.type)) for value in body.outputs]


def _check_signature(graph: Graph, walk: Walk, inputs: int, outputs: int) -> None:
    # In IR 3, initializers follow the real inputs.
    fed = [value for value in graph.inputs if walk.ir_version > 3 or not value.initializer]
    for role, values, needed in (("input", fed, inputs), ("output", graph.outputs, outputs)):
        if len(values) != needed:
            names = f" ({listed(quoted(value.name) for value in values)})" if values else ""
            raise Fault(
                Kind.SUBGRAPH,
                f"needs {counted(needed, role)} in its {graph.attribute}, which has "
                f"{len(values)}{names}",
                _AGREE if needed else "a branch reads outer values by name, without inputs",
            )


def _counter(dtype: str, formal: Value) -> Type:
    """Runtimes pass the iteration number and the condition with the rank that the body declares."""
    declared = formal.declared_type.shape if formal.declared_type else None
    is_single = declared is not None and all(
        size == 1 or not isinstance(size, int) for size in declared
    )
    return tensor_type(dtype, (1,) * len(declared or ()) if is_single else None)


def _settle(
    body: Graph,
    walk: Walk,
    before: Sequence[Type | None],
    carried: Sequence[Type | None],
    after: Sequence[Type | None],
    results: Sequence[Value],
) -> Sequence[Type | None]:
    """Infers a body until the carried types hold on every iteration, and returns those."""
    formals = body.inputs[len(before) : len(before) + len(carried)]
    first_pass = True
    while True:
        inputs = list(map(Output, [*before, *carried, *after]))
        sound = walk.subgraph(body, inputs, exact=not first_pass)
        if first_pass:
            _check_carried_types(formals, results)
        if walk.as_checker or not sound:
            return [merging.shapeless(value.type) for value in results]
        carried = [value.type for value in formals]
        widened = [merging.either(t, value.type) for t, value in zip(carried, results, strict=True)]
        if widened == carried:
            return [
                merging.shapeless(value.type) if merging.kinds_differ(t, value.type) else t
                for t, value in zip(carried, results, strict=True)
            ]
        carried, first_pass = widened, False


def _check_carried_types(formals: Sequence[Value], results: Sequence[Value]) -> None:
    for formal, result in zip(formals, results, strict=True):
        # An optional may start empty and be filled by the first iteration.
        taken = formal.type.element if formal.type and formal.type.kind == "optional" else None
        if merging.kinds_differ(formal.type, result.type) and (
            taken is None or merging.kinds_differ(taken, result.type)
        ):
            raise Fault(
                Kind.SUBGRAPH,
                f"carries {describe(formal)} into its body, and gets {describe(result)} back",
                "a carried value must keep its type",
            )


def _collected(initial: Value | None, formal: Value, result: Value) -> Type | None:
    """The type of a list that starts empty and gains one tensor on each iteration."""
    start, step = initial and initial.producer, result.producer
    if not (start and start.operator == "SequenceEmpty" and step and not step.fault):
        return None
    added = step.input(1) if step.operator == "SequenceInsert" and step.input(0) is formal else None
    return Type("sequence", element=added.type) if added and added.type else None


def _trips(site: Site, body: Graph) -> Dim:
    """The number of iterations, if the condition cannot end the loop early."""
    condition: Value | None = body.outputs[0]
    for _ in body.nodes:
        if condition and condition.producer and condition.producer.operator == "Identity":
            condition = condition.producer.input(0)
    stays_true = condition is body.inputs[1] or body.outputs[0]._contents == (True,)
    starts_true = not site.has(1) or site.scalar(1) is True
    return symbols.maximum(site.scalar(0), 0) if starts_true and stays_true else None


def _per_tensor(site: Site, attribute: str, count: int) -> Sequence[int]:
    values: Sequence[int] = site.attr(attribute, None) or [0] * count
    if len(values) != count:
        raise Fault(
            Kind.ATTRIBUTE_VALUE,
            f"has {counted(len(values), 'value')} in {attribute}, for {counted(count, 'tensor')}",
            "give one for each",
        )
    return values


def _take_axis(site: Site, types: dict[int, Type | None], axes: dict[int, int]) -> Dim:
    """Removes an axis from some of the inputs' `types`, and returns the length that they share."""
    length: Dim = None
    for position, axis in axes.items():
        type_ = types[position]
        if type_ is None or type_.shape is None:
            continue
        axis = site.axis(axis, position, extra=len(type_.shape) - len(site.shape(position) or ()))
        if not site.can_equal(length, type_.shape[axis], *axes):
            raise Fault(
                Kind.OPERAND,
                f"steps through {site.describe(*axes)} together, but their lengths differ",
                "give them the same length",
            )
        length = merging.any_size(length, type_.shape[axis])
        types[position] = type_._replace(shape=type_.shape[:axis] + type_.shape[axis + 1 :])
    return length


def _stacked(value: Value, length: Dim, axis: int) -> Type | None:
    """The type of what an output of the body gives over all iterations."""
    type_ = value.type
    if type_ and type_.kind != "tensor":
        raise Fault(Kind.SUBGRAPH, f"cannot stack {describe(value)}", "scan outputs are tensors")
    if type_ is None or type_.shape is None:
        return type_
    rank = len(type_.shape) + 1
    if not -rank <= axis < rank:
        raise Fault(
            Kind.INDEX,
            f"stacks {describe(value)} along axis {axis}",
            f"use an axis from {-rank} to {rank - 1}",
        )
    return type_._replace(shape=(*type_.shape[: axis % rank], length, *type_.shape[axis % rank :]))


CONTROL_FLOW: dict[str, Callable[[Site, Walk], list[Output]]] = {
    "If": _if,
    "Loop": _loop,
    "Scan": _scan,
    "SequenceMap": _sequence_map,
}
