"""Shapes of the operators that take part of an axis, or join or extend axes."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from onnxlint.index.types import Dim
from onnxlint.inference import merging, symbols
from onnxlint.inference.shapes.forms import Rule
from onnxlint.inference.site import Site

FAR = 2**31 - 1  # Exporters write this or more for "to the end".


class Cut(NamedTuple):
    axis: int
    start: Dim
    end: Dim
    step: Dim

    @property
    def is_disputed(self) -> bool:
        """Backwards to `FAR` is empty by the specification, and the whole axis in ONNX Runtime."""
        return symbols.at_most(self.step, -1) and self.end in (FAR, 2**63 - 1)


def cuts(site: Site) -> list[Cut] | None:
    """What a Slice does to each axis that it names, if its input's rank and the axes are known."""
    starts, ends = site.operand("starts", 1), site.operand("ends", 2)
    axes, steps = site.operand("axes", 3), site.operand("steps", 4)
    if site.shape(0) is None or starts is None or ends is None or axes is None or steps is None:
        return None
    axes, steps = axes or tuple(range(len(starts))), steps or (1,) * len(starts)
    if not all(isinstance(axis, int) for axis in axes):
        return None
    if not len(starts) == len(ends) == len(axes) == len(steps):
        return None
    return list(map(Cut, map(site.axis, axes), starts, ends, steps))


def python_slices(site: Site) -> tuple[slice, ...] | None:
    """A Slice with constant bounds, as an index into its input."""
    shape, found = site.shape(0), cuts(site)
    if shape is None or found is None:
        return None
    slices = [slice(None)] * len(shape)
    for cut in found:
        size = shape[cut.axis]
        if not (isinstance(size, int) and (exact := _as_python(cut, size))):
            return None
        slices[cut.axis] = exact
    return tuple(slices)


def _as_python(cut: Cut, size: int) -> slice | None:
    _, start, end, step = cut
    if isinstance(start, int) and isinstance(end, int) and step and isinstance(step, int):
        # Python finds nothing when it walks back from before the axis; ONNX starts at its first.
        return None if cut.is_disputed else slice(max(start, -size), end, step)
    return None


def _slice(site: Site) -> None:
    shape, found = site.shape(0), cuts(site)
    if shape is None:
        return
    dims: list[Dim] = [None] * len(shape) if found is None else list(shape)
    for cut in found or ():
        dims[cut.axis] = _length(cut, shape[cut.axis])
    site.give(dims)
    site.forget_sizes([cut.axis for cut in found or () if cut.is_disputed])


def _length(cut: Cut, size: Dim) -> Dim:
    if isinstance(size, int) and (exact := _as_python(cut, size)):
        return len(range(*exact.indices(size)))
    _, start, end, step = cut
    size = symbols.as_size(size)
    if not isinstance(step, int) or not step:
        return None
    if step < 0:
        whole = (start == -1 or symbols.at_most(FAR, start)) and symbols.at_most(end, -FAR)
        return symbols.ceil_divide(size, -step) if whole else None
    to_the_end = symbols.at_most(FAR, end)
    if (start, end) == (0, 1) or (start == -1 and to_the_end):
        return 1  # Taking the first or the last element: a dynamic axis is assumed to have one.
    # A start past the end needs no clamping: the span is then negative.
    first = start if symbols.is_nonnegative(start) else _clamped(start, size)
    if to_the_end and symbols.at_most(start, -1):
        span = symbols.minimum(symbols.multiply(start, -1), size)
    else:
        span = symbols.maximum(symbols.subtract(_clamped(end, size), first), 0)
    return symbols.ceil_divide(span, step)


def _clamped(index: Dim, size: Dim) -> Dim:
    if index == size or symbols.at_most(FAR, index):
        return size
    if index == 0 or symbols.add(index, size) == 0 or symbols.at_most(index, -FAR):
        return 0
    if symbols.is_nonnegative(index):
        return symbols.minimum(index, size)
    return symbols.maximum(symbols.add(size, index), 0) if symbols.at_most(index, -1) else None


