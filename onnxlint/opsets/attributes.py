"""An `AttributeProto`'s kind and plain value."""

from functools import cache

from onnx import AttributeProto

from onnxlint.phrases import listed
from onnxlint.reading.strings import text

# Kind -> the field that holds its value.
FIELDS = {
    "float": "f",
    "int": "i",
    "string": "s",
    "tensor": "t",
    "graph": "g",
    "sparse_tensor": "sparse_tensor",
    "type_proto": "tp",
    "floats": "floats",
    "ints": "ints",
    "strings": "strings",
    "tensors": "tensors",
    "graphs": "graphs",
    "sparse_tensors": "sparse_tensors",
    "type_protos": "type_protos",
}
_KIND_OF_FIELD = {field: kind for kind, field in FIELDS.items()}
_KIND_OF_CODE = {code: name.lower() for name, code in AttributeProto.AttributeType.items()}


def kind_of(attribute: AttributeProto) -> str:
    """The declared kind, or "undefined"."""
    return _KIND_OF_CODE[attribute.type]


def plain_value(attribute: AttributeProto) -> object:
    """A number, a string, a proto, or a tuple of them; `None` if the kind is undefined."""
    kind = kind_of(attribute)
    if kind == "undefined":
        return None
    content = getattr(attribute, FIELDS[kind])
    if kind == "string":
        return text(content)
    if kind == "strings":
        return tuple(map(cache(text), content))  # A forest repeats a few, by millions.
    return tuple(content[:]) if kind.endswith("s") else content


def malformation(attribute: AttributeProto) -> str | None:
    """What is wrong with the proto itself, as words to follow the attribute's name.

    They are a part of `invalid-function`'s fingerprints: see `host/older_baselines.py`.
    """
    kind, fields = kind_of(attribute), (field.name for field, _ in attribute.ListFields())
    held = [_KIND_OF_FIELD[field] for field in fields if field in _KIND_OF_FIELD]
    if not attribute.name:
        return "with no name"
    if kind == "undefined":
        return "with no type"
    if attribute.ref_attr_name:
        return "that is a reference and has a value too" if held else None
    if held and held != [kind]:
        return f"that is declared as {kind}, but holds {listed(held)}"
    if not held and kind in ("tensor", "sparse_tensor", "graph", "type_proto"):
        return f"that holds no {kind}"
    return None
