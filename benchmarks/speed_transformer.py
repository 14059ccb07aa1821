"""A decoder in the form that PyTorch's tracing exporter gives Llama, with small weights.

Each layer works out its shapes again from Shape, Gather, Unsqueeze and Concat, and each number is
a Constant node. That, and not the weights, is what such a model costs to lint.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HEADS, CACHED_HEADS, HEAD = 8, 2, 16
WIDTH, VOCABULARY, POSITIONS = HEADS * HEAD, 1000, 4096
END = 2**63 - 1


class Tracer:
    def __init__(self) -> None:
        self.graph = onnx.GraphProto(name="decoder")
        self._random = np.random.default_rng(0)

    def __call__(self, op_type: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        """Adds a node. An operand that is no name becomes a Constant."""
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        node = f"{op_type}_{len(self.graph.node)}"
        name = name or f"{node}_output"
        self.graph.node.append(helper.make_node(op_type, inputs, [name], node, **attributes))
        return name

    def _constant(self, numbers: Any) -> str:
        array = np.array(numbers, np.float32 if isinstance(numbers, float) else np.int64)
        return self("Constant", value=numpy_helper.from_array(array))

    def weight(self, *shape: int) -> str:
        name = f"weight_{len(self.graph.initializer)}"
        array = self._random.standard_normal(shape, np.float32) / 50
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def size(self, value: str, axis: int) -> str:
        return self("Gather", self("Shape", value), axis)

    def shape(self, *sizes: str | int) -> str:
        parts = [self("Unsqueeze", s, [0]) if isinstance(s, str) else [s] for s in sizes]
        return self("Concat", *parts, axis=0)

    def linear(self, x: str, inputs: int, outputs: int, name: str = "") -> str:
        return self("MatMul", x, self.weight(inputs, outputs), name=name)

    def norm(self, x: str) -> str:
        variance = self("ReduceMean", self("Pow", x, 2.0), axes=[-1])
        scale = self("Div", 1.0, self("Sqrt", self("Add", variance, 1e-6)))
        return self("Mul", self.weight(WIDTH), self("Mul", x, scale))

    def heads(self, x: str, count: int) -> str:
        shape = self.shape(self.size(x, 0), self.size(x, 1), count, HEAD)
        split = self("Reshape", self.linear(x, WIDTH, count * HEAD), shape)
        return self("Transpose", split, perm=[0, 2, 1, 3])

    def rotated(self, x: str, cos: str, sin: str) -> str:
        half = self.shape(self("Div", self.size(x, 3), 2))
        first, second = self("Slice", x, [0], half, [3]), self("Slice", x, half, [END], [3])
        turned = self("Concat", self("Neg", second), first, axis=-1)
        return self("Add", self("Mul", x, cos), self("Mul", turned, sin))

    def cached(self, x: str, name: str) -> str:
        """Appends to the cache, and repeats its heads for those that share them."""
        for ports, prefix, length in (
            (self.graph.input, "past_key_values", "past"),
            (self.graph.output, "present", "total"),
        ):
            ports.append(_port(f"{prefix}.{name}", "batch", CACHED_HEADS, length, HEAD))
        x = self("Concat", f"past_key_values.{name}", x, axis=-2, name=f"present.{name}")
        batch, total = self.size(x, 0), self.size(x, 2)
        shape = self.shape(batch, CACHED_HEADS, HEADS // CACHED_HEADS, total, HEAD)
        shape = self("Where", self("Equal", shape, [-1] * 5), [1] * 5, shape)
        x = self("Expand", self("Unsqueeze", x, [2]), shape)
        return self("Reshape", x, self.shape(batch, HEADS, total, HEAD))

    def layer(self, x: str, number: int, cos: str, sin: str, mask: str) -> str:
        h = self.norm(x)
        query = self.rotated(self.heads(h, HEADS), cos, sin)
        key = self.cached(self.rotated(self.heads(h, CACHED_HEADS), cos, sin), f"{number}.key")
        value = self.cached(self.heads(h, CACHED_HEADS), f"{number}.value")
        scores = self("MatMul", query, self("Transpose", key, perm=[0, 1, 3, 2]))
        mask = self("Slice", mask, [0], self.shape(self.size(key, 2)), [3])
        weights = self("Softmax", self("Add", self("Mul", scores, HEAD**-0.5), mask), axis=-1)
        mixed = self("Transpose", self("MatMul", weights, value), perm=[0, 2, 1, 3])
        mixed = self("Reshape", mixed, self.shape(self.size(h, 0), self.size(h, 1), -1))
        x = self("Add", x, self.linear(mixed, WIDTH, WIDTH))
        h = self.norm(x)
        gate, up = self.linear(h, WIDTH, 2 * WIDTH), self.linear(h, WIDTH, 2 * WIDTH)
        h = self("Mul", self("Mul", gate, self("Sigmoid", gate)), up)
        return self("Add", x, self.linear(h, 2 * WIDTH, WIDTH))


def _port(name: str, *shape: str | int, dtype: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, dtype, shape)


def transformer(layers: int = 32) -> onnx.ModelProto:
    op = Tracer()
    op.graph.input.append(_port("input_ids", "batch", "sequence", dtype=TensorProto.INT64))
    op.graph.input.append(_port("attention_mask", "batch", "total", dtype=TensorProto.INT64))
    op.graph.output.append(_port("logits", "batch", "sequence", VOCABULARY))
    past = op.size("past_key_values.0.key", 2)
    total = op("Add", past, op.size("input_ids", 1))
    positions = op("Range", past, total, 1)
    cos, sin = (op("Gather", op.weight(POSITIONS, HEAD), positions) for _ in range(2))
    is_earlier = op("LessOrEqual", op("Range", 0, total, 1), op("Unsqueeze", positions, [1]))
    is_token = op("Unsqueeze", op("Cast", "attention_mask", to=TensorProto.BOOL), [1, 2])
    mask = op("Where", op("And", is_earlier, is_token), 0.0, -1e4)
    x = op("Gather", op.weight(VOCABULARY, WIDTH), "input_ids")
    for number in range(layers):
        x = op.layer(x, number, cos, sin, mask)
    op.linear(op.norm(x), WIDTH, VOCABULARY, name="logits")
    return helper.make_model(op.graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
