"""The declared sizes of inputs and outputs that tell a caller nothing."""

from onnx import TensorShapeProto

from onnxlint.index.types import is_placeholder

Dimension = TensorShapeProto.Dimension


def is_anonymous(dim: Dimension) -> bool:
    """Whether it has neither a number nor a name."""
    return not dim.HasField("dim_value") and not dim.dim_param


def is_stand_in(dim: Dimension) -> bool:
    """A placeholder such as -1, or a zero: an input or output is hardly ever meant to be empty."""
    return is_placeholder(dim) or (dim.HasField("dim_value") and dim.dim_value == 0)
