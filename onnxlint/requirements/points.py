"""The declared inputs one by one, each as a value for every declared size."""

import math
from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from itertools import groupby, product
from random import Random

Point = dict[str, int]
_NEIGHBOURS = 3  # Values at each end of a range. Strides treat each of them differently.


class Points:
    def __init__(self, dims: Mapping[str, Sequence[range]]) -> None:
        self._dims = dims
        self.count = math.prod(sum(map(len, ranges)) for ranges in dims.values())  # At most.

    def __iter__(self) -> Iterator[Point]:
        """All of them, from the smallest on."""
        values = ([n for n, _ in groupby(merge(*ranges))] for ranges in self._dims.values())
        return map(self._named, product(*values))

    def telling(self, most: int) -> list[Point]:
        """Those that are likeliest to fail: the ends, their neighbours, and some from between."""
        ends = [_ends(ranges) for ranges in self._dims.values()]
        corners = [tuple(values[end] for values in ends) for end in (0, -1)]
        varied = [
            (*corner[:axis], value, *corner[axis + 1 :])
            for corner in corners
            for axis, values in enumerate(ends)
            for value in values
        ]
        choose = Random(0).choice
        between = [tuple(choose(choose(rs)) for rs in self._dims.values()) for _ in range(most)]
        chosen = [*dict.fromkeys([*corners, *varied, *between])][:most]
        return list(map(self._named, sorted(chosen)))

    def _named(self, values: Sequence[int]) -> Point:
        return dict(zip(self._dims, values, strict=True))


def _ends(ranges: Sequence[range]) -> list[int]:
    return sorted({n for span in ranges for n in (*span[:_NEIGHBOURS], *span[-_NEIGHBOURS:])})
