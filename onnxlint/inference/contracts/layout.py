"""Contracts of the operators that rearrange, join, split, repeat or pad a tensor."""

from collections.abc import Callable, Iterable

from onnxlint.index.types import Dim
from onnxlint.inference import symbols
from onnxlint.inference.contracts.clauses import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    Axes,
    Before,
    Bounds,
    Choices,
    Contracts,
    Lengths,
    OneOf,
    Operands,
    Scalars,
    Since,
    Tolerated,
    When,
    no_gaps,
)
from onnxlint.inference.contracts.clauses.attributes import Count, kind_for
from onnxlint.inference.contracts.clauses.broadcasting import can_broadcast
from onnxlint.inference.contracts.clauses.named import (
    elements_of,
    is_given,
    label,
    length_of,
    rank,
)
from onnxlint.inference.contracts.clauses.numbers import check_axes
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, show
from onnxlint.phrases import counted


def per_axis(times: int = 1) -> Callable[[Site], Count | None]:
    """Counts the axes that the node names, or else those of its first input."""

    def count(site: Site) -> Count | None:
        each = f"{'one' if times == 1 else 'two'} for each"
        if is_given(site, "axes"):
            axes, source = length_of(site, "axes"), "of its axes"
        else:
            axes, source = rank(site), f"axis of {site.describe(0)}"
        return None if axes is None else (times * axes, f"{each} {source}")

    return count


def check_join(site: Site, positions: Iterable[int]) -> None:
    shapes = [(p, shape) for p in positions if (shape := site.shape(p)) is not None]
    if not shapes:
        return
    first, first_shape = shapes[0]
    joined = site.axis(site.attr("axis", 1), first)
    sizes: dict[int, tuple[Dim, int]] = {}
    for position, shape in shapes:
        if len(shape) != len(first_shape):
            message = f"needs one rank for {site.describe(first, position)}"
            raise Fault(Kind.OPERAND, message, "add the missing axes with Unsqueeze")
        for axis, dim in enumerate(shape):
            if axis == joined or dim is None or 0 in shape:  # Runtimes skip an empty input.
                continue
            other, source = sizes.setdefault(axis, (dim, position))
            if not site.can_equal(other, dim, source, position):
                raise Fault(
                    Kind.OPERAND,
                    f"joins along axis {joined}, but axis {axis} has {show(other)} in "
                    f"{site.describe(source)} and {show(dim)} in {site.describe(position)}",
                    "the inputs must agree on every other axis: pad or crop one, or correct axis",
                    disputed={other, dim},
                )
            if isinstance(dim, int):
                sizes[axis] = dim, position


def _expand(site: Site) -> None:
    shape, target = site.shape(0) or (), site.elements(1) or ()
    for back, (dim, goal) in enumerate(zip(shape[::-1], target[::-1], strict=False), start=1):
        if not can_broadcast(site, dim, goal, 0, 1):
            raise Fault(
                Kind.OPERAND,
                f"cannot expand {site.describe(0)} by {label(site, 'shape')}: axis {-back} has "
                f"{show(dim)}, and is asked to have {show(goal)}",
                "only an axis of size 1 can grow; Tile repeats a longer one",
            )


def _flatten_axis(site: Site) -> None:
    if site.attr("axis") != rank(site):
        check_axes(site, "axis")


def _outputs(site: Site) -> Count:
    return len(site.outputs), "one for each output"


