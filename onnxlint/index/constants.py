"""The tensor of a Constant node."""

import numpy as np
from onnx import TensorProto, numpy_helper

from onnxlint.index.graph import Node
from onnxlint.index.tensor import Tensor
from onnxlint.reading.model_file import ModelFile


def held_by(constant: Node, name: str, file: ModelFile) -> Tensor | None:
    """Whichever of its attributes has it."""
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
