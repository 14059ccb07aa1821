"""A custom operator, so that shapes, faults and requirements flow through its nodes."""

from onnxlint import InferenceContext, operator


@operator("example::Patches")
def patches(op: InferenceContext, *, size: int = 16) -> None:
    """Cuts an image into square patches."""
    batch, channels, height, width = op.shape(0, rank=4)
    op.require_equal(height % size, 0)
    op.require_equal(width % size, 0)
    op.output(0, op.dtype(0), (batch, (height // size) * (width // size), channels * size * size))
