"""Marking the values whose data is stored in the model, and reading it when it is needed."""

from functools import lru_cache

import numpy as np
from onnx import TensorProto, numpy_helper

from onnxlint import limits
from onnxlint.index.graph import Node, Value
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Type, stored_type, tensor_type
from onnxlint.inference import contents
from onnxlint.inference.contents import INDEX_DTYPES, STORED
from onnxlint.inference.folding import FOLDS
from onnxlint.reading.model_file import ModelFile

# The shapes of their outputs depend on the values of inputs that need not be integers.
_SHAPED_BY_FLOATS = frozenset({"OneHot", "Range", "Resize", "Upsample"})
READS_STORED = _SHAPED_BY_FLOATS | FOLDS.keys()


@lru_cache(maxsize=4096)
def type_of(dtype: str | None, sizes: tuple[int, ...]) -> Type:
    """The type of a stored tensor. Many have one shape, and then share the object."""
    return stored_type(dtype, sizes) if len(sizes) <= limits.RANK else tensor_type(dtype, None)


def set_constant(value: Value, tensor: Tensor) -> None:
    """Small integer tensors are read at once. Most others are weights, and stay unread."""
    value.constant = tensor
    known = contents.read(tensor) if tensor.dtype in INDEX_DTYPES else None
    value._contents = STORED if known is None else known


def read_operands(node: Node) -> None:
    """Reads the unread constants of a node in `READS_STORED`, if its result needs them."""
    if node.op_type not in _SHAPED_BY_FLOATS:
        for value in node.inputs:
            if value and value._contents is None:
                return
    for value in node.inputs:
        if value and value._contents is STORED and value.constant:
            known = contents.read(value.constant)
            value._contents = STORED if known is None else known


def held_by(constant: Node, name: str, file: ModelFile) -> Tensor | None:
    """The tensor of a Constant node, whichever of its attributes has it."""
    for attribute, content in constant.attributes.items():
        if isinstance(content, Tensor):
            return content
        if attribute.startswith("value_string"):
            several = isinstance(content, tuple)
            strings = [each.encode() for each in (content if several else [content])]
            proto = TensorProto(data_type=TensorProto.STRING, string_data=strings)
            proto.dims[:] = [len(strings)] if several else []
            return Tensor(proto, name, constant, file)
        if attribute.startswith("value_"):
            array = np.array(content, np.float32 if "float" in attribute else np.int64)
            return Tensor(numpy_helper.from_array(array), name, constant, file)
    return None
