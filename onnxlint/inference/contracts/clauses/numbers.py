"""Clauses on the numbers in attributes and constant inputs: ranges, axes and indices."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

from onnxlint.index.types import Dim
from onnxlint.inference.contracts.clauses.attributes import kind_for
from onnxlint.inference.contracts.clauses.named import (
    elements_of,
    known_numbers,
    label,
    position_of,
    written,
)
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site


class Span(NamedTuple):
    """The numbers from `low` to `high`, both included."""

    low: float
    high: float = math.inf
    words: str = ""

    def __str__(self) -> str:
        bounded = self.high < math.inf
        usual = f"from {self.low} to {self.high}" if bounded else f"at least {self.low}"
        return self.words or usual


POSITIVE = Span(math.ulp(0), words="positive")
NON_NEGATIVE = Span(0)
FLAG = Span(0, 1, "0 or 1")


def first_outside(site: Site, name: str, span: Span, ignored: int | None = None) -> Any:
    """The first known element of an attribute or input that is not in `span`, or `None`."""
    for numbers in known_numbers(site, name):
        if numbers.dtype.kind not in "iu":
            numbers = numbers.astype(float)  # Or the bounds would be rounded to a narrow type.
        outside = numbers[(numbers < span.low) | (numbers > span.high)]
        if ignored is not None:
            outside = outside[outside != ignored]
        if outside.size:
            return outside[0].item()
    return None


class Bounds:
    """The range of each element of an attribute or constant input: `Bounds(group=POSITIVE)`."""

    def __init__(self, **spans: Span) -> None:
        self.names = spans

    def __call__(self, site: Site) -> None:
        for name, span in self.names.items():
            if (number := first_outside(site, name, span)) is not None:
                single = isinstance(site.attr(name), int | float)
                where = "" if single else f"{written(number)} in "
                raise Fault(
                    kind_for(site, name),
                    f"has {where}{label(site, name)}, which must be {span}",
                    f"correct {name}",
                )


class Axes:
    """An attribute or input that names axes of the first input, with `extra` new ones."""

    def __init__(self, name: str, extra: int = 0, distinct: bool = False) -> None:
        self.names = (name,)
        self.extra = extra
        self.distinct = distinct

    def __call__(self, site: Site) -> None:
        check_axes(site, self.names[0], self.extra, self.distinct)


def check_axes(site: Site, name: str, extra: int = 0, distinct: bool = False) -> list[int]:
    """The known ones, counted from the front."""
    if site.shape(0) is None:
        return []
    axes = [site.axis(a, 0, extra) for a in elements_of(site, name) or () if isinstance(a, int)]
    if distinct and len(set(axes)) < len(axes):
        twice = next(a for a, b in pairwise(sorted(axes)) if a == b)
        message = f"names axis {twice} twice in {label(site, name)}"
        raise Fault(Kind.INDEX, message, "name each axis once")
    return axes


def check_indices(
    site: Site,
    name: str,
    axis: int,
    of: int = 0,
    from_end: bool = True,
    ignored: int | None = None,
) -> None:
    """Holds constant indices to one axis of the input at `of`. Negative ones count `from_end`."""
    shape = site.shape(of)
    size: Dim = shape[axis] if shape else None
    if isinstance(size, int) and position_of(site, name) is not None:
        span = Span(-size if from_end else 0, size - 1)
        if (index := first_outside(site, name, span, ignored)) is not None:
            raise index_fault(site, name, index, axis, of, span)


def index_fault(site: Site, name: str, index: int, axis: int, of: int, span: Span) -> Fault:
    return Fault(
        Kind.INDEX,
        f"has {index} in {label(site, name)}, but axis {axis} of {site.describe(of)} has size "
        f"{span.high + 1}",
        f"use indices {span}" if span.high >= 0 else "an empty axis has nothing to index",
        disputed=[None],  # No size is in doubt.
    )