def _split(site: Site) -> None:
    count, parts = len(site.outputs), site.attr("num_outputs")
    if parts not in (None, count):
        message = f"has num_outputs = {parts}, but {counted(count, 'output')}"
        raise Fault(Kind.ATTRIBUTE_VALUE, message, f"set num_outputs to {count}")
    shape = site.shape(0)
    axis = site.axis(site.attr("axis") or 0) if shape else 0
    if not shape or not isinstance(size := shape[axis], int):
        return
    whole = f"axis {axis} of {site.describe(0)} has size {size}"
    if is_given(site, "split"):
        total = symbols.total(elements_of(site, "split") or [None])
        if isinstance(total, int) and total != size:
            message = f"has parts that add up to {total} in {label(site, 'split')}, but {whole}"
            raise Fault(kind_for(site, "split"), message, "make the parts add up to that size")
    elif -(-size // count) * (count - 1) > size if parts else size % count:
        message = f"cannot make {count} even parts: {whole}"
        raise Fault(Kind.OPERAND, message, "give the size of each part in split")


def _split_to_sequence(site: Site) -> None:
    shape, total = site.shape(0), symbols.total(site.elements(1) or [None])
    if shape and rank(site, 1) == 1:
        axis = site.axis(site.attr("axis"))
        if not site.can_equal(shape[axis], total, 0, 1):
            raise Fault(
                Kind.OPERAND,
                f"has parts that add up to {show(total)} in {label(site, 'split')}, but axis "
                f"{axis} of {site.describe(0)} has size {show(shape[axis])}",
                "make the parts add up to that size",
            )


def _squeeze(site: Site) -> None:
    shape = site.shape(0) or ()
    for axis in check_axes(site, "axes"):
        if not site.can_equal(shape[axis], 1, 0):
            raise Fault(
                Kind.OPERAND,
                f"removes axis {axis} of {site.describe(0)}, which has size {show(shape[axis])}",
                "only an axis of size 1 can be removed",
            )


def _unsqueeze(site: Site) -> None:
    check_axes(site, "axes", extra=len(elements_of(site, "axes") or ()), distinct=True)


def _pad_sizes(site: Site) -> None:
    shape, pads = site.shape(0), elements_of(site, "pads")
    if not shape or not pads:
        return
    axes = check_axes(site, "axes") if site.has(3) else range(len(shape))
    if len(pads) != 2 * len(axes):
        return
    for axis, before, after in zip(axes, pads, pads[len(axes) :], strict=False):
        size, padded = shape[axis], symbols.total([shape[axis], before, after])
        if isinstance(size, int) and isinstance(padded, int) and padded < 0:
            raise Fault(
                Kind.OPERAND,
                f"cuts {size - padded} off axis {axis} of {site.describe(0)}, which has {size}",
                "correct the negative pads",
            )


_MODE = Choices(mode="DCR CRD")

CONTRACTS: Contracts = {
    "CenterCropPad": [
        Axes("axes", distinct=True),
        Operands(shape="count"),
        Lengths(shape=per_axis()),
        Tolerated(Bounds(shape=NON_NEGATIVE)),
    ],
    "Concat": [no_gaps, lambda site: check_join(site, site.present())],
    "ConcatFromSequence": [Bounds(new_axis=FLAG)],
    "DepthToSpace": [
        _MODE,
        Bounds(blocksize=POSITIVE),
        Operands(input="batch channels*blocksize*blocksize height width"),
    ],
    "Expand": [Bounds(shape=NON_NEGATIVE), _expand, Tolerated(Operands(shape="rank"))],
    "Flatten": [_flatten_axis],
    "Pad": [
        Choices(mode="constant reflect edge wrap"),
        Tolerated(Before(19, Choices(mode="constant reflect edge"))),
        Operands(pads="count", axes="axes"),
        Axes("axes", distinct=True),
        Lengths(pads=per_axis(2), paddings=per_axis(2)),
        Scalars("constant_value"),
        _pad_sizes,
    ],
    "Reshape": [Operands(shape="rank"), Tolerated(Bounds(allowzero=FLAG))],
    "SpaceToDepth": [
        _MODE,
        Bounds(blocksize=POSITIVE),
        Operands(input="batch channels rows*blocksize columns*blocksize"),
    ],
    "Split": [
        Axes("axis"),
        Since(18, OneOf("split", "num_outputs")),
        Operands(split="outputs"),
        When(lambda site: length_of(site, "split"), Lengths(split=_outputs)),
        Bounds(split=NON_NEGATIVE),
        _split,
    ],
    "SplitToSequence": [
        Axes("axis"),
        Tolerated(Operands(split="| parts")),
        Bounds(split=NON_NEGATIVE),
        When(lambda site: site.shape(1) == (), Bounds(split=POSITIVE)),
        _split_to_sequence,
    ],
    "Squeeze": [Operands(axes="count"), _squeeze],
    "Tile": [Operands(repeats="rank"), Lengths(repeats=per_axis()), Bounds(repeats=NON_NEGATIVE)],
    "Transpose": [
        Bounds(perm=NON_NEGATIVE),
        Lengths(perm=per_axis()),
        Axes("perm", distinct=True),
    ],
    "Unsqueeze": [Operands(axes="| count"), _unsqueeze],
}
