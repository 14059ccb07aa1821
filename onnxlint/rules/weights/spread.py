"""Following a NaN or an infinity from where it is stored to where it does harm, if anywhere."""

import math
from collections import deque
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from onnxlint import (
    COMPARISON,
    CONTROL_FLOW,
    Context,
    Graph,
    Model,
    Node,
    Ranges,
    Tensor,
    Value,
    dtypes,
)
from onnxlint.opsets import ML
from onnxlint.phrases import quoted
from onnxlint.rules.origins import dtype_of, origins
from onnxlint.rules.wording import called

# Their result has some of the elements of their first input.
_SELECTING = frozenset(
    {"Slice", "Split", "Gather", "GatherElements", "GatherND", "Compress", "Dropout"}
    | {"SequenceAt", "SplitToSequence", "ConcatFromSequence", "Optional", "OptionalGetElement"}
)
_JOINING = frozenset({"Concat", "SequenceConstruct", "SequenceInsert"})
# They choose, for each element, between their operands.
_FILLING = frozenset(
    {"Where", "Pad", "Trilu", "OneHot", "Scatter", "ScatterND", "ScatterElements", "TensorScatter"}
)
_MOVING = _SELECTING | _FILLING
_ADDING = frozenset({"Add", "Sub", "Sum"})
_INSPECTING = COMPARISON | {"IsNaN", "IsInf"}
# Infinity is an ordinary bound, or an ordinary loser, to these.
_ORDERING = frozenset(
    {"Clip", "Min", "Max", "ReduceMin", "ReduceMax", "ArgMin", "ArgMax", "TopK", "Hardmax"}
    | {"MaxPool", "GlobalMaxPool", "NonMaxSuppression", "Sign", "Attention", "Unique"}
)
# They turn minus infinity into a weight of zero.
_EXPONENTIAL = frozenset(
    {"Softmax", "LogSoftmax", "Exp", "ReduceLogSumExp", "Multinomial", "SoftmaxCrossEntropyLoss"}
)


class Pattern(Enum):
    """What the tensor's other elements are."""

    FILL = auto()  # There are none.
    MASK = auto()  # One number throughout, which is how a person writes them.
    VARIED = auto()  # As training leaves them.

    @classmethod
    def of(cls, tensor: Tensor, least: float | None, most: float | None) -> "Pattern":
        if least is None:
            return cls.MASK if tensor.is_sparse else cls.FILL
        return cls.MASK if least == most else cls.VARIED


class Trail(NamedTuple):
    """A value that holds the number being followed."""

    value: Value
    sign: int  # Of the infinity; 0 stands for NaN.
    pattern: Pattern
    is_added: bool = False  # It has been added to other data.
    call: Node | None = None  # The call through which it entered this function.


class Harm(NamedTuple):
    place: Node | Value  # The node that computes with it, or the model's output that shows it.
    is_weight: bool = False  # A layer takes it as it was stored.

    def __str__(self) -> str:
        place = self.place
        return called(place) if isinstance(place, Node) else f"the output {quoted(place.name)}"


def harm_of(start: Trail, ctx: Context) -> Harm | None:
    """The nearest place where the number spoils a result. What is unknown is harmless."""
    settled = ctx.cached(_verdicts)
    came_from: dict[Trail, Trail | None] = {start: None}
    pending = deque([start])
    while pending:
        trail = pending.popleft()
        for step in (settled[trail],) if trail in settled else _steps(trail, ctx):
            if isinstance(step, Harm):
                earlier: Trail | None = trail
                while earlier:
                    settled[earlier], earlier = step, came_from[earlier]
                return step
            if step and step not in came_from:
                came_from[step] = trail
                pending.append(step)
    settled.update(dict.fromkeys(came_from))
    return None


def _verdicts(model: Model) -> dict[Trail, Harm | None]:
    """Kept for the whole model, so that many tensors do not each walk one long chain."""
    return {}


def _tested_values(model: Model) -> set[Value | None]:
    return {value for node in model.nodes("IsNaN", "IsInf", "Equal") for value in node.inputs}


def _steps(trail: Trail, ctx: Context) -> Iterator[Trail | Harm]:
    value = trail.value
    for node in value.uses:
        if node.may_run:
            for position, operand in enumerate(node.inputs):
                if operand is value:
                    yield from _through(node, position, trail, ctx)
    if value.is_output:
        yield from _out_of(value.graph, trail, ctx)


