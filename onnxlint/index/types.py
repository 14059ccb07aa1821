"""The type of a value, and its conversion from and to a `TypeProto`."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from onnx import TensorShapeProto, TypeProto

from onnxlint import dtypes
from onnxlint.opsets.names import is_placeholder
from onnxlint.reading.strings import text

Dim = int | str | None
Shape = tuple[Dim, ...]
# A size that is no number. Inference has its own.
if TYPE_CHECKING:
    import typing_extensions

    S = typing_extensions.TypeVar("S", default=str, covariant=True)
else:
    S = TypeVar("S", covariant=True)


class Type(NamedTuple, Generic[S]):
    """A value's type. Any part but `kind` is `None` where it is unknown or does not apply."""

    kind: str  # "tensor", "sequence", "map", "optional", "sparse_tensor" or "opaque".
    dtype: str | None = None  # ONNX's name, such as "float" or "int64"; of a map, its keys'.
    shape: tuple[int | S | None, ...] | None = None  # Equal names mean equal sizes.
    element: Type[S] | None = None  # What a sequence, an optional or a map holds.

    def __str__(self) -> str:
        """As in ONNX's text syntax, but a scalar is `float[]` and an unknown rank `float[...]`."""
        if self.kind == "map":
            return f"map({self.dtype or '?'}, {self.element or '?'})"
        if self.kind in ("sequence", "optional"):
            return f"{'seq' if self.kind == 'sequence' else self.kind}({self.element or '?'})"
        if self.kind == "opaque":
            return self.kind
        sizes = ("...",) if self.shape is None else self.shape
        shape = ",".join("?" if size is None else str(size) for size in sizes)
        described = f"{self.dtype or '?'}[{shape}]"
        return described if self.kind == "tensor" else f"{self.kind}({described})"

    def shape_differs(self, other: Type[Any] | None) -> bool:
        """Whether their ranks, or two sizes that are numbers, contradict each other."""
        if other is None:
            return False
        if self.shape is None or other.shape is None:
            return self.element is not None and self.element.shape_differs(other.element)
        return len(self.shape) != len(other.shape) or any(
            isinstance(ours, int) and isinstance(theirs, int) and ours != theirs
            for ours, theirs in zip(self.shape, other.shape, strict=True)
        )


def stored_type(dtype: str | None, sizes: tuple[int, ...]) -> Type[Any]:
    """A negative size is a fault of the tensor, and says nothing of its shape."""
    return Type("tensor", dtype, tuple(None if size < 0 else size for size in sizes))


@lru_cache(maxsize=4096)
def constraint_name(type_: Type[Any]) -> str | None:
    """The type as schemas list it, such as `seq(tensor(float))`; `None` if a part is unknown."""
    if type_.kind in ("tensor", "sparse_tensor"):
        return type_.dtype and f"{type_.kind}({type_.dtype})"
    inner = type_.element and constraint_name(type_.element)
    if inner is None:
        return None
    if type_.kind == "map":
        return type_.dtype and f"map({type_.dtype},{inner})"
    return f"{'seq' if type_.kind == 'sequence' else type_.kind}({inner})"


def from_proto(proto: TypeProto) -> Type | None:
    return from_bytes(proto.SerializeToString())


@lru_cache(maxsize=4096)
def from_bytes(serialized: bytes) -> Type | None:
    proto = TypeProto.FromString(serialized)
    field = proto.WhichOneof("value")
    if field is None:
        return None
    kind, content = field.removesuffix("_type"), getattr(proto, field)
    if kind in ("tensor", "sparse_tensor"):
        shape = tuple(map(_dim, content.shape.dim)) if content.HasField("shape") else None
        return Type(kind, dtypes.NAMES.get(content.elem_type), shape)
    if kind == "map":
        return Type(kind, dtypes.NAMES.get(content.key_type), None, from_proto(content.value_type))
    return Type(kind, element=None if kind == "opaque" else from_proto(content.elem_type))


@lru_cache(maxsize=4096)
def to_proto(type_: Type | None) -> TypeProto:
    """The proto is shared between callers: copy it before changing it."""
    proto = TypeProto()
    if type_ is None:
        return proto
    content = getattr(proto, f"{type_.kind}_type")
    content.SetInParent()
    if type_.dtype:
        field = "key_type" if type_.kind == "map" else "elem_type"
        setattr(content, field, dtypes.CODES[type_.dtype])
    if type_.element:
        inner = content.value_type if type_.kind == "map" else content.elem_type
        inner.CopyFrom(to_proto(type_.element))
    if type_.shape is not None:
        content.shape.SetInParent()
        for dim in type_.shape:
            if isinstance(dim, int):
                content.shape.dim.add(dim_value=dim)
            else:
                content.shape.dim.add(dim_param=dim)
    return proto


def _dim(dim: TensorShapeProto.Dimension) -> Dim:
    if is_placeholder(dim.dim_value, dim.dim_param):
        return None
    return dim.dim_value if dim.HasField("dim_value") else text(dim.dim_param) or None
