"""Metadata that callers read, such as labels or a mean, and how it differs from what was locked."""

from collections.abc import Iterator, Mapping
from itertools import takewhile

from onnxlint.interface.change import Change, ChangeKind
from onnxlint.phrases import quoted, shortened

_EXCERPT_WIDTH = 60


def pinned_changes(pinned: Mapping[str, str], metadata: Mapping[str, str]) -> Iterator[Change]:
    for key, was in pinned.items():
        if (now := metadata.get(key)) != was:
            kind: ChangeKind = "removed" if now is None else "changed"
            message = f"metadata {contrasted(key, was, now)}"
            yield Change("metadata", kind, key, was, now, message, breaking=True)


def contrasted(key: str, old: str | None, new: str | None) -> str:
    """Long values, such as JSON, are shown from just before where they part."""
    pairs = zip(old or "", new or "", strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    start = shared - _EXCERPT_WIDTH // 3 if shared > _EXCERPT_WIDTH // 2 else 0

    def excerpt(value: str | None) -> str:
        if value is None:
            return "none"
        return quoted(("..." if start else "") + shortened(value[start:], _EXCERPT_WIDTH))

    return f"{shortened(key, 200)}: {excerpt(old)} -> {excerpt(new)}"
