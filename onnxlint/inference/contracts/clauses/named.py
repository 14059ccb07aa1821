"""Reading a node's operands by their names in the specification."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Dim, format_shape
from onnxlint.inference import symbols
from onnxlint.inference.site import Site
from onnxlint.phrases import quoted, shortened


def position_of(site: Site, name: str) -> int | None:
    """Where the node has this input, if it does."""
    assert site.node.schema
    for position, parameter in enumerate(site.node.schema.inputs):
        if parameter.name == name:
            return position if site.has(position) else None
    return None


def is_given(site: Site, name: str) -> bool:
    """Whether the node has this input or sets this attribute, to something other than `[]`."""
    return site.attr(name, ()) != () or position_of(site, name) is not None


def length_of(site: Site, name: str) -> int | None:
    """The length of a list, be it an attribute or an input of rank 1."""
    if (position := position_of(site, name)) is not None:
        shape = site.shape(position) or ()
        return shape[0] if len(shape) == 1 and isinstance(shape[0], int) else None
    value = site.attr(name, None)
    if isinstance(value, Tensor):
        return value.size
    return len(value) if isinstance(value, tuple) else None


def elements_of(site: Site, name: str) -> Sequence[Any] | None:
    """The elements of an attribute or a small input, each of which may be unknown."""
    if (position := position_of(site, name)) is not None:
        return site.elements(position)
    value = site.attr(name)
    return value if value is None or isinstance(value, tuple) else (value,)


def number_of(site: Site, name: str) -> int | None:
    """The one whole number in an attribute or input, if it is known."""
    match elements_of(site, name):
        case [int(number)]:
            return number
    return None


def known_numbers(site: Site, name: str) -> Iterator[NDArray[Any]]:
    """What is known of the elements of an attribute or an input of any size, in flat pieces."""
    position = position_of(site, name)
    if position is not None and site.contents(position) is None:
        if tensor := site.stored(position):
            yield from (chunk for chunk in tensor.chunks() if chunk.size)
        elif ends := site.range_ends(position):
            yield np.array(ends)
    elif numbers := [e for e in elements_of(site, name) or () if isinstance(e, int | float)]:
        yield np.array(numbers)


def label(site: Site, name: str) -> str:
    """Such as `strides = [2,2]`, or `K ("count" int64[1])`."""
    if (position := position_of(site, name)) is not None:
        return f"{name} ({site.describe(position)})"
    value = site.attr(name)
    return name if isinstance(value, Tensor) else f"{name} = {written(value)}"


def written(value: object) -> str:
    if isinstance(value, tuple | list):
        return shortened(f"[{','.join(map(written, value[:40]))}]", 60)
    if isinstance(value, str):
        return quoted(value)
    return f"{value:g}" if isinstance(value, float) else str(value)


def dim_of(site: Site, position: int, axis: int) -> Dim:
    shape = site.shape(position) or ()
    return shape[axis] if -len(shape) <= axis < len(shape) else None


def shown(shape: Sequence[Dim]) -> str:
    """A shape as users see it: without the private names of unnamed sizes."""
    return format_shape(tuple(None if symbols.is_private(dim) else dim for dim in shape))


def rank(site: Site, position: int = 0) -> int | None:
    shape = site.shape(position)
    return None if shape is None else len(shape)
