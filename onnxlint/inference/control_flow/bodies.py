"""What the operators with subgraphs share: signatures, carried values and stacked results."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple, Protocol

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.observation import Observation
from onnxlint.index.order import before_identities
from onnxlint.inference import merging
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.known import Knowledge, Known, SizedType, counts_of, known_of, with_sizes
from onnxlint.inference.merging import Slot
from onnxlint.inference.notes import Entry, Pass
from onnxlint.inference.operands import describe
from onnxlint.observations import Fault, IndexFault, SubgraphFault, UnevenStack
from onnxlint.opsets.versions import FIRST_WITH_DEFAULTS
from onnxlint.phrases import counted, listed, quoted
from onnxlint.symbolic.formula import Variable
from onnxlint.symbolic.size import UNKNOWN, Dim, Size

_AGREE = "make the node and its subgraph agree"
_CAREFUL_PASSES = 4  # A change may move on by one carried value with each, so the rest are bolder.


class Settled(NamedTuple):
    """How a body was last inferred. An outer loop's next pass starts from there."""

    carried: Sequence[SizedType | None]
    is_widened: bool


class Walk(Protocol):
    """What control flow needs of the walk that it is part of."""

    as_checker: bool
    ir_version: int
    known: Knowledge
    passes: dict[Graph, Pass]
    entered: dict[Graph, Dim]
    trips: dict[Graph, Dim]
    settled: dict[Graph, Settled]
    counts: dict[Variable, tuple[Node, Size]]

    def subgraph(self, graph: Graph, given: Sequence[Known], exact: bool = False) -> bool: ...

    def trial(self, graph: Graph, given: Sequence[Known]) -> Sequence[Observation[object]]: ...

    def spare_passes(self, nodes: int) -> int: ...

    def passed_on(self, value: Value | None) -> Known: ...


def single(op: InferenceContext, position: int, name: str) -> Dim:
    """The number in an input that must hold one. Runtimes take it in a tensor of any rank."""
    if any(isinstance(dim, int) and dim != 1 for dim in op.shape(position) or ()):
        message = f"needs one value as {name}, but gets {op.describe(position)}"
        raise Fault(message, f"make {name} a scalar")
    element: Dim = (op.constant(position) or [UNKNOWN])[0]
    return element


def check_signature(graph: Graph, walk: Walk, inputs: int, outputs: int) -> None:
    # In IR 3, initializers follow the real inputs.
    has_defaults = walk.ir_version >= FIRST_WITH_DEFAULTS
    fed = [value for value in graph.inputs if has_defaults or not value.initializer]
    for role, values, needed in (("input", fed, inputs), ("output", graph.outputs, outputs)):
        if len(values) != needed:
            names = f" ({listed(quoted(value.name) for value in values)})" if values else ""
            raise SubgraphFault(
                f"needs {counted(needed, role)} in its {graph.attribute}, which has "
                f"{len(values)}{names}",
                _AGREE if needed else "a branch reads outer values by name, without inputs",
            )


def settle(
    body: Graph,
    walk: Walk,
    before: Sequence[Known],
    carried: Sequence[SizedType | None],
    after: Sequence[SizedType | None],
    results: Sequence[Value],
    keep_shapes: bool = False,
) -> Sequence[SizedType | None]:
    """Infers a body until the carried types hold on every iteration, and returns those."""
    formals = body.inputs[len(before) : len(before) + len(carried)]
    last = walk.settled.get(body, Settled(carried, False))
    carried, is_widened = list(map(merging.either, carried, last.carried)), last.is_widened
    for done in count():
        walk.settled[body] = Settled(carried, is_widened)
        sound = walk.subgraph(body, [*before, *map(walk.known, [*carried, *after])], is_widened)
        if not done:
            _check_carried_types(formals, results, keep_shapes)
        returned = [known_of(value).type for value in results]
        if walk.as_checker or not sound:
            return list(map(merging.shapeless, returned))
        carried = [known_of(value).type for value in formals]
        widened = list(map(merging.either, carried, returned))
        if widened == carried:
            break
        for index, type_ in enumerate(widened if done >= _CAREFUL_PASSES else ()):
            if type_ and before_identities(results[index]) is not formals[index]:
                sizes = (None,) * len(type_.shape or ())
                keeps_rank = done == _CAREFUL_PASSES and type_.shape is not None
                widened[index] = (
                    type_._replace(shape=sizes) if keeps_rank else merging.shapeless(type_)
                )
        carried, is_widened = widened, True
    pairs = zip(carried, returned, strict=True)
    return [merging.shapeless(b) if merging.kinds_differ(a, b) else a for a, b in pairs]


def _check_carried_types(
    formals: Sequence[Value], results: Sequence[Value], keep_shapes: bool
) -> None:
    for formal, result in zip(formals, results, strict=True):
        # An optional may start empty and be filled by the first iteration.
        taken = formal.type.element if formal.type and formal.type.kind == "optional" else None
        if merging.kinds_differ(formal.type, result.type) and (
            taken is None or merging.kinds_differ(taken, result.type)
        ):
            raise SubgraphFault(_changed(formal, result), "a carried value must keep its type")
        if keep_shapes and merging.shapes_differ(formal.type, result.type):
            raise Fault(_changed(formal, result), "only a Loop's state can change its shape")


def _changed(formal: Value, result: Value) -> str:
    return f"carries {describe(formal)} into its body, and gets {describe(result)} back"


def enter(op: InferenceContext, walk: Walk, graph: Graph, condition: Dim) -> None:
    """The scope runs on this condition, as it was last inferred."""
    walk.entered[graph] = condition
    op._notes.entries.append(Entry(walk.passes[graph], condition))


def iteration_of(body: Graph) -> Variable:
    return Variable("iteration", body.inputs[0].name if body.inputs else "", id(body))


def on_any_iteration(value: Value, body: Graph, walk: Walk) -> SizedType | None:
    """The type of a value of the body, without the sizes that it finds anew each time."""
    type_ = known_of(value).type
    own = {each for each in counts_of(type_) if not is_around(walk.counts[each][0].graph, body)}
    own.add(iteration_of(body))
    return with_sizes(type_, lambda size: None if size.variables & own else size)


def is_around(graph: Graph, body: Graph) -> bool:
    return body.parent is not None and (graph is body.parent or is_around(graph, body.parent))


def stacked(
    op: InferenceContext, walk: Walk, value: Value, length: Slot, axis: int
) -> SizedType | None:
    """The type of what an output of the body gives over all iterations."""
    type_ = on_any_iteration(value, op.attr("body"), walk)
    if length != 1:
        for varying in counts_of(known_of(value).type) - counts_of(type_):
            source, found = walk.counts[varying]
            op.observe(UnevenStack(source, found, value), about=found)
    if type_ and type_.kind != "tensor":
        raise SubgraphFault(f"cannot stack {describe(value)}", "scan outputs are tensors")
    if type_ is None or type_.shape is None:
        return type_
    rank = len(type_.shape) + 1
    if not -rank <= axis < rank:
        raise IndexFault(
            f"stacks {describe(value)} along axis {axis}",
            f"use an axis from {-rank} to {rank - 1}",
        )
    return type_._replace(shape=(*type_.shape[: axis % rank], length, *type_.shape[axis % rank :]))
