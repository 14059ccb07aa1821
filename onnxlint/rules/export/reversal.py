"""Slices that walk backwards and find nothing."""

from itertools import count, repeat

from onnxlint import Context, Node, Value, limits, rule

_LARGEST = (2**31 - 1, 2**63 - 1)


@rule("empty-reversed-slice", on=Node, ops=["Slice"], family="export")
def empty_reversed_slice(node: Node, ctx: Context) -> None:
    """A Slice with a negative step ends at or after its start, so it selects nothing.

    To reverse a whole axis, start at -1 and end at the smallest int64. An end of -1 means the last
    element, and not "before the first". An end at the largest integer is empty by the
    specification, but ONNX Runtime reverses the axis, so the result depends on the runtime.
    """
    starts, ends, axes, steps = (_numbers(node.input(position)) for position in range(1, 5))
    data = node.input(0)
    shape = (data.type.shape if data and data.type else None) or ()
    if not (ends and steps and node.may_run) or (node.input(3) and not axes):
        return
    cuts = zip(axes or count(), starts or repeat(None), ends, steps, strict=False)
    for axis, start, end, step in cuts:
        size = shape[axis] if -len(shape) <= axis < len(shape) else None
        if step < 0 and end in _LARGEST:
            outcome = "is empty by the specification, although ONNX Runtime reverses the axis"
        elif step < 0 and size != 0 and _is_empty(start, end, step, size):
            outcome = "is always empty"
        else:
            continue
        origin = "" if start is None else f"from {start} "
        ctx.report(
            node,
            f"Slice walks axis {axis} backwards {origin}to {end}, which {outcome}",
            hint=f"to go back through the first element, end at {-(2**63)}",
        )
        return


def _numbers(value: Value | None) -> list[int]:
    """The elements of a short constant list; otherwise none."""
    tensor = value.constant if value else None
    if not tensor or tensor.dtype not in ("int32", "int64") or tensor.fault:
        return []
    return tensor.numpy().tolist() if len(tensor.shape) == 1 and tensor.size <= limits.RANK else []


def _is_empty(start: int | None, end: int, step: int, size: int | str | None) -> bool:
    if end == -1 or start is None:
        return end == -1
    if isinstance(size, int):
        return not range(*slice(max(start, -size), end, step).indices(size))
    return 0 <= start <= end
