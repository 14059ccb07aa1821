"""What ONNX's inference leaves open about output shapes, operator by operator.

A rule runs after that inference has accepted the node, and adds to `site.outputs`.
"""

from onnxlint.inference.shapes import (
    attention,
    broadcasting,
    legacy,
    ml,
    reshaping,
    runtime,
    signals,
    slicing,
    windows,
)
from onnxlint.inference.shapes.forms import Rule

_GROUPS = (attention, broadcasting, legacy, ml, reshaping, runtime, signals, slicing, windows)

SHAPE_RULES: dict[str, Rule] = {
    name: rule for group in _GROUPS for name, rule in group.RULES.items()
}
