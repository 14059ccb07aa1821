"""Inference through Loop."""

from onnxlint.index.graph import Graph, Value
from onnxlint.index.order import before_identities
from onnxlint.index.types import Type
from onnxlint.inference import merging
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.control_flow.bodies import (
    Walk,
    check_signature,
    iteration_of,
    on_any_iteration,
    settle,
    single,
    stacked,
)
from onnxlint.inference.control_flow.iterations import try_iterations
from onnxlint.inference.known import Known, SizedType, known_of
from onnxlint.inference.notes import Entry
from onnxlint.limits import LARGEST
from onnxlint.observations import SubgraphFault
from onnxlint.phrases import counted
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, variable


def infer_loop(op: InferenceContext, walk: Walk) -> list[Known]:
    body: Graph = op.attr("body")
    initial = [known_of(op.node.input(position)).type for position in range(2, len(op.node.inputs))]
    count = len(initial)
    if len(op.node.outputs) < count:
        raise SubgraphFault(
            f"carries {counted(count, 'value')}, but has {counted(len(op.node.outputs), 'output')}",
            "give it an output for each carried value",
        )
    check_signature(body, walk, 2 + count, 1 + len(op.node.outputs))
    counters = [_counter("int64", body.inputs[0]), _counter("bool", body.inputs[1])]
    if merging.shapes_differ(known_of(op.node.input(1)).type, counters[1]):
        counters[1] = known_of(op.node.input(1)).type  # The checker holds the body to this.
    results = body.outputs[1 : 1 + count]
    trips: Dim
    ending = None
    lengths: list[Dim] = [UNKNOWN] * count
    if walk.as_checker:
        initial = list(map(merging.shapeless, initial))
        carried, trips = (
            settle(body, walk, [*map(walk.known, counters)], initial, [], results),
            UNKNOWN,
        )
    else:
        limit, go = single(op, 0, "M"), single(op, 1, "cond") if op.has(1) else True
        walk.entered[body] = starts = go & (Size.at_most(1, limit) if op.has(0) else True)
        number = walk.known(counters[0], (variable(iteration_of(body)),))
        carried = settle(body, walk, [number, walk.known(counters[1])], initial, [], results)
        last = limit - 1 if op.has(0) else LARGEST
        on_any = Entry(walk.passes[body], starts, iteration_of(body), last, _never_stops(body))
        most = Size.maximum(limit, 0)
        if not _never_stops(body):
            trips = op.count(most, least=int(go is True and most != 0))
        else:
            trips = most if go is True else UNKNOWN
        carried = list(carried)
        for at, (formal, result) in enumerate(zip(body.inputs[2:], results, strict=True)):
            if added := _appended(formal, result):
                lengths[at] = op.length(2 + at) + trips
                if op.length(2 + at) == 0 and added.type:
                    carried[at] = Type("sequence", element=on_any_iteration(added, body, walk))
        if ending := try_iterations(op, walk, go, most if op.has(0) else None, trips):
            trips = ending.trips
        else:
            op._notes.entries.append(on_any)
    walk.trips[body] = trips
    scanned = [
        stacked(op, walk, value, None if trips is UNKNOWN else trips, 0)
        for value in body.outputs[1 + count :]
    ]
    final = [walk.known(type_, items=n) for type_, n in zip(carried, lengths, strict=True)]
    for at, known in enumerate(ending.carried if ending else ()):
        if known.items is not None:
            final[at] = walk.known(carried[at], items=known.items)
        elif known.type and known.type.shape is not None and None not in known.type.shape:
            final[at] = known
    return [*final, *map(walk.known, scanned)]


def _counter(dtype: str, formal: Value) -> SizedType | None:
    """Runtimes pass the iteration number and the condition with the rank that the body declares."""
    declared = formal.declared_type.shape if formal.declared_type else None
    is_single = declared is not None and all(
        size == 1 or not isinstance(size, int) for size in declared
    )
    return Type("tensor", dtype, (1,) * len(declared or ()) if is_single else None)


def _appended(formal: Value, result: Value) -> Value | None:
    """The tensor that a carried list gains on each iteration."""
    step = before_identities(result).producer
    if step and step.operator == "SequenceInsert" and step.input(0) is formal and not step.fault:
        return step.input(1)
    return None


def _never_stops(body: Graph) -> bool:
    """Whether the condition cannot end the loop early."""
    is_passed_through = before_identities(body.outputs[0]) is body.inputs[1]
    return is_passed_through or known_of(body.outputs[0]).contents == (True,)
