"""The colours of diagrams. Boxes bring their own background, so they read on a dark page too."""

from typing import NamedTuple

from onnxlint.describe.drawing.diagram import Box


class Colours(NamedTuple):
    fill: str
    border: str


INK, FAINT_INK, ARROW = "#1f2328", "#59636e", "#818b98"
CLUSTER = Colours("#f6f8fa", "#d1d9e0")
DASHED = ("undefined", "elsewhere")  # The kinds of box that stand for what is not there.
STYLES = {
    "node": Colours("#ffffff", "#818b98"),
    "port": Colours("#e6f4ea", "#5a9e6f"),
    "weight": Colours("#eff2f5", "#818b98"),
    "elsewhere": Colours("#ffffff", "#b7bfc8"),
    "undefined": Colours("#ffffff", "#cf222e"),
    "error": Colours("#ffebe9", "#cf222e"),
    "warning": Colours("#fff8c5", "#9a6700"),
    "info": Colours("#ddf4ff", "#0969da"),
}


def style_of(box: Box) -> str:
    return box.marks[0].severity if box.marks else box.kind
