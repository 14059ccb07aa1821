"""The declared inputs as conditions, for the solver."""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from onnxlint import limits
from onnxlint.errors import Error, UndecidedError
from onnxlint.index.model import Model
from onnxlint.inference import inputs
from onnxlint.limits import LARGEST
from onnxlint.phrases import listed, quoted
from onnxlint.ranges import Declared
from onnxlint.symbolic.formula import Form, Variable, variables_in
from onnxlint.symbolic.rewriting import Box, Rewriter
from onnxlint.symbolic.search import Point, Search
from onnxlint.symbolic.size import Dim, Size, connected, high, low, variable


class Region(NamedTuple):
    """The inputs that lie in these ranges and meet these conditions."""

    ranges: Mapping[Variable, Sequence[range]]
    assumed: Sequence[Dim] = ()

    @classmethod
    def of(cls, model: Model, declared: Declared) -> "Region":
        return cls(inputs.ranges_of(model, declared), inputs.assumptions(model, declared))

    @property
    def box(self) -> Box:
        return {
            source: (min(span[0] for span in ranges), max(span[-1] for span in ranges))
            for source, ranges in self.ranges.items()
        }

    def conditions(self, sources: Collection[Variable]) -> list[Dim]:
        """Those on these variables, and on the ones that assumptions tie to them."""
        tied, count = set(sources), 0
        while count != (count := len(tied)):
            tied |= variables_in(*(each for each in self.assumed if variables_in(each) & tied))
        within = (among(source, ranges) for source, ranges in self.ranges.items() if source in tied)
        return [*within, *(each for each in self.assumed if variables_in(each) <= tied)]

    def admits(self, *more: Dim) -> bool:
        """Whether any of its inputs meets these too, or may."""
        sources = variables_in(*self.assumed, *more)
        used = {source: ends for source, ends in self.box.items() if source in sources}
        with suppress(UndecidedError):
            conditions = [*self.conditions(sources), *more]
            return Search(limits.SOLVING_STEPS).satisfy(conditions, used) is not None
        return True

    def example(self, conditions: Sequence[Dim], box: Box) -> Point | None:
        """The smallest in `box` that meets those conditions that are about it, if any is found."""
        given = [c for c in (*conditions, *self.conditions(box)) if variables_in(c) <= box.keys()]
        with suppress(UndecidedError):
            return Search(limits.SOLVING_STEPS).smallest(given, box)
        return None

    def ends_of(self, size: Dim) -> tuple[int, int]:
        """The least and the most that a formula over its variables comes to."""
        bounded = Rewriter(self.box)(size)
        least, most = int(max(low(bounded), 0)), int(min(high(bounded), LARGEST - 1))
        return self._least(size, least, most), -self._least(-size, -most, -least)

    def _least(self, size: Dim, least: int, most: int) -> int:
        values = range(least, most)
        return least + bisect_left(values, True, key=lambda n: self.admits(Size.at_most(size, n)))


def among(source: Variable, ranges: Sequence[range]) -> Dim:
    size = variable(source)
    return connected(
        Form.ANY,
        (
            Size.at_most(r[0], size)
            & Size.at_most(size, r[-1])
            & Size.equal((size - r[0]) % r.step, 0)
            for r in ranges
        ),
    )


def narrowed(model: Model, declared: Declared, box: Box) -> Declared:
    """Each size in an assumption is declared, from the least to the most that they allow.

    `box` has the values of those that were not. Raises `Error` if no input meets the assumptions.
    """
    sources = sorted(variables_in(*inputs.assumptions(model, declared)))
    dims = {str(source): (range(box[source][0], LARGEST),) for source in sources} | {
        **declared.dims
    }
    region = Region.of(model, declared._replace(dims=dims))
    if not region.admits():
        raise Error(f"no declared input meets {listed(map(quoted, declared.assumed))}")
    for source in sources:
        least, most = region.ends_of(variable(source))
        cut = (
            span[
                max(-((span[0] - least) // span.step), 0) : max(
                    (most - span[0]) // span.step + 1, 0
                )
            ]
            for span in dims[str(source)]
        )
        dims[str(source)] = tuple(filter(None, cut))
    return declared._replace(dims=dims)