def _through(node: Node, position: int, trail: Trail, ctx: Context) -> Iterator[Trail | Harm]:
    op = node.operator
    if node.body:
        yield trail._replace(value=node.body.inputs[position], call=node)
    elif op in CONTROL_FLOW:
        for body in node.subgraphs:
            # Counted from the end, since Scan once had a first input that its body did not.
            if len(body.inputs) >= (from_end := len(node.inputs) - position):
                yield trail._replace(value=body.inputs[-from_end])
    elif op in _INSPECTING or position in node.positions("shape"):
        return
    elif node.domain == ML or position in node.positions("scale"):
        return  # Scales have a rule of their own, and ai.onnx.ml takes NaN for "missing".
    elif position in node.positions("weighed") and not _is_masking_bias(node, position, trail):
        yield Harm(node, is_weight=not trail.is_added)
    elif passed := _passed_on(node, position, trail, ctx):
        yield from (passed._replace(value=output) for output in node.outputs if output)
    elif (
        op not in _MOVING
        and not any(map(node.positions, ("shown", "cast")))
        and _spoils(node, trail)
    ):
        yield Harm(node)


def _is_bias(node: Node, position: int) -> bool:
    """Gemm may also scale its bias by a negative `beta`."""
    return position in node.positions("bias") and node.attr("beta", 1) > 0


def _is_masking_bias(node: Node, position: int, trail: Trail) -> bool:
    """Minus infinity in a bias is how a class or a token is ruled out."""
    return trail.sign < 0 and _is_bias(node, position)


def _spoils(node: Node, trail: Trail) -> bool:
    """Whether a node that computes with the number gives what its author cannot have meant."""
    op, is_varied = node.op_type, trail.pattern is Pattern.VARIED
    is_understood = node.schema is not None and not node.domain
    if trail.sign == 0:
        return is_understood or is_varied
    if not is_understood or op in _ORDERING:
        return False
    if op in _EXPONENTIAL:
        return trail.sign > 0 or (trail.pattern is Pattern.FILL and op != "Exp")
    if len(node.inputs) == 1 and Ranges.absorbs(node, -math.inf):
        return is_varied or not Ranges.absorbs(node, trail.sign * math.inf)
    # Masked scores may yet be scaled by a temperature.
    return not trail.is_added or (is_varied and op not in ("Mul", "Div"))


def _passed_on(node: Node, position: int, trail: Trail, ctx: Context) -> Trail | None:
    """What the node's result holds, if it hands the number on and does no harm itself."""
    op = node.operator
    if node.positions("cast"):
        return trail if position == 0 and dtype_of(node.output(0)) in dtypes.FLOATS else None
    if node.positions("shown") or op in _SELECTING:
        # A mask may mark the very elements that are now left behind.
        is_dropped = op in _SELECTING and trail.is_added and trail.pattern is not Pattern.VARIED
        return trail if position == 0 and not is_dropped else None
    if op in _JOINING:
        return trail._replace(pattern=Pattern.MASK) if trail.pattern is Pattern.FILL else trail
    if op in _FILLING:
        # Where the graph tests for the number, it is about to replace it.
        is_replaced = trail.value in ctx.cached(_tested_values)
        is_weight = trail.pattern is Pattern.VARIED and not trail.is_added
        return trail if is_weight and not is_replaced else None
    if trail.sign == 0:
        return None
    if op in _ADDING or _is_bias(node, position):
        is_negated = op == "Sub" and position == 1
        return trail._replace(sign=-trail.sign if is_negated else trail.sign, is_added=True)
    if op in ("Neg", "Abs"):
        return trail._replace(sign=-trail.sign if op == "Neg" else 1)
    if op == "Mul" or (op == "Div" and position == 0):
        factor = _constant_sign(node.input(1 - position), ctx)
        return trail._replace(sign=trail.sign * factor) if factor else None
    return None


def _constant_sign(value: Value | None, ctx: Context) -> int:
    """1 or -1 if every element is known to be positive, or every one negative; otherwise 0."""
    known = [origin.tensor.statistics for origin in origins(value, ctx)]
    if known and all((each.minimum or 0) > 0 for each in known):
        return 1
    return -1 if known and all((each.maximum or 0) < 0 for each in known) else 0


def _out_of(graph: Graph, trail: Trail, ctx: Context) -> Iterator[Trail | Harm]:
    if graph.kind == "main":
        if _spoils_output(trail):
            yield Harm(trail.value)
        return
    position = graph.outputs.index(trail.value)
    if owner := graph.owner:
        if owner.op_type == "Loop":
            position -= 1  # The body's first result is its condition.
        if owner.operator in CONTROL_FLOW and position >= 0 and (result := owner.output(position)):
            yield trail._replace(value=result)
        return
    for call in [trail.call] if trail.call else graph.callers:
        if result := call.output(position):
            yield trail._replace(value=result, call=None)


def _spoils_output(trail: Trail) -> bool:
    """A model may give out masked scores, a marker, or a list of bounds."""
    if trail.is_added:
        return trail.sign > 0 or trail.pattern is not Pattern.MASK
    shape = trail.value.type.shape if trail.value.type else None
    return trail.pattern is Pattern.VARIED and (trail.sign == 0 or len(shape or ()) > 1)
