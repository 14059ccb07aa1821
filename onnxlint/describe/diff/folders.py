"""The models of two folders, paired by their paths inside those."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from onnxlint.describe.diff import wording
from onnxlint.describe.diff.comparison import Comparison
from onnxlint.describe.diff.wording import Row
from onnxlint.phrases import counted


class Pairing(NamedTuple):
    path: str
    kind: Literal["added", "removed", "changed", "same", "unreadable"]
    comparison: Comparison = Comparison((), None)

    @property
    def is_breaking(self) -> bool:
        return self.kind == "removed" or self.comparison.breaks > 0

    def fields(self) -> dict[str, Any]:
        entry = {"path": self.path, "kind": self.kind, "breaking": self.is_breaking}
        return entry | self.comparison.fields()


def overview(pairings: Sequence[Pairing]) -> Iterator[Row]:
    """A row for each model that is not the same, the breaking ones first."""
    for pairing in sorted(pairings, key=lambda pairing: not pairing.is_breaking):
        path, kind, comparison = pairing
        if kind == "removed":
            yield Row("models", "breaking", f"{path} is gone")
        elif kind == "added":
            yield Row("models", "added", path)
        elif kind == "unreadable":
            yield Row("models", "unknown", f"{path} could not be read")
        elif kind == "changed":
            text = f"{path}: {next(comparison.closing())}"
            yield Row("models", "breaking" if pairing.is_breaking else "changed", text)


def closing(pairings: Sequence[Pairing], graph: bool) -> Iterator[str]:
    kinds = Counter(pairing.kind for pairing in pairings)
    words = {"same": "the same", "removed": "gone"}
    parts = ", ".join(f"{count:,} {words.get(kind, kind)}" for kind, count in sorted(kinds.items()))
    breaks = sum(pairing.is_breaking for pairing in pairings)
    yield f"{counted(len(pairings), 'model')}: {parts}; {wording.breaking(breaks)}"
    edits = filter(None, (pairing.comparison.edits for pairing in pairings))
    if unread := sum(of_model.unread_weights for of_model in edits):
        yield wording.unread(unread)
    if kinds["same"] and not graph:
        yield wording.GRAPH_ADVICE
