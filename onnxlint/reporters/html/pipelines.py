"""Connected models: what is kept of their connections, and where a picture puts them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, takewhile
from pathlib import PurePath
from typing import NamedTuple

from onnxlint import Connection, Mismatch, Model
from onnxlint.phrases import counted, shortened
from onnxlint.reporters.summary import SEVERITIES

_MOST_LINES = 8  # Of names, and of messages, between two models.
_WIDEST_LINE = 600
_TONES = (*SEVERITIES, "clean")
# In pixels. Models stand in one column, and an arrow that skips one takes a lane beside it.
_BOX_WIDTH, _BOX_HEIGHT, _GAP, _LANE, _PORT = 230, 42, 46, 24, 24


class Passage(NamedTuple):
    """All that one model feeds to another."""

    source: str  # An absolute path.
    sink: str
    tone: str  # A severity, or "clean".
    word: str
    size: int  # How many connections it stands for.
    names: Sequence[str]
    messages: Sequence[str]


class Stage(NamedTuple):
    path: str
    name: str  # From the folder that holds the whole pipeline.
    top: int
    height: int


class Arrow(NamedTuple):
    passage: Passage
    source: str
    sink: str
    line: str  # As the `d` of an SVG path.
    head: str
    mark: tuple[int, int]  # Where its number stands.


class Pipeline(NamedTuple):
    stages: Sequence[Stage]
    arrows: Sequence[Arrow]
    width: int
    height: int
    box_width: int = _BOX_WIDTH


def _path_of(model: Model) -> str:
    return os.path.abspath(model.path) if model.path else model.graph.name


def passages(checked: Mapping[Connection, Mismatch | None]) -> Iterator[Passage]:
    by_ends: dict[tuple[str, str], list[Connection]] = defaultdict(list)
    for connection in checked:
        by_ends[_path_of(connection.source), _path_of(connection.sink)].append(connection)
    for ends, connections in by_ends.items():
        found = filter(None, map(checked.get, connections))
        wrong = sorted(found, key=lambda mismatch: _TONES.index(mismatch.severity))
        tone, word = (wrong[0].severity, _word(wrong[0])) if wrong else ("clean", "fits")
        # Like the findings, which fold what is wrong in one way between two models.
        messages = {mismatch.kind: mismatch.message for mismatch in reversed(wrong)}.values()
        names = _bounded(list(_names(connections)))
        yield Passage(*ends, tone, word, len(connections), names, _bounded([*messages][::-1]))


def _word(mismatch: Mismatch) -> str:
    if mismatch.kind in ("undecided", "unproven-finite"):
        return "not proven"
    return "does not fit" if mismatch.severity == "error" else "may fail"


def _names(connections: Iterable[Connection]) -> Iterator[str]:
    """Those that differ only in their numbers, as a cache's layers do, take one line."""
    alike: dict[str, list[Connection]] = defaultdict(list)
    for connection in connections:
        alike[re.sub(r"\d+", "*", f"{connection.output} → {connection.input}")].append(connection)
    for pattern, ((source, output, _, input_), *others) in alike.items():
        if others:
            yield f"{pattern} ({len(others) + 1:,})"
        elif (value := source.graph.values.get(output)) and value.declared_type:
            yield f"{output} → {input_}: {value.declared_type}"
        else:
            yield f"{output} → {input_}"


def _bounded(lines: Sequence[str]) -> list[str]:
    kept = [shortened(line, _WIDEST_LINE) for line in lines[:_MOST_LINES]]
    return [*kept, f"And {counted(len(rest), 'other')}."] if (rest := lines[_MOST_LINES:]) else kept


def pipelines(seen: Iterable[Passage]) -> Iterator[Pipeline]:
    """One for each set of joined models. Each of them has seen the passages, or some."""
    gravest: dict[tuple[str, str], Passage] = {}
    for passage in sorted(seen, key=lambda passage: (_TONES.index(passage.tone), -passage.size)):
        gravest.setdefault((passage.source, passage.sink), passage)
    joined: dict[str, set[str]] = {}
    for ends in gravest:
        group = set(ends).union(*(joined.get(end, ()) for end in ends))
        joined.update(dict.fromkeys(group, group))
    by_first: dict[str, list[Passage]] = defaultdict(list)
    for (source, _), passage in sorted(gravest.items()):
        by_first[min(joined[source])].append(passage)
    drawn = map(_laid_out, by_first.values())
    yield from sorted(drawn, key=lambda one: min(_TONES.index(a.passage.tone) for a in one.arrows))


