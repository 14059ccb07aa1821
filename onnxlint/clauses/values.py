"""The `values` that many operators share."""

import math

from onnxlint.inference.ranges import ZERO, Range, RangeContext, Values, hull


def between(low: float, high: float) -> Values:
    """Whatever its finite operands are."""
    return lambda op: (low, high)


def among(*positions: int, zero: bool = False) -> Values:
    """Its first output has elements of these inputs, or of all, or means of them; and maybe 0."""

    def values(op: RangeContext) -> Range | None:
        given = [op.range(at) for at in positions or range(len(op.node.inputs)) if op.has(at)]
        return hull(given + [ZERO] * zero) if given and not op.position else None

    return values


UNBOUNDED = between(-math.inf, math.inf)  # It has no pole, and is defined for all finite operands.
