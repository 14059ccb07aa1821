"""All that `diff` finds between two models: as rows, as closing lines, and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from onnxlint.describe.diff import wording
from onnxlint.describe.diff.edits import Edits, edits_between
from onnxlint.describe.diff.outline import compare
from onnxlint.describe.diff.wording import Row, node_message, weight_message
from onnxlint.index.model import Model
from onnxlint.interface.change import Change
from onnxlint.phrases import counted

_MOST_ROWS = 40  # Of nodes, and of weights.
_FILE_SIZE = "size", "file_bytes"


class Comparison(NamedTuple):
    changes: Sequence[Change]
    edits: Edits | None  # With `--graph`.

    @classmethod
    def of(cls, old: Model, new: Model, graph: bool) -> "Comparison":
        changes, edits = compare(old, new), edits_between(old, new) if graph else None
        if edits and not (edits.nodes or edits.weights or edits.unread_weights):
            # Then the size of the file only tells of longer or shorter names.
            changes = [change for change in changes if (change.section, change.name) != _FILE_SIZE]
        return cls(changes, edits)

    @property
    def breaks(self) -> int:
        return sum(change.breaking for change in self.changes)

    @property
    def total(self) -> int:
        edits = self.edits
        return len(self.changes) + (len(edits.nodes) + len(edits.weights) if edits else 0)

    def fields(self) -> dict[str, Any]:
        entries = [change._asdict() for change in self.changes]
        if (edits := self.edits) is None:
            return {"changes": entries}
        for node in edits.nodes:
            entry = Change(
                "nodes", node.kind, node.operator, node.old, node.new, node_message(node)
            )
            differences = [difference._asdict() for difference in node.differences]
            entries.append(entry._asdict() | {"differences": differences})
        for weight in edits.weights:
            places = weight.old.location, weight.new.location
            entry = Change("weights", "changed", weight.new.name, *places, weight_message(weight))
            types = {"old_type": str(weight.old.type), "new_type": str(weight.new.type)}
            distance = weight.distance and weight.distance._asdict()
            entries.append(entry._asdict() | types | {"distance": distance})
        counts = {name: count for name, count in edits._asdict().items() if isinstance(count, int)}
        return {"changes": entries, "graph": counts}

    def rows(self) -> Iterator[Row]:
        for change in self.changes:
            kind = "breaking" if change.breaking else change.kind
            yield Row(change.section, kind, change.message)
        if (edits := self.edits) is None:
            return
        for rows in (
            list(wording.node_rows(edits.nodes)),
            list(wording.weight_rows(edits.weights)),
        ):
            yield from rows[:_MOST_ROWS]
            if more := rows[_MOST_ROWS:]:
                text = f"{counted(len(more), 'more row')}; --format json lists all"
                yield Row(more[0].section, "and", text)

    def closing(self) -> Iterator[str]:
        if self.total:
            yield f"{counted(self.total, 'change')}, {wording.breaking(self.breaks)}"
        elif self.edits:
            yield "No changes found" if self.edits.unread_weights else "No changes"
        else:
            yield "No changes to inputs, outputs, opsets, metadata, operators or size"
            yield wording.GRAPH_ADVICE
        if self.edits:
            yield from wording.totals(self.edits)
