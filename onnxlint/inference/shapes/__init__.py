"""What ONNX's inference leaves open about output shapes, operator by operator.

A rule runs after that inference has accepted the node, and adds to `site.outputs`.
"""

from collections.abc import Callable

from onnxlint.inference.shapes import broadcasting, ml, reshaping, slicing, windows
from onnxlint.inference.site import Site

SHAPE_RULES: dict[str, Callable[[Site], None]] = {
    **broadcasting.RULES,
    **ml.RULES,
    **reshaping.RULES,
    **slicing.RULES,
    **windows.RULES,
}
