"""The operators that make a tensor from a description of it, or describe one."""

from typing import Any

import numpy as np

from onnxlint import Extremes, Fault, InferenceContext, Node, Operator, Range, RangeContext, Size
from onnxlint.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    Bounds,
    Lengths,
    Operands,
    TakenAs,
    Tolerated,
    When,
    as_scalar,
    between,
)
from onnxlint.operators.kit import rows
from onnxlint.operators.kit.elements import add, as_ratio, multiply
from onnxlint.operators.kit.operands import UNKNOWN, Dim, requested_shape, scalar, whole
from onnxlint.operators.kit.results import ceil_divide


def _range_advances(op: InferenceContext) -> None:
    if scalar(op, 2) == 0:
        message = f"never advances: {op.label('delta')} is 0"
        raise Fault(message, "give it a step other than 0")


def _range(op: InferenceContext) -> None:
    start, limit, delta = (as_ratio(scalar(op, position)) for position in range(3))
    length: Dim = UNKNOWN
    if start.below == limit.below == delta.below == 1 and isinstance(step := delta.above, int):
        span = limit.above - start.above if step > 0 else start.above - limit.above
        length = ceil_divide(Size.maximum(span, 0), abs(step))
    op.output(0, None, [length])


def _counted(op: InferenceContext, position: int, shape: tuple[int, ...]) -> Any:
    if as_ratio(scalar(op, 2)).above is UNKNOWN:
        return None  # Runtimes add the step up, with a rounding error each time.
    return [add(scalar(op, 0), multiply(index, scalar(op, 2))) for index in range(shape[0])]


def _range_ends(op: InferenceContext) -> Extremes | None:
    first, step, [length] = whole(op, 0), whole(op, 2), op.inferred(0) or [UNKNOWN]
    last = first + (length - 1) * step
    if not isinstance(step, int):
        return None
    return Extremes(first, last, counts=step == 1) if step > 0 else Extremes(last, first)


def _filling(op: InferenceContext) -> Extremes | None:
    filled = _filled(op, 0, ())
    return None if filled is None else Extremes(int(filled), int(filled))


def _filled(op: InferenceContext, position: int, shape: tuple[int, ...]) -> Any:
    value = op.attr("value", None)
    if value is None:
        return np.full(shape, 0.0)
    return None if value.fault or value.size != 1 else np.full(shape, value.numpy().item())


def _sizes(op: InferenceContext, position: int, shape: tuple[int, ...]) -> Any:
    dims = op.shape(0)
    return dims and dims[op.attr("start", 0) : op.attr("end", None)]


def _always(node: Node) -> bool:
    return True


def _lengths(op: RangeContext) -> Range:
    axes = range(op.rank() or 0)
    counts = [op.count(0, [axis]) for axis in axes] or [op.count(0)]
    return Range(min(counts)[0], max(most for _, most in counts))


def _filler(op: RangeContext) -> Range | None:
    value = op.attr("value", None)
    if value is not None and (value.fault or value.size != 1):
        return None
    return Range.of(value.numpy() if value else 0)


def _drawn(op: RangeContext) -> Range:
    """A normal number is made from a uniform one of 64 bits at most, which gives 10 deviations."""
    if "Uniform" in op.node.op_type:
        return Range(op.attr("low"), op.attr("high"))
    reach = 10 * abs(op.attr("scale"))
    return Range(op.attr("mean") - reach, op.attr("mean") + reach)


def _between_ends(op: RangeContext) -> Range:
    return (op.range(0) | op.range(1))._replace(
        is_whole=op.range(0).is_whole and op.range(2).is_whole
    )


_MEASURES = {"shape": [0]}

constant = Operator("Constant")
shape = Operator("Shape", fold=_sizes, roles=_MEASURES, values=_lengths)
size = Operator(
    "Size", fold=lambda op, *_: op.element_count(0), roles=_MEASURES, values=lambda op: op.count(0)
)
constant_of_shape = Operator(
    "ConstantOfShape",
    Lengths(value=lambda _: (1, "the one that fills the output")),
    Operands(input="rank ..."),
    Bounds(input=NON_NEGATIVE),
    Tolerated(Operands(input="rank")),
    result=lambda op: op.output(0, None, requested_shape(op, 0)),
    fold=_filled,
    extremes=_filling,
    values=_filler,
    axes=rows.expanded,
)
eye_like = Operator(
    "EyeLike", Operands(input="rows columns"), roles=_MEASURES, values=between(0, 1)
)
bernoulli = Operator("Bernoulli", random=_always, values=between(0, 1))
multinomial = Operator(
    "Multinomial",
    Bounds(sample_size=POSITIVE),
    Operands(input="batch classes"),
    random=_always,
    roles={"exponentiated": [0]},
    values=lambda op: (0, op.count(0, [-1])[1]),
)
random = Operator(
    ["RandomNormal", "RandomUniform"], Bounds(shape=NON_NEGATIVE), random=_always, values=_drawn
)
random_like = Operator(
    ["RandomNormalLike", "RandomUniformLike"], roles=_MEASURES, random=_always, values=_drawn
)
runtime_counting = Operator("com.microsoft::Range", partial=True, values=_between_ends)
counting = Operator(
    "Range",
    # A vector of one is no slip: the bodies of ONNX's own functions use it.
    Operands(start="| 1", limit="| 1", delta="| 1"),
    # Runtimes that have no kernel for these types follow the specification to the letter.
    When(
        lambda op: op.dtype(0) in ("float16", "bfloat16"),
        Operands(start="", limit="", delta=""),
    ),
    _range_advances,
    TakenAs(as_scalar),
    result=_range,
    fold=_counted,
    extremes=_range_ends,
    roles={"unchecked": [0, 1]},
    values=_between_ends,
    axes=rows.counted,
)
