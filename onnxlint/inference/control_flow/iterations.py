"""Trying single iterations of a Loop, for what types that hold on all of them cannot show."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.observation import Effect, Observation
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.control_flow.bodies import Walk, is_around
from onnxlint.inference.known import NOTHING, Known, known_of
from onnxlint.inference.notes import Entry
from onnxlint.inference.operands import describe
from onnxlint.observations import Fault, FrozenState, StackFault, TypeFault, WrongType
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, negation


class Ending(NamedTuple):
    """How a loop ends on every input."""

    trips: int
    carried: Sequence[Known]


def try_iterations(
    op: InferenceContext, walk: Walk, go: Dim, most: Dim | None, trips: Dim
) -> Ending | None:
    """The first two, more while they are sure to come, and the last if its number is known.

    `most` is the limit, if there is one. Only innermost loops are tried, since each level would
    multiply the passes.
    """
    body: Graph = op.attr("body")
    nodes = list(body.all_nodes())
    if any(node.fault or any(inner.inputs for inner in node.subgraphs) for node in nodes):
        return None
    usual = list(map(known_of, body.inputs))
    spare = walk.spare_passes(len(nodes))
    # What a node finds in the data has one name on all iterations, though it differs between them.
    finds_counts = any(not is_around(node.graph, body) for node, _ in walk.counts.values())
    if finds_counts or (isinstance(trips, int) and trips > spare):
        spare = 0
    noted = len(op._notes.observations)
    ending = _in_order(op, walk, usual, go, most, spare)
    is_quiet = len(op._notes.observations) == noted
    if not (is_quiet and _fails_at_last(body, walk, usual, trips)):
        walk.subgraph(body, usual, exact=True)
    return ending if is_quiet and not finds_counts else None


def _fails_at_last(body: Graph, walk: Walk, usual: Sequence[Known], trips: Dim) -> bool:
    """If so, that pass is the one that stays."""
    if not isinstance(trips, int) or trips < 1 or not body.inputs[0].uses:
        return False
    last = walk.known(usual[0].type, (trips - 1,))
    return not walk.subgraph(body, [last, *usual[1:]], exact=True)


def _in_order(
    op: InferenceContext,
    walk: Walk,
    usual: Sequence[Known],
    runs: Dim,
    most: Dim | None,
    spare: int,
) -> Ending | None:
    """Stops at the first fault, and notes it."""
    body: Graph = op.attr("body")
    carried = list(map(walk.passed_on, op.node.inputs[2:]))
    before: dict[Value, Known] = {}
    is_sure = True
    for number in count():
        runs &= most is None or Size.at_most(number + 1, most)
        if runs == 0:
            return Ending(number, carried) if is_sure else None
        is_sure = runs == 1
        if number >= max(2, spare * is_sure):
            break
        counters = walk.known(usual[0].type, (number,)), walk.known(usual[1].type, (True,))
        noticed = walk.trial(body, [*counters, *carried])
        op._notes.entries.append(Entry(walk.passes[body], runs))
        faults = list(_faults(noticed))
        faults += _uneven_results(op.node, body.outputs[1 + len(carried) :], before)
        if faults:
            effect: Effect = "fails" if runs == 1 else "fails-on-iteration"
            op._notes.observations.append(faults[0]._replace(effect=effect, iteration=number))
            if isinstance(runs, Size):
                op.require_equal(negation(runs), 1, because="for the loop to end before it fails")
            return None
        if number == 1:
            op._notes.observations += _frozen_states(op.node, body, before)
        before = {value: known_of(value) for value in (*body.values.values(), *body.outputs)}
        carried = list(map(walk.passed_on, body.outputs[1 : 1 + len(carried)]))
        if op.has(1):
            runs &= (known_of(body.outputs[0]).contents or [UNKNOWN])[0]
        elif known_of(body.outputs[0]).contents != (True,):
            runs &= UNKNOWN  # The specification then ignores the condition, and runtimes do not.
    return None


def _faults(noticed: Sequence[Observation[object]]) -> Iterator[Observation[Fault]]:
    """A value's type is about to change again, so a wrong one is put in words at once."""
    for subject, detail, effect, *_ in noticed:
        if isinstance(detail, WrongType):
            detail = TypeFault(f"does not take {describe(detail.value)}", "carry one type")
        if isinstance(detail, Fault) and effect == "fails":
            yield Observation(subject, detail)


def _uneven_results(
    loop: Node, scanned: Sequence[Value], before: dict[Value, Known]
) -> Iterator[Observation[Fault]]:
    for value in scanned:
        if (first := before.get(value, NOTHING).public) and first.shape_differs(value.type):
            message = f"cannot stack {describe(value)} onto {first}"
            hint = "give a scan output one shape, or collect the tensors in a sequence"
            yield Observation(loop, StackFault(message, hint, key=value.name))


def _frozen_states(
    loop: Node, body: Graph, before: dict[Value, Known]
) -> Iterator[Observation[FrozenState]]:
    """ONNX Runtime believes a body's declarations, and replaces a Shape that they decide."""
    measured = (node.output(0) for node in body.nodes if node.positions("shape") == [0])
    fixed = (v for v in measured if v and v in before and before[v].constant is not None)
    if any(known_of(value).contents != before[value].contents for value in fixed):
        for value in body.inputs[2:]:
            if value.type and value.type.shape_differs(value.declared_type):
                yield Observation(loop, FrozenState(value, value.type), "runs")
