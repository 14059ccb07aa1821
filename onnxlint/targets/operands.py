"""What tables ask about an operand or an attribute. Each answer is `None` where it is unknown."""

import math
import re
from typing import Any, Literal

from onnxlint import Dependence, Error, Node, Type, Value
from onnxlint.phrases import quoted, shortened

Role = Literal["input", "output"]

MOST_ELEMENTS = 1 << 16  # Of a constant whose values a limit reads.


def short_name(constraint: str) -> str:
    """`seq(float)` for what schemas call `seq(tensor(float))`."""
    return re.sub(r"(?<!\w)tensor\((\w+)\)", r"\1", constraint).replace(" ", "")


def type_name(type_: Type | None) -> str | None:
    """As tables write it, with no shape: `float`, `seq(float)` or `map(int64,float)`."""
    if type_ is None or type_.kind == "tensor":
        return type_ and type_.dtype
    inner = type_name(type_.element)
    parts = {"sparse_tensor": [type_.dtype], "map": [type_.dtype, inner]}.get(type_.kind, [inner])
    kind = "seq" if type_.kind == "sequence" else type_.kind
    return None if None in parts else f"{kind}({','.join(map(str, parts))})"


def dtype(value: Value) -> str | None:
    """Of a tensor, or of the tensors in a container."""
    type_ = value.type
    while type_ and type_.element:
        type_ = type_.element
    return type_.dtype if type_ else None


def sizes(value: Value) -> tuple[int | None, ...] | None:
    if value.type is None or value.type.shape is None:
        return None
    return tuple(dim if isinstance(dim, int) else None for dim in value.type.shape)


def free_axes(value: Value) -> tuple[bool | None, ...] | None:
    """Whether each size is left to the caller. One that inference gave up on may be fixed."""
    if value.type is None or value.type.shape is None:
        return None
    return tuple(None if dim is None else isinstance(dim, str) for dim in value.type.shape)


def rank(value: Value) -> int | None:
    return None if (known := sizes(value)) is None else len(known)


def size(value: Value) -> int | None:
    known = sizes(value)
    return None if known is None or None in known else math.prod(dim or 0 for dim in known)


def elements(value: Value) -> tuple[Any, ...] | None:
    """The values of a small constant, flat."""
    count = size(value)
    if value.constant is None or count is None or count > MOST_ELEMENTS:
        return None
    try:
        return tuple(value.constant.numpy().reshape(-1).tolist())
    except Error:
        return None


def attribute(node: Node, name: str) -> Any:
    """As set, or its default. That of a sliding window follows from the filter or the kernel."""
    if (content := node.attr(name)) is not None or not node.schema:
        return content
    if name not in node.schema.attributes or "kernel_shape" not in node.schema.attributes:
        return None
    filter_ = node.input(3 if node.op_type == "QLinearConv" else 1)
    kernel = node.attr("kernel_shape") or ((filter_ and sizes(filter_)) or ())[2:]
    implied = {
        "kernel_shape": kernel,
        **dict.fromkeys(("strides", "dilations"), (1,) * len(kernel)),
    }
    if node.attr("auto_pad") in (None, "NOTSET", "VALID") and not node.attr("output_shape"):
        implied["pads"] = (0, 0) * len(kernel)
    return implied.get(name) if kernel and None not in kernel else None


def is_stored(value: Value) -> bool:
    """Whether it is an initializer or the result of a Constant node."""
    if value.producer:
        return value.producer.operator == "Constant"
    return value.constant is not None


def may_be_stored(value: Value) -> bool:
    """A function's input may be an initializer, for all that the body shows."""
    return is_stored(value) or (value.is_input and value.graph.kind == "function")


def varies(value: Value) -> bool:
    return not value.graph.model.cached(Dependence).folds(value)


def depends_on_data(value: Value) -> bool:
    """On the elements of the model's inputs, and not only on their sizes."""
    return bool(value.graph.model.cached(Dependence).reads(value))


def consumer(value: Value) -> Node | None:
    """The only reader, if the value goes nowhere else."""
    return value.uses[0] if len(value.uses) == 1 and not value.is_output else None


def same(left: object, right: object) -> bool:
    """Models hold floats in single precision, so their 0.1 is not a table's."""
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-6)
    return left == right


def label(node: Node, role: Role, position: int) -> str:
    """`input W`, or `input 1` if the operator has no schema."""
    schema = node.schema
    formal = () if schema is None else schema.inputs if role == "input" else schema.outputs
    return f"{role} {formal[min(position, len(formal) - 1)].name if formal else position}"


def shown(content: object) -> str:
    if isinstance(content, tuple):
        return shortened(f"[{', '.join(map(shown, content[:40]))}]", 80)
    if isinstance(content, float):
        return f"{content:g}"
    return quoted(content) if isinstance(content, str) else str(content)
