"""The attributes of a node that has lists too long to decode unasked, as a forest does."""

from collections.abc import Iterator, Mapping
from typing import Any

from onnx import AttributeProto

from onnxlint.opsets import attributes

LONG = 4096


class WithLongLists(Mapping[str, Any]):
    """A million numbers take 40 MB as a tuple, and 8 as an array."""

    def __init__(self, decoded: dict[str, Any], long: Mapping[str, AttributeProto]) -> None:
        self._decoded = decoded  # It has `None` for a long one, until that is asked for.
        self._long = long

    def __getitem__(self, name: str) -> Any:
        if name in self._long and self._decoded[name] is None:
            self._decoded[name] = attributes.plain_value(self._long[name])
        return self._decoded[name]

    def __contains__(self, name: object) -> bool:
        return name in self._decoded

    def __iter__(self) -> Iterator[str]:
        return iter(self._decoded)

    def __len__(self) -> int:
        return len(self._decoded)

    def stored(self, name: str) -> Any:
        """A long list as protobuf holds it, and else the attribute's value."""
        if (proto := self._long.get(name)) is None:
            return self._decoded.get(name)
        return getattr(proto, attributes.kind_of(proto))