def join(site: Site, positions: Iterable[int]) -> None:
    """Concatenates the inputs at `positions`."""
    shapes = list(map(site.shape, positions))
    known = [shape for shape in shapes if shape]
    if not known or len(set(map(len, known))) > 1:
        return
    axis = site.attr("axis", 1) % len(known[0])
    filled = [shape for shape in known if 0 not in shape] or known  # Runtimes skip the others.
    dims = [reduce(merging.any_size, column) for column in zip(*filled, strict=True)]
    dims[axis] = reduce(_joined_length, (shape[axis] if shape else None for shape in shapes))
    site.give(dims)


def _joined_length(a: Dim, b: Dim) -> Dim:
    """The two parts of a cut axis, as a roll joins them, have the length of the whole."""
    for part, rest in ((a, b), (b, a)):
        bounds = part.minimum_of if isinstance(part, symbols.Expression) else ()
        for whole, cut in zip(bounds, reversed(bounds), strict=True):
            if rest is not None and rest == symbols.maximum(symbols.subtract(whole, cut), 0):
                return whole
    return symbols.add(a, b)


def _split(site: Site) -> None:
    shape, sizes, count = site.shape(0), site.operand("split", 1), len(site.outputs)
    if shape is None:
        return
    axis = site.axis(site.attr("axis", 0))
    if site.version < 2 and site.has(1):
        sizes = None  # It takes them as an attribute or as an input of the data's type.
    if sizes == ():
        each = symbols.ceil_divide(shape[axis], count)
        last = symbols.subtract(shape[axis], symbols.multiply(each, count - 1))
        sizes = (each,) * (count - 1) + (last if site.version >= 18 else each,)
    elif sizes is None or len(sizes) != count:
        sizes = (None,) * count
    else:
        site.can_equal(shape[axis], symbols.total(sizes), 0)
    for position, size in enumerate(sizes):
        site.give([*shape[:axis], size, *shape[axis + 1 :]], position)


def _pad(site: Site) -> None:
    shape, pads = site.shape(0), site.operand("pads" if site.version > 1 else "paddings", 1)
    axes = site.ints(3) if site.has(3) else range(len(shape or ()))
    if shape is None:
        if pads and not site.has(3):
            site.give([None] * (len(pads) // 2))
        return
    if axes is None or pads is None or len(pads) != 2 * len(axes):
        site.give([None] * len(shape))
        return
    dims = list(shape)
    for axis, before, after in zip(axes, pads, pads[len(axes) :], strict=False):
        dims[site.axis(axis)] = symbols.total([shape[axis], before, after])
    site.give(dims)


def _top_k(site: Site) -> None:
    if shape := site.shape(0):
        dims = list(shape)
        dims[site.axis(site.attr("axis"))] = site.attr("k", None) or site.scalar(1)
        site.give(dims, 0)
        site.give(dims, 1)


def _compress(site: Site) -> None:
    shape, axis = site.shape(0), site.attr("axis")
    if axis is None:
        site.give([None])
    elif shape is not None:
        axis = site.axis(axis)
        site.give([*shape[:axis], None, *shape[axis + 1 :]])


def _center_crop_pad(site: Site) -> None:
    shape, sizes = site.shape(0), site.elements(1)
    if shape is None:
        return
    axes = [site.axis(axis) for axis in site.attr("axes") or range(len(shape))]
    wanted = dict(zip(axes, sizes or [None] * len(axes), strict=False))
    site.give([wanted.get(axis, dim) for axis, dim in enumerate(shape)])


RULES: dict[str, Rule] = {
    "Slice": _slice,
    "Concat": lambda site: join(site, site.present()),
    "Split": _split,
    "Pad": _pad,
    "TopK": _top_k,
    "Compress": _compress,
    "CenterCropPad": _center_crop_pad,
}
