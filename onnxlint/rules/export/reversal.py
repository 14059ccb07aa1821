"""Slices that walk backwards and find nothing."""

from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.graph import Node
from onnxlint.index.types import Dim
from onnxlint.inference.shapes.slicing import Cut
from onnxlint.inference.site import Site


@rule("empty-reversed-slice", on=Node, ops=["Slice"], family="export")
def empty_reversed_slice(node: Node, ctx: Context) -> None:
    """A Slice with a negative step ends at or after its start, so it selects nothing.

    To reverse a whole axis, start at -1 and end at the smallest int64. An end of -1 means the last
    element, and not "before the first". An end at the largest integer is empty by the
    specification, but ONNX Runtime reverses the axis, so the result depends on the runtime.
    """
    site = Site(node)
    steps = site.contents(4)
    if not steps or not any(isinstance(step, int) and step < 0 for step in steps):
        return
    starts, ends, shape = site.elements(1), site.elements(2), site.shape(0)
    axes = site.ints(3) if site.has(3) else range(len(steps))
    if not (starts and ends and axes and node.may_run):
        return
    for cut in map(Cut, axes, starts, ends, steps):
        size = shape[cut.axis] if shape and -len(shape) <= cut.axis < len(shape) else None
        if cut.is_disputed:
            outcome = "is empty by the specification, although ONNX Runtime reverses the axis"
        elif _is_empty(cut, size):
            outcome = "is always empty"
        else:
            continue
        start = f"from {cut.start} " if isinstance(cut.start, int) else ""
        ctx.report(
            node,
            f"Slice walks axis {cut.axis} backwards {start}to {cut.end}, which {outcome}",
            hint=f"to go back through the first element, end at {-(2**63)}",
        )
        return


def _is_empty(cut: Cut, size: Dim) -> bool:
    _, start, end, step = cut
    if not (isinstance(step, int) and step < 0 and isinstance(end, int)) or size == 0:
        return False
    if end == -1:
        return True
    if not isinstance(start, int):
        return False
    if isinstance(size, int):
        return not range(*slice(max(start, -size), end, step).indices(size))
    return 0 <= start <= end
