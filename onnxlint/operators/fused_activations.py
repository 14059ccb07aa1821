"""Activations that take a second, learned operand: a slope or a bias."""

from onnxlint import InferenceContext, Operator, RangeContext
from onnxlint.clauses import (
    UNBOUNDED,
    Broadcast,
    BroadcastsTo,
    Operands,
    Since,
    Tolerated,
    When,
    between,
)
from onnxlint.clauses import elementwise as broadcast_rows
from onnxlint.operators.kit import sums
from onnxlint.operators.kit.results import broadcast_shapes, like


def _stretched(op: InferenceContext) -> None:
    """The specification keeps the first input's shape, and ONNX Runtime broadcasts it too."""
    shape = op.shape(0)
    is_kept = op.node.op_type == "PRelu" and op.version < 7
    wide = shape if is_kept else broadcast_shapes(map(op.shape, op.given))
    op.output(0, None, wide or shape, exact=True)


def _biased_gelu(op: RangeContext) -> tuple[float, float]:
    return -0.171, max(op.range(0).high + op.range(1).high, 0)


def _leaky(op: RangeContext) -> tuple[float, float]:
    data = op.range(0)
    least, most = sums.times((min(data.low, 0), 0), sums.ends(op, 1))
    return least, max(most, data.high)


_BIAS = Operands("... channels", "channels")
prelu = Operator(
    "PRelu",
    Since(7, Broadcast(), Tolerated(BroadcastsTo("slope"))),
    result=_stretched,
    roles={"weighed": [0, 1], "parameter": [1]},
    values=_leaky,
    axes=broadcast_rows,
)
bias_gelu = Operator(
    "com.microsoft::BiasGelu",
    _BIAS,
    result=like(0),
    roles={"weighed": [0, 1]},
    values=_biased_gelu,
    axes=broadcast_rows,
)
fast_gelu = Operator(
    "com.microsoft::FastGelu",
    # Without a kernel for its type, ONNX Runtime runs it as an Add, which broadcasts.
    When(lambda op: op.has(1) and op.dtype(0) == "float", _BIAS),
    When(lambda op: op.has(1) and op.dtype(0) != "float", Broadcast(), Tolerated(_BIAS)),
    result=_stretched,
    roles={"weighed": [0, 1]},
    values=_biased_gelu,
    axes=broadcast_rows,
)
biased = Operator(
    ["com.microsoft::BiasAdd", "com.microsoft::BiasSoftmax"],
    result=like(0),
    partial=True,
    values={"BiasAdd": UNBOUNDED, "BiasSoftmax": between(0, 1)},
)
bias_dropout = Operator("com.microsoft::BiasDropout", result=like(0, outputs=(0, 1)), partial=True)
