"""A diagram as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from onnxlint.describe.drawing.diagram import Box, Cluster, Diagram
from onnxlint.describe.drawing.palette import CLUSTER, DASHED, INK, STYLES, style_of

# Mermaid's defaults for `maxEdges` and `maxTextSize`. Past either, it draws only an error.
MOST_ARROWS, MOST_CHARACTERS = 500, 50_000

# A label may hold HTML, Markdown, formulas, icons and directives. All that could start one is
# written as a character reference.
_ACTIVE = re.compile(r"[^A-Za-z0-9 ,./\[\]?_=:-]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?! )|^[ -]")
_BRACKETS = {"port": ("([", "])"), "weight": ("[", "]")}


def to_mermaid(diagram: Diagram) -> str:
    used: dict[str, None] = {}
    lines = ["flowchart TD", *_contents(diagram.root, "  ", used)]
    for arrow in diagram.arrows:
        words = f'|"{_escaped(arrow.label)}"|' if arrow.label else ""
        line = "-.->" if arrow.is_dashed else "-->"
        lines.append(f"  {arrow.source} {line}{words} {arrow.target}")
    for style in used:
        fill, border = STYLES[style]
        dashes = ",stroke-dasharray:4" if style in DASHED else ""
        lines.append(f"  classDef is_{style} fill:{fill},stroke:{border},color:{INK}{dashes}")
    return "\n".join(lines)


def _contents(cluster: Cluster, indent: str, used: dict[str, None]) -> Iterator[str]:
    for box in cluster.boxes:
        used[style_of(box)] = None
        opening, closing = _BRACKETS.get(box.kind, ("(", ")"))
        yield f'{indent}{box.id}{opening}"{_label(box)}"{closing}:::is_{style_of(box)}'
        if box.is_centre:
            yield f"{indent}style {box.id} stroke-width:3px"
    for inner in cluster.clusters:
        yield f'{indent}subgraph {inner.id}["{_escaped(inner.title)}"]'
        yield from _contents(inner, f"{indent}  ", used)
        yield f"{indent}end"
        yield f"{indent}style {inner.id} fill:{CLUSTER.fill},stroke:{CLUSTER.border},color:{INK}"


def _label(box: Box) -> str:
    lines = [*box.lines, *(f"{severity}: {rule}" for severity, rule in box.marks)]
    return "<br>".join([f"<b>{_escaped(box.title)}</b>", *map(_escaped, lines)])


def _escaped(text: str) -> str:
    return _ACTIVE.sub(lambda match: f"#{ord(match[0])};", text)