def _in_order(among: Sequence[Passage]) -> list[str]:
    """Each model after those that feed it. In a cycle, the one that waits for the fewest."""
    feeders: dict[str, set[str]] = {end: set() for p in among for end in (p.source, p.sink)}
    for passage in among:
        feeders[passage.sink] |= {passage.source} - {passage.sink}
    order: list[str] = []
    while feeders:
        order.append(min(feeders, key=lambda path: (len(feeders[path] & feeders.keys()), path)))
        del feeders[order[-1]]
    return order


def _laid_out(among: Sequence[Passage]) -> Pipeline:
    order = _in_order(among)
    row = {path: position for position, path in enumerate(order)}
    among = sorted(among, key=lambda passage: (row[passage.source], row[passage.sink]))
    lanes = _lanes({p[:2]: (row[p.source], row[p.sink]) for p in among})
    # The ends that meet each box's side. Sorted like this, two lanes of one box do not cross.
    ports: dict[str, list[tuple[float, tuple[str, str], int]]] = defaultdict(list)
    for ends, lane in lanes.items():
        for end, other in ((0, 1), (1, 0)):
            direction = row[ends[other]] - row[ends[end]]
            nearness = direction / abs(direction) / lane if direction else 0
            ports[ends[end]].append((nearness, ends, end))
    stages, heights, top = {}, {}, 1
    for path, name in zip(order, _short_names(order), strict=True):
        height = max(_BOX_HEIGHT, _PORT * len(ports[path]))
        stages[path] = Stage(path, name, top, height)
        for position, (_, ends, end) in enumerate(sorted(ports[path])):
            heights[ends, end] = top + height * (2 * position + 1) // (2 * len(ports[path]))
        top += height + _GAP
    arrows = []
    for passage in among:
        source, sink = stages[passage.source], stages[passage.sink]
        if lane := lanes.get(ends := passage[:2], 0):
            start, end = heights[ends, 0], heights[ends, 1]
            # No other arrow crosses a lane between two boxes.
            gap = max(source.top, sink.top) - _GAP // 2
            course = _beside(lane, start, end, (start + end) // 2 if source is sink else gap)
        else:
            course = _straight(source.top + source.height, sink.top)
        arrows.append(Arrow(passage, source.name, sink.name, *course))
    width = _BOX_WIDTH + _LANE * max(lanes.values(), default=0) + 18
    return Pipeline(list(stages.values()), arrows, width, top - _GAP + 1)


def _lanes(rows: Mapping[tuple[str, str], tuple[int, int]]) -> dict[tuple[str, str], int]:
    """From 1, for all but the arrows to the next model. Short ones get the inner lanes."""
    lanes, taken = {}, set[tuple[int, int]]()
    for ends, (start, end) in sorted(rows.items(), key=lambda item: abs(item[1][0] - item[1][1])):
        if end != start + 1:
            passed = range(min(start, end), max(start, end) + 1)
            lanes[ends] = next(n for n in count(1) if all((n, at) not in taken for at in passed))
            taken.update((lanes[ends], at) for at in passed)
    return lanes


def _straight(start: int, end: int) -> tuple[str, str, tuple[int, int]]:
    x = _BOX_WIDTH // 2
    return f"M{x} {start}V{end - 6}", f"M{x} {end}l-4-8h8z", (x, (start + end) // 2 - 4)


def _beside(lane: int, start: int, end: int, mark: int) -> tuple[str, str, tuple[int, int]]:
    side = _BOX_WIDTH + 1
    x = side + _LANE * lane + 4
    return f"M{side} {start}H{x}V{end}H{side + 6}", f"M{side} {end}l8-4v8z", (x, mark)


def _short_names(paths: Sequence[str]) -> list[str]:
    parts = [PurePath(path).parts for path in paths]
    levels = zip(*(each[:-1] for each in parts), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return ["/".join(each[shared:]) for each in parts]
