"""The short texts that pictures are labelled with."""

from collections.abc import Callable, Iterator

from onnxlint import dtypes
from onnxlint.index.graph import Node, Value
from onnxlint.phrases import printable

_WIDTH = 64


def label(text: str, width: int = _WIDTH) -> str:
    """On one line, and cut in the middle: exporters' names differ at their ends."""
    text = printable(text if len(text) <= 2 * width else text[:width] + text[-width:])
    head = width // 3
    return text if len(text) <= width else f"{text[:head]}…{text[head + 1 - width :]}"


def type_label(value: Value, width: int = _WIDTH) -> str:
    """Empty if the type is unknown."""
    type_ = value.type
    if type_ is None or (type_.shape is None and not type_.element):
        type_ = value.declared_type or type_
    if type_ is None:
        return ""
    # The names of sizes are cut first, so that every axis and number stays.
    for longest in (24, 12, 6, 1):
        if type_.shape is None or len(str(type_)) <= width:
            break
        sizes = (
            f"{dim[: longest - 1]}…" if isinstance(dim, str) and len(dim) > longest else dim
            for dim in type_.shape
        )
        type_ = type_._replace(shape=tuple(sizes))
    return label(str(type_), width)


def _operand_name(node: Node, position: int) -> str:
    """What the operator calls this input."""
    if node.schema and position < node.schema.input_counts.stop - 1:
        return node.schema.input(position).name
    if node.function and position < len(node.function.inputs):
        return node.function.inputs[position].name
    return f"#{position}"


def stored_operands(node: Node, is_stored: Callable[[Value], bool]) -> Iterator[str]:
    """Such as `W: float[8,3,3,3]`, or `axes: int64[1] = [2]`."""
    for position, value in enumerate(node.inputs):
        if value and is_stored(value):
            typed = f"{_operand_name(node, position)}: {type_label(value)}"
            yield label(" = ".join(filter(None, [typed, small_contents(value)])))


def small_contents(value: Value) -> str:
    """The elements of a constant scalar or shape; empty for anything else."""
    tensor = value.constant
    if not tensor or tensor.is_sparse or tensor.external or tensor.dtype == "string":
        return ""
    most = 8 if tensor.dtype in dtypes.INTEGERS else 1
    if len(tensor.shape) > 1 or tensor.size > most or tensor.fault:
        return ""
    elements = ",".join(map(str, tensor.numpy().reshape(-1)))
    return f"[{elements}]" if tensor.shape else elements
