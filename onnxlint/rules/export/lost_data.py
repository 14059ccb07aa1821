"""Nodes that run at the largest declared sizes, and there drop a part of their input."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from onnxlint import (
    COMPARISON,
    ELEMENTWISE_BINARY,
    SHAPE_PRESERVING_UNARY,
    Context,
    Flow,
    Model,
    Node,
    Value,
    rule,
)
from onnxlint.phrases import counted, listed, quoted

_LARGEST_ORDINARY_WINDOW = 3  # A pool that halves a map is meant to drop an odd row.
_MOST_STORED_INDICES = 2**20
_ELEMENTWISE = {*COMPARISON, *ELEMENTWISE_BINARY, *SHAPE_PRESERVING_UNARY, "Where"}


@rule("pool-misses-input", on=Node, ops=["AveragePool", "MaxPool", "LpPool"], family="export")
def pool_misses_input(node: Node, ctx: Context) -> None:
    """A pool has a single window, which does not cover its input at the largest declared sizes.

    Tracing turns `avg_pool2d(x, x.shape[2:])` into a window of the example's size. On a larger
    picture the model still runs, and ignores the right and the bottom. Use `adaptive_avg_pool2d(x,
    1)`, which is exported as GlobalAveragePool.

    It needs `--dim`. Windows of up to 3 are ordinary downsampling, and are not reported.
    """
    kernel = node.attr("kernel_shape") or ()
    if not ctx.model.declared.dims or max(kernel, default=0) <= _LARGEST_ORDINARY_WINDOW:
        return
    if not (sized := _at_largest(node, ctx)):
        return
    sizes, windows = _shape(sized.input(0))[2:], _shape(sized.output(0))[2:]
    dilations, pads = node.attr("dilations") or [1] * len(kernel), node.attr("pads")
    for axis, (size, count, width) in enumerate(zip(sizes, windows, kernel, strict=False)):
        covered = (width - 1) * dilations[axis] + 1 - (pads[axis] if pads else 0)
        if count == 1 and width > _LARGEST_ORDINARY_WINDOW and size and covered < size:
            ctx.report(
                node,
                f"{node.op_type} has one window on axis {axis + 2}, which covers {covered} of "
                f"{size} places{_when(ctx.model)}; the rest is ignored",
                hint=f"to pool the whole map at any size, use Global{node.op_type}",
            )
            return


@rule(
    "scatter-overwrites", on=Node, ops=["Scatter", "ScatterElements", "ScatterND"], family="export"
)
def scatter_overwrites(node: Node, ctx: Context) -> None:
    """The indices of a scatter must repeat, and it has no reduction, so some updates are lost.

    They are stored with repeats or, at the largest declared sizes, there are more of them than
    places. Which update wins is undefined. Exporters have written `index_add` and `scatter_add`
    like this; from opset 16 the node takes `reduction = "add"`.

    Updates that are equal wherever the indices are, as in a mask of ones, lose nothing. Nor is a
    result reported that is only sliced, since a spare row may take what is to be dropped.
    """
    if node.attr("reduction", "none") != "none" or not (sized := _at_largest(node, ctx)):
        return
    indices, updates, result = sized.input(1), sized.input(2), sized.output(0)
    if not (indices and updates and result and (repeat := _repeat(sized, indices, ctx.model))):
        return
    is_cut = not result.is_output and all(use.operator == "Slice" for use in result.uses)
    if not is_cut and not Flow(partial(_follows_index, indices), follows=_elementwise)[updates]:
        ctx.report(
            node,
            f"{node.op_type} has no reduction, but {quoted(indices.name)} {repeat}, so some of "
            f"{quoted(updates.name)} is overwritten",
            hint='to sum the updates, set reduction = "add", which needs opset 16',
            group="repeats",
        )


def _repeat(scatter: Node, indices: Value, model: Model) -> str | None:
    """Why an index occurs twice, if one must."""
    data, shape, axis = _shape(scatter.input(0)), _shape(indices), scatter.attr("axis", 0)
    if not (data and shape):
        return None
    has_coordinates = scatter.op_type == "ScatterND"
    if has_coordinates:
        count, sizes = math.prod(shape[:-1]), data[: shape[-1]]
    else:
        count, sizes = shape[axis], [data[axis]]
    if not (count > 1 and sizes):
        return None
    stored = indices.constant
    if stored and not stored.fault and stored.size <= _MOST_STORED_INDICES and all(sizes):
        places = stored.numpy() % sizes
        if has_coordinates:
            places, axis = np.ravel_multi_index(tuple(places.reshape(count, -1).T), sizes), 0
        is_repeated = (np.diff(np.sort(places, axis), axis=axis) == 0).any()
        return "holds an index twice" if is_repeated else None
    choices = Flow(partial(_choices, model), follows=_shown)[indices]
    room = math.prod(min(size or math.inf, choices) for size in sizes)
    if count > room:
        return f"has {count:,} indices for {counted(int(room), 'place')}{_when(model)}"
    return None


def _choices(model: Model, value: Value, sources: Mapping[Value, float]) -> float:
    """How many different numbers it holds at most."""
    is_fed = value.is_input and value.graph.kind == "main"
    if is_fed and (declared := model.declared.values.get(value.name)):
        return sum(map(len, declared))
    return max(sources.values(), default=math.inf)


def _follows_index(indices: Value, value: Value, sources: Mapping[Value, bool]) -> bool:
    """Whether its elements are equal wherever the indices are."""
    node = value.producer
    if value is indices or set(_shape(value, unknown=[0])) <= {1}:
        return True
    if value.constant and not value.constant.fault:
        return value.constant.statistics.minimum == value.constant.statistics.maximum
    if node and node.op_type.startswith("Gather"):
        return node.input(1) is indices
    if node and node.operator == "ConstantOfShape":
        return True
    return bool(sources) and all(sources.values())


def _shown(node: Node) -> Sequence[Value | None]:
    is_shown = node.positions("shown") or node.positions("cast") or node.operator == "Expand"
    return node.inputs[:1] if is_shown else ()


def _elementwise(node: Node) -> Sequence[Value | None]:
    return _shown(node) or (node.inputs if node.operator in _ELEMENTWISE else ())


def _at_largest(node: Node, ctx: Context) -> Node | None:
    """The same node with each declared size at its largest, if it then runs."""
    model = ctx.model
    if not node.may_run:
        return None
    if not _largest(model):
        return node
    sized = ctx.cached(_sized_nodes)
    if not sized:
        twin = ctx.load(model.proto, dims=model.declared.bound | _largest(model))
        sized.update((each.location, each) for each in twin.nodes() if each.may_run)
    return sized.get(node.location)


def _sized_nodes(model: Model) -> dict[str, Node]:
    return {}


def _largest(model: Model) -> dict[str, int]:
    """Of the sizes that have a range. An assumption may forbid reaching them all at once."""
    declared = model.declared
    free = [name for name in declared.dims if name not in declared.bound and not declared.assumed]
    return {name: max(span[-1] for span in declared.dims[name]) for name in free}


def _when(model: Model) -> str:
    sizes = model.declared.bound | _largest(model)
    return f" when {listed(f'{name} is {size}' for name, size in sizes.items())}" if sizes else ""


def _shape(value: Value | None, unknown: Sequence[int] = ()) -> Sequence[int]:
    """With 0 for each size that is no number."""
    shape = value.type.shape if value and value.type else None
    return unknown if shape is None else [size if isinstance(size, int) else 0 for size in shape]
