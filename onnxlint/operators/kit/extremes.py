"""Following the least and the greatest element of tensors of integers that are too large to fold.

Requirements are drawn from these, so both ends must really occur: mere bounds would not do.
"""

from collections.abc import Callable

from onnxlint import Extremes, InferenceContext, Size
from onnxlint.operators.kit.operands import UNKNOWN, Dim

Transfer = Callable[[InferenceContext], Extremes | None]


def shown_extremes(op: InferenceContext) -> Extremes | None:
    """For a result that has every element of the first input, and no other."""
    found, last = op.extremes(0), (op.inferred(0) or [UNKNOWN])[-1]
    keeps_rows = last is not UNKNOWN and last == op.size(0, -1) and op.node.op_type != "Transpose"
    return found if keeps_rows or not found else found._replace(counts=False, columns=())


def is_fed(found: Extremes | None) -> bool:
    """Whether they are those of an input of the model, which may be token ids or a mask."""
    return found is not None and isinstance(found.high, Size) and found.high.is_element


def without_padding(found: Extremes | None) -> Extremes | None:
    return Extremes(1, 1, unpadded=True) if is_fed(found) else found


def combined(ends: Callable[[Extremes, Extremes], tuple[Dim, Dim] | None]) -> Transfer:
    """For two operands, of which each end of one meets each end of the other."""

    def transfer(op: InferenceContext) -> Extremes | None:
        a, b = op.extremes(0), op.extremes(1)
        if a and b and (a.unpadded or b.unpadded):
            # Only beside positions that were counted from it is an input taken for a mask.
            is_counted = any(each.unpadded and each.low != each.high for each in (a, b))
            a, b = (without_padding(e) if is_counted else None if is_fed(e) else e for e in (a, b))
        if not (a and b and op.given == [0, 1]):
            return None
        meet = a.low == a.high or b.low == b.high or _vary_along_other_axes(op)
        if not meet or (found := ends(a, b)) is None:
            return None
        counts = any(
            one.counts and other.low == other.high and found == (one.low + shift, one.high + shift)
            for one, other in ((a, b), (b, a))
            for shift in (other.low, -other.low, 0)
        )
        return Extremes(*found, counts=counts, unpadded=a.unpadded or b.unpadded)

    return transfer


def _vary_along_other_axes(op: InferenceContext) -> bool:
    a, b = op.shape(0), op.shape(1)
    pairs = zip(reversed(a or ()), reversed(b or ()), strict=False)
    return a is not None and b is not None and all(1 in pair for pair in pairs)
