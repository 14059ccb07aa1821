"""The multiply-accumulates of products, convolutions, attention and recurrences."""

import math
from collections.abc import Callable

from onnxlint import InferenceContext
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Shape

Macs = Callable[[InferenceContext], Dim]


def uncounted(op: InferenceContext) -> Dim:
    """For an operator that has products, and no formula for them."""
    return UNKNOWN


def volume(shape: Shape | None, first: int = 0, end: int | None = None) -> Dim:
    return UNKNOWN if shape is None else math.prod(shape[first:end])


def product(op: InferenceContext) -> Dim:
    """Each element of the result is a sum over the inner size."""
    inner = op.size(0, -1)
    if op.attr("transA") and (op.rank() or 0) > 1:
        inner = op.size(0, 0 if op.attr("transBatchA") else -2)
    return volume(op.inferred(0)) * inner


def filtering(weights: int) -> Macs:
    """Each element of the result takes one filter."""
    return lambda op: volume(op.inferred(0)) * volume(op.shape(weights), 1)


def spreading(op: InferenceContext) -> Dim:
    """Each element of the input is spread by one filter."""
    return volume(op.shape(0)) * volume(op.shape(1), 1)


def recurrence(gates: int) -> Macs:
    """Over the whole length, even where `sequence_lens` stops early."""

    def macs(op: InferenceContext) -> Dim:
        hidden, directions = op.attr("hidden_size") or op.size(2, -1), op.size(1, 0)
        steps = volume(op.shape(0), 0, 2)
        return steps * directions * gates * hidden * (op.size(0, 2) + hidden)

    return macs


def attending(op: InferenceContext, keys: Dim, queries: Dim | None = None) -> Dim:
    """Each query meets each key, and each result each value. A mask saves nothing."""
    return keys * ((volume(op.shape(0)) if queries is None else queries) + volume(op.inferred(0)))


def self_attention(past: int) -> Macs:
    """With the projection of the input."""

    def macs(op: InferenceContext) -> Dim:
        tokens, columns = volume(op.shape(0), 0, 2), op.size(1, 1)
        keys = op.size(0, 1) + (op.size(past, 3) if op.has(past) else 0)
        if op.attr("past_present_share_buffer"):
            return UNKNOWN
        width = (op.attr("qkv_hidden_sizes", None) or [columns // 3])[0]
        return tokens * op.size(0, 2) * columns + attending(op, keys, tokens * width)

    return macs


def linear_model(op: InferenceContext) -> Dim:
    rows = 1 if op.rank() == 1 else op.size(0, 0)
    return rows * len(op.attr("coefficients") or ())
