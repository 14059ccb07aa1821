"""The short texts that pictures are labelled with."""

from collections.abc import Callable, Iterator

from onnxlint.index.graph import Node, Value
from onnxlint.index.types import Type
from onnxlint.phrases import printable

_WIDTH = 48
_WIDEST_SIZE = 24


def label(text: str, width: int = _WIDTH) -> str:
    """On one line, and cut in the middle: exporters' names differ at their ends."""
    text = printable(text if len(text) <= 2 * width else text[:width] + text[-width:])
    head = width // 3
    return text if len(text) <= width else f"{text[:head]}…{text[head + 1 - width :]}"


def type_label(value: Value, width: int = _WIDTH) -> str:
    """Empty if the type is unknown. A size that is a long formula is left out."""
    type_: Type | None = value.type or value.declared_type
    if type_ and type_.shape:
        sizes = ("…" if len(str(dim)) > _WIDEST_SIZE else dim for dim in type_.shape[:width])
        type_ = type_._replace(shape=tuple(sizes))
    return label(str(type_), width) if type_ else ""


def operand_name(node: Node, position: int) -> str:
    """What the operator calls this input."""
    if node.schema and position < node.schema.input_counts.stop - 1:
        return node.schema.input(position).name
    if node.function and position < len(node.function.inputs):
        return node.function.inputs[position].name
    return f"#{position}"


def stored_operands(node: Node, is_stored: Callable[[Value], bool]) -> Iterator[str]:
    """Such as `W: float[8,3,3,3]`, or `axes = [1]`."""
    for position, value in enumerate(node.inputs):
        if value and is_stored(value):
            name, elements = operand_name(node, position), small_contents(value)
            yield label(f"{name} = {elements}" if elements else f"{name}: {type_label(value)}")


def small_contents(value: Value) -> str:
    """The elements of a constant shape, axis or index; empty for anything else."""
    tensor = value.constant
    if not tensor or tensor.dtype not in ("int32", "int64") or tensor.is_sparse:
        return ""
    if len(tensor.shape) > 1 or tensor.size > 8 or tensor.fault:
        return ""
    return str(tensor.numpy().tolist()).replace(" ", "")
