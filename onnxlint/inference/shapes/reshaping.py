"""Shapes of the operators that rearrange a tensor's axes."""

from collections import Counter
from collections.abc import Sequence

from onnxlint import limits
from onnxlint.index.types import Dim, Shape, format_shape
from onnxlint.inference import solving, symbols
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.shapes.forms import Rule
from onnxlint.inference.site import Site, show
from onnxlint.opsets.categories import REDUCTIONS
from onnxlint.phrases import quoted


def _reshape(site: Site) -> None:
    shape, target = site.shape(0), site.operand("shape", 1)
    if target is None or len(target) > limits.RANK or (site.version < 5 and not target):
        return
    dims = [_target_dim(site, axis, dim) for axis, dim in enumerate(target)]
    if dims.count(-1) > 1 or any(isinstance(dim, int) and dim < -1 for dim in dims):
        raise Fault(
            Kind.OPERAND,
            f"has the target shape {_target(site, target)}",
            "one size may be -1, and no other may be negative",
        )
    if shape is not None:
        # A copied axis is on both sides, so it cancels even if its size is unknown.
        copied = {
            axis for axis, dim in enumerate(target) if dim == 0 and not site.attr("allowzero")
        }
        have, want = _without_shared(
            [dim for axis, dim in enumerate(shape) if axis not in copied],
            [dim for axis, dim in enumerate(dims) if axis not in copied and dim != -1],
        )
        if -1 in dims:
            if isinstance(have, int) and isinstance(want, int) and want and have % want:
                raise _count_fault(site, target, f"a multiple of {_count(dims)}", shape)
            dims[dims.index(-1)] = symbols.floor_divide(have, want)
        elif 0 not in shape and not _counts_can_match(site, have, want):
            raise _count_fault(site, target, _count(dims), shape)
    site.give([None if dim == -1 else dim for dim in dims])


def _counts_can_match(site: Site, have: Dim, want: Dim) -> bool:
    if have is not None and want is not None:
        have, want = symbols.cancel(have, want)  # `3*n` elements never fill `2*n` places.
    return site.can_equal(have, want, 0, 1)


def _target_dim(site: Site, axis: int, dim: Dim) -> Dim:
    if dim == 0 and not site.attr("allowzero"):
        shape = site.shape(0)
        return shape[axis] if shape and axis < len(shape) else None
    # An expression that may turn out as -1 says nothing of the size.
    return dim if not isinstance(dim, str) or solving.is_length(dim) else None


def _without_shared(have: Sequence[Dim], want: Sequence[Dim]) -> tuple[Dim, Dim]:
    """The products of two lists of sizes, without the symbols that are in both."""
    shared = Counter[Dim](dim for dim in have if isinstance(dim, str)) & Counter(want)
    return (
        symbols.product((Counter(have) - shared).elements()),
        symbols.product((Counter(want) - shared).elements()),
    )


def _count(dims: Sequence[Dim]) -> str:
    return show(symbols.product(dim for dim in dims if dim != -1))


def _target(site: Site, target: Shape) -> str:
    shape = format_shape(tuple(None if symbols.is_private(dim) else dim for dim in target))
    value = site.node.input(1)
    return f"{quoted(value.name)} = {shape}" if value else shape


def _count_fault(site: Site, target: Shape, wanted: str, shape: Shape) -> Fault:
    return Fault(
        Kind.OPERAND,
        f"gets {_count(shape)} elements from {site.describe(0)}, but its target shape "
        f"{_target(site, target)} holds {wanted}",
        "correct the target shape; if the input size was changed, export again at that size",
    )


def _flatten(site: Site) -> None:
    shape, axis = site.shape(0), site.attr("axis")
    if shape is None:
        site.give([None, None])
    else:
        site.give([symbols.product(shape[:axis]), symbols.product(shape[axis:])])


def _change_rank_by_axes(sign: int) -> Rule:
    """Axes that come at run time still tell the rank, by their number."""

    def rule(site: Site) -> None:
        shape, axes = site.shape(0), site.operand("axes", 1)
        if shape is not None and axes and 0 <= len(shape) + sign * len(axes) <= limits.RANK:
            site.give([None] * (len(shape) + sign * len(axes)))

    return rule


def _squeeze(site: Site) -> None:
    shape = site.shape(0)
    if shape is None or site.has(1) or site.attr("axes", None) is not None:
        _change_rank_by_axes(-1)(site)
        return
    for axis, dim in enumerate(shape):
        if symbols.names_in(dim) == {dim}:
            site.remark_on_sizes(
                Kind.SQUEEZED_SIZE,
                f"has no axes, so it also removes axis {axis} of {site.describe(0)} "
                f"whenever {dim} is 1",
                "name the axes to remove, as in `x.squeeze(-1)`",
                dim,
            )
            return


def _reduce(site: Site) -> None:
    shape = site.shape(0)
    if shape is None or not site.has(1) or site.ints(1):
        return
    if site.elements(1) == ():
        if not site.attr("noop_with_empty_axes"):
            shape = (1,) * len(shape) if site.attr("keepdims") else ()
        site.give(shape)
        return
    if site.attr("keepdims"):
        site.give([1 if dim == 1 else None for dim in shape])
    else:
        _change_rank_by_axes(-1)(site)


def _transpose(site: Site) -> None:
    if site.shape(0) is None and (perm := site.attr("perm")):
        site.give([None] * len(perm))


def _depth_to_space(site: Site) -> None:
    shape, block = site.shape(0), site.attr("blocksize")
    if shape and len(shape) == 4:
        spatial = [symbols.multiply(dim, block) for dim in shape[2:]]
        site.give([shape[0], symbols.floor_divide(shape[1], block * block), *spatial])


def _space_to_depth(site: Site) -> None:
    shape, block = site.shape(0), site.attr("blocksize")
    if shape and len(shape) == 4:
        spatial = [symbols.floor_divide(dim, block) for dim in shape[2:]]
        site.give([shape[0], symbols.multiply(shape[1], block * block), *spatial])


RULES: dict[str, Rule] = {
    "Reshape": _reshape,
    "Flatten": _flatten,
    "Transpose": _transpose,
    "Squeeze": _squeeze,
    "Unsqueeze": _change_rank_by_axes(+1),
    "DepthToSpace": _depth_to_space,
    "SpaceToDepth": _space_to_depth,
    **dict.fromkeys(REDUCTIONS, _reduce),
}
