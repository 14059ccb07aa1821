"""The values that one variable may take, as a few ranges that each have one pattern."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from onnxlint.phrases import listed
from onnxlint.symbolic.periods import Stretch

_LONGEST_WALK = 4096  # Values of a stretch that are compared one by one with the next pattern.


class Piece(NamedTuple):
    """From `least` to `most`, the values with one of `remainders` when divided by `period`."""

    least: int | None
    most: int | None
    period: int
    remainders: frozenset[int]

    def as_python(self, name: str) -> str:
        if self.least is not None and self.least == self.most:
            return f"{name} == {self.least}"
        low = "" if self.least is None else f"{self.least} <= "
        high = "" if self.most is None else f" <= {self.most}"
        bounds = f"{low}{name}{high}" if high or not low else f"{name} >= {self.least}"
        return " and ".join(
            filter(None, [bounds if low or high else "", self._pattern_as_python(name)])
        )

    def in_words(self) -> str:
        if self.least is not None and self.least == self.most:
            return str(self.least)
        if self.least is not None and self.least + 1 == self.most:
            return f"{self.least} or {self.most}"
        bounds = ""
        if self.least is not None:
            bounds = (
                f"at least {self.least}"
                if self.most is None
                else f"from {self.least} to {self.most}"
            )
        elif self.most is not None:
            bounds = f"at most {self.most}"
        return " and ".join(filter(None, [bounds, self._pattern_in_words()]))

    def _runs(self) -> list[range]:
        """Of the remainders. One that wraps around starts below 0."""
        grouped = groupby(enumerate(sorted(self.remainders)), lambda pair: pair[1] - pair[0])
        runs = [range(run[0][1], run[-1][1] + 1) for run in (list(run) for _, run in grouped)]
        if runs and runs[-1].stop == self.period and (len(runs) == 1 or runs[0].start == 0):
            last = runs.pop()
            runs[:1] = [range(last.start - self.period, runs[0].stop if runs else 0)]
        return runs

    def _pattern_as_python(self, name: str) -> str:
        if self.period == 1:
            return ""
        if len(self.remainders) <= 4:
            first, *more = sorted(self.remainders)
            return f"{name} % {self.period} {f'in {(first, *more)}' if more else f'== {first}'}"
        shifted = (
            (f"({name} {'+-'[r.start > 0]} {abs(r.start)})" if r.start else name, r)
            for r in self._runs()
        )
        tests = [f"{each} % {self.period} <= {len(run) - 1}" for each, run in shifted]
        return f"({' or '.join(tests)})" if tests[1:] else tests[0]

    def _pattern_in_words(self) -> str:
        if self.period == 1:
            return ""
        runs, multiple = self._runs(), f"a multiple of {self.period}"
        if len(runs) == 1 and 0 in (run := runs[0]):
            spare = ((-run[0], "less"), (run[-1], "more"))
            ways = [f"{'up to ' * (count > 1)}{count} {word}" for count, word in spare if count]
            return f"{multiple}, or {' or '.join(ways)}" if ways else multiple
        spans = (f"{run[0]} to {run[-1]}" if run[1:] else run[0] for run in runs)
        return f"{listed(spans, 'or')} modulo {self.period}"


def in_words(pieces: Sequence[Piece]) -> str:
    """A pattern that goes on for good comes first: the rest are sizes too small to matter."""
    words = [piece.in_words() for piece in pieces]
    if pieces[1:] and pieces[-1].period > 1 and pieces[-1].most is None:
        return f"{words[-1]}, or else {listed(words[:-1], 'or', most=6)}"
    return listed(words, "or", most=6) or "impossible to choose"


def pieces_of(stretches: Sequence[Stretch], least: int, most: int) -> list[Piece]:
    """In rising order. Each pattern is carried down for as long as it holds."""
    found: list[Piece] = []
    for piece in _downward(stretches, least, most):
        above = found[-1] if found else None
        assert piece.least is not None and piece.most is not None
        top = piece.most
        if above and above[2:] == piece[2:]:
            top = piece.least - 1
        while (
            above
            and top >= max(piece.least, piece.most - _LONGEST_WALK)
            and _has(above, top) == _has(piece, top)
        ):
            top -= 1
        if above:
            found[-1] = above._replace(least=top + 1)
        if top >= piece.least:
            found.append(piece._replace(most=top))
    return [piece for piece in map(_trimmed, reversed(found)) if piece]


def _has(piece: Piece, value: int) -> bool:
    return value % piece.period in piece.remainders


def _downward(stretches: Sequence[Stretch], least: int, most: int) -> Iterator[Piece]:
    for start, stop, pattern in reversed(stretches):
        first, last, count = max(start, least), min(stop - 1, most), len(pattern)
        periods = (p for p in range(1, count + 1) if count % p == 0)
        period = next(p for p in periods if (pattern.reshape(-1, p) == pattern[:p]).all())
        if last - first + 1 >= 2 * period:
            remainders = frozenset((start + k) % period for k in range(period) if pattern[k])
            yield Piece(first, last, period, remainders)
            continue
        marked = [(n, pattern[(n - start) % count]) for n in range(last, first - 1, -1)]
        for is_in, run in groupby(marked, lambda pair: pair[1]):
            values = [n for n, _ in run]
            yield Piece(values[-1], values[0], 1, frozenset([0] if is_in else []))


def _trimmed(piece: Piece) -> Piece | None:
    """With ends that are in it."""
    assert piece.least is not None and piece.most is not None
    values = range(piece.least, piece.most + 1)
    if (least := next((n for n in values[: piece.period] if _has(piece, n)), None)) is None:
        return None
    return piece._replace(least=least, most=next(n for n in reversed(values) if _has(piece, n)))
