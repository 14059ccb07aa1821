"""Following the elements of small tensors, symbolic sizes included, through the graph.

Each fold runs after the node has passed its checks, and only if its result is small. It gets
arrays of objects, with `None` for an unknown element.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onnxlint.inference import element_math, symbols
from onnxlint.inference.contents import Contents, Element, small_shape
from onnxlint.inference.shapes.slicing import python_slices
from onnxlint.inference.site import Site

Array = NDArray[Any]
Fold = Callable[[Site, tuple[int, ...]], Any]  # From the result's shape to its elements, or None.

# These need the shapes of their inputs, or nothing, and not their contents.
FROM_SHAPES = frozenset({"Shape", "Size", "ConstantOfShape"})


def fold(site: Site) -> list[Contents | None]:
    """The contents of each output, where any element is known."""
    node = site.node
    results: list[Contents | None] = [None] * len(site.outputs)
    if node.domain or node.op_type not in FOLDS:
        return results
    if node.op_type not in FROM_SHAPES and all(site.contents(p) is None for p in site.present()):
        return results
    shapes = [small_shape(type_) for type_ in site.outputs]
    if (shape := shapes[0]) is None or None in shapes:
        return results
    try:
        folded = FOLDS[node.op_type](site, shape)
    except (ValueError, IndexError):  # NumPy refuses operands that ONNX's inference let pass.
        return results
    if folded is None:
        return results
    for position, part in enumerate(folded if node.op_type == "Split" else [folded]):
        type_ = site.outputs[position]
        assert type_ and type_.dtype
        elements = [element_math.fit(e, type_.dtype) for e in np.array(part, object).flat]
        if len(elements) == math.prod(shapes[position] or ()) and set(elements) != {None}:
            results[position] = tuple(elements)
    return results


def _on_arrays(function: Callable[..., Any], count: int | None = None) -> Fold:
    """A fold that needs its first `count` inputs, or all of them, to be small."""

    def run(site: Site, shape: tuple[int, ...]) -> Any:
        arrays = [site.array(position) for position in range(count or len(site.node.inputs))]
        return None if any(a is None for a in arrays) else function(site, shape, *arrays)

    return run


def _elementwise(function: Callable[..., Element]) -> Fold:
    def run(site: Site, shape: tuple[int, ...], *arrays: Array) -> Any:
        if site.attr("broadcast", 0):  # Before opset 7, by rules of its own.
            return None
        columns = [np.broadcast_to(array, shape).flat for array in arrays]
        return list(map(function, *columns))

    return _on_arrays(run)


def _variadic(function: Callable[[Element, Element], Element]) -> Fold:
    return _elementwise(lambda *elements: reduce(function, elements))


def _reduction(function: Callable[[Element, Element], Element]) -> Fold:
    def run(site: Site, shape: tuple[int, ...], data: Array) -> Any:
        whole = math.prod(shape) == 1 and data.size
        return reduce(function, data.flat) if whole else None

    return _on_arrays(run, 1)


def _shape(site: Site, shape: tuple[int, ...]) -> Any:
    dims = site.shape(0)
    if dims is None:
        return None
    return [symbols.as_size(dim) for dim in dims[site.attr("start", 0) : site.attr("end", None)]]


def _size(site: Site, shape: tuple[int, ...]) -> Any:
    dims = site.shape(0)
    return None if dims is None else symbols.as_size(symbols.product(dims))


def _constant_of_shape(site: Site, shape: tuple[int, ...]) -> Any:
    value = site.attr("value", None)
    if value is None:
        return np.full(shape, 0.0)
    return None if value.fault or value.size != 1 else np.full(shape, value.numpy().item())


def _gather(site: Site, shape: tuple[int, ...], data: Array) -> Any:
    indices, axis = site.ints(1), site.attr("axis")
    if indices is None or any(not -data.shape[axis] <= i < data.shape[axis] for i in indices):
        return None
    return np.take(data, np.array(indices, np.intp), axis)


def _slice(site: Site, shape: tuple[int, ...], data: Array) -> Any:
    slices = python_slices(site)
    return None if slices is None else data[slices]


def _split(site: Site, shape: tuple[int, ...], data: Array) -> Any:
    axis = site.attr("axis", 0)
    sizes = [(small_shape(type_) or ())[axis] for type_ in site.outputs]
    return np.split(data, np.cumsum(sizes)[:-1], axis)


def _tile(site: Site, shape: tuple[int, ...], data: Array) -> Any:
    repeats = site.ints(1)
    return None if repeats is None or site.version < 6 else np.tile(data, repeats)


def _range(site: Site, shape: tuple[int, ...]) -> Any:
    start, delta = site.scalar(0), site.scalar(2)
    return [element_math.add(start, element_math.multiply(i, delta)) for i in range(shape[0])]


def _divide(site: Site, shape: tuple[int, ...]) -> Any:
    whole = "int" in (site.dtype(0) or "")
    return _elementwise(element_math.truncate_divide if whole else element_math.divide)(site, shape)


def _modulo(site: Site, shape: tuple[int, ...]) -> Any:
    return _elementwise(element_math.fmod if site.attr("fmod") else element_math.modulo)(
        site, shape
    )


_SAME_ELEMENTS = _on_arrays(lambda site, shape, data: data, 1)

FOLDS: dict[str, Fold] = {
    "Shape": _shape,
    "Size": _size,
    "ConstantOfShape": _constant_of_shape,
    "Range": _range,
    **dict.fromkeys(("Identity", "Cast", "CastLike"), _SAME_ELEMENTS),
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze"), _SAME_ELEMENTS),
    "Transpose": _on_arrays(lambda site, _, data: data.transpose(site.attr("perm") or None)),
    "Expand": _on_arrays(lambda site, shape, data: np.broadcast_to(data, shape), 1),
    "Concat": _on_arrays(lambda site, _, *parts: np.concatenate(parts, site.attr("axis", 1))),
    "Gather": _on_arrays(_gather, 1),
    "Slice": _on_arrays(_slice, 1),
    "Split": _on_arrays(_split, 1),
    "Tile": _on_arrays(_tile, 1),
    "Add": _elementwise(element_math.add),
    "Sub": _elementwise(element_math.subtract),
    "Mul": _elementwise(element_math.multiply),
    "Div": _divide,
    "Mod": _modulo,
    "Pow": _elementwise(element_math.power),
    "Neg": _elementwise(lambda a: element_math.multiply(a, -1)),
    "Abs": _elementwise(element_math.absolute),
    "Sqrt": _elementwise(element_math.on_numbers(math.sqrt)),
    "Reciprocal": _elementwise(lambda a: element_math.divide(1.0, a)),
    "Floor": _elementwise(element_math.rounding(math.floor)),
    "Ceil": _elementwise(element_math.rounding(math.ceil)),
    "Round": _elementwise(element_math.rounding(round)),
    "Relu": _elementwise(lambda a: element_math.maximum(a, 0)),
    "Sum": _variadic(element_math.add),
    "Min": _variadic(element_math.minimum),
    "Max": _variadic(element_math.maximum),
    "ReduceSum": _reduction(element_math.add),
    "ReduceProd": _reduction(element_math.multiply),
    "ReduceMin": _reduction(element_math.minimum),
    "ReduceMax": _reduction(element_math.maximum),
    "Equal": _elementwise(element_math.equal),
    "Less": _elementwise(element_math.less),
    "Greater": _elementwise(lambda a, b: element_math.less(b, a)),
    "LessOrEqual": _elementwise(element_math.at_most),
    "GreaterOrEqual": _elementwise(lambda a, b: element_math.at_most(b, a)),
    "Not": _elementwise(element_math.on_numbers(operator.not_)),
    "And": _elementwise(lambda a, b: False if False in (a, b) else a and b),
    "Or": _elementwise(lambda a, b: True if True in (a, b) else None if a is None else b),
    "Xor": _elementwise(element_math.on_numbers(operator.ne)),
    "Where": _elementwise(element_math.where),
}
