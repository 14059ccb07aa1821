"""The class labels that a classifier's outputs stand for."""

from collections.abc import Iterable

from onnxlint.index.graph import Node, Value
from onnxlint.index.tensor import Tensor
from onnxlint.reading.strings import text

Labels = tuple[str, ...]

_LABEL_DTYPES = ("string", "int32", "int64")


def labels_of(output: Value) -> Labels | None:
    """Goes back to where a class is chosen. A table after that point gives the classes names."""
    value: Value | None = output
    renamed, seen = None, set()
    while value and (node := value.producer) and value not in seen:
        seen.add(value)
        if (own := _listed(node, "classlabels_")) or node.positions("ranked"):
            return renamed or own
        renamed = renamed or _table(node)
        if node.body and (position := node.outputs.index(value)) < len(node.body.outputs):
            value = node.body.outputs[position]
        else:
            value = next((given for given in node.inputs if given and not given.constant), None)
    return None


def _table(node: Node) -> Labels | None:
    """In the order of the classes that it is looked up by."""
    if node.positions("table") and (data := node.input(0)) and (table := data.constant):
        is_list = len(table.shape) == 1 and table.dtype in _LABEL_DTYPES and not table.fault
        return _texts(table.numpy().tolist()) if is_list else None
    keys = _listed(node, "keys_") or _listed(node, "cats_int64s")
    names = _listed(node, "values_") or _listed(node, "cats_strings")
    # By length first, so that numbers come in their order.
    pairs = sorted(zip(keys or (), names or (), strict=False), key=lambda p: (len(p[0]), p[0]))
    return tuple(name for _, name in pairs) or None


def _listed(node: Node, prefix: str) -> Labels | None:
    """An operator of `ai.onnx.ml` has one attribute for each type, such as `keys_strings`."""
    if node.domain != "ai.onnx.ml":
        return None
    for name, given in node.attributes.items():
        if name.startswith(prefix) and isinstance(given, list | tuple) and given:
            return _texts(given)
        if name.startswith(prefix) and isinstance(given, Tensor) and not given.fault:
            return _texts(given.numpy().ravel().tolist())
    return None


def _texts(labels: Iterable[object]) -> Labels:
    return tuple(text(label) if isinstance(label, bytes) else str(label) for label in labels)
