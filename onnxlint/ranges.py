"""The sizes and values that users declare: `8`, `1..512`, `32..1024:32`, `1,4,8`, `-2.1..2.6`."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from onnxlint.limits import LARGEST
from onnxlint.phrases import quoted

Written = float | str | range | Iterable[float]
Span = tuple[float, float]

_RANGE = r"(?a)(-?\d{1,18})(?:\s*\.\.\s*(-?\d{1,18})(?:\s*:\s*(\d{1,18}))?)?"
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_SPAN = rf"(?a)({_NUMBER})(?:\s*\.\.\s*({_NUMBER}))?"
# `1,024` and `0..30,521` are lists too, but hardly what was meant.
_THOUSANDS = r"(\d,0\d\d|\.\.\s*\d{1,3},\d{3})(?![\d.])"
_SIZES = "a size such as 8, a range such as 1..512 or 32..1024:32, or a list such as 1,4,8"


class Declared(NamedTuple):
    """The inputs that a model must work for. Each name has one or more ranges of numbers."""

    dims: Mapping[str, tuple[range, ...]] = {}  # By a size's name, or by `INPUT[AXIS]`.
    values: Mapping[str, tuple[range, ...]] = {}  # The whole numbers among the elements, by input.
    reals: Mapping[str, tuple[Span, ...]] = {}  # The same, with the numbers between.
    assumed: tuple[str, ...] = ()  # Conditions on the sizes, which all of these inputs meet.
    batch: str = ""  # The size that counts the rows of a batch, if its name does not say so.
    # What it was made of, if anything. Only a model can tell which of their names are one size.
    layers: tuple["Declared", ...] = ()

    @classmethod
    def layered(cls, layers: Sequence["Declared"]) -> "Declared":
        """What a later one says of a size or an input replaces what an earlier one does.

        Assumptions add up.
        """
        return cls(
            {name: ranges for layer in layers for name, ranges in layer.dims.items()},
            {name: ranges for layer in layers for name, ranges in layer.values.items()},
            {name: spans for layer in layers for name, spans in layer.reals.items()},
            tuple(condition for layer in layers for condition in layer.assumed),
            next((layer.batch for layer in reversed(layers) if layer.batch), ""),
            tuple(filter(any, layers)),
        )

    @classmethod
    def of(
        cls,
        dims: Mapping[str, Written] | None,
        values: Mapping[str, Written] | None = None,
        assume: Iterable[str] = (),
    ) -> "Declared":
        """Raises `ValueError` for a range that is malformed or empty."""
        elements = {name: _values(name, written) for name, written in (values or {}).items()}
        return cls(
            {name: _sizes(name, written) for name, written in (dims or {}).items()},
            {name: whole for name, (whole, _) in elements.items()},
            {name: spans for name, (_, spans) in elements.items()},
            (assume,) if isinstance(assume, str) else tuple(assume),
        )

    def at(self, point: Mapping[str, int]) -> "Declared":
        """The part of it that has these sizes."""
        single = {name: (range(size, size + 1),) for name, size in point.items()}
        return self._replace(dims={**self.dims, **single}, layers=())

    def without(self, point: Mapping[str, int]) -> "Declared":
        """The rest of it."""
        differs = " or ".join(f"{name!r} != {size}" for name, size in point.items())
        return self._replace(assumed=(*self.assumed, differs))

    @property
    def spans(self) -> dict[str, Span]:
        """The least and the greatest element of each input."""
        return {n: (min(s)[0], max(high for _, high in s)) for n, s in self.reals.items()}

    @property
    def bound(self) -> dict[str, int]:
        """The sizes that have just one value."""
        return {n: one[0] for n, (one, *more) in self.dims.items() if not more and not one[1:]}

    @property
    def ranged(self) -> set[str]:
        """The sizes that have several."""
        return self.dims.keys() - self.bound.keys()


def as_text(written: Written) -> str:
    if isinstance(written, range):
        rising = written if written.step > 0 else written[::-1]
        return f"{rising.start}..{rising.stop - 1}:{rising.step}"
    return str(written) if isinstance(written, int | float | str) else ", ".join(map(str, written))


def _sizes(name: str, written: Written) -> tuple[range, ...]:
    found = _parse(f"the size {name}", as_text(written), _SIZES)
    if (least := min(sizes.start for sizes in found)) < 0:
        raise ValueError(f"the size {name} cannot be {least}")
    return found


def _values(name: str, written: Written) -> tuple[tuple[range, ...], tuple[Span, ...]]:
    what, text = f"the values of {name}", as_text(written)
    parts = [re.fullmatch(_SPAN, part.strip()) for part in text.split(",")]
    if not all(parts) or not re.search(r"[eE+]|(?<!\.)\.\d", text):
        whole = _parse(what, text, "a range such as 0..30521 or -2.1..2.6")
        return whole, tuple((float(span[0]), float(span[-1])) for span in whole)
    spans = tuple((float(part[1]), float(part[2] or part[1])) for part in parts if part)
    for low, high in spans:
        if not -math.inf < low <= high < math.inf:
            reason = f"{low:g} is past {high:g}" if low > high else "it is too large for any type"
            raise ValueError(f"{what} cannot be {quoted(text)}: {reason}")
    inside = ((max(low, -LARGEST), min(high, LARGEST - 1)) for low, high in spans)
    return tuple(filter(None, (range(math.ceil(a), math.floor(b) + 1) for a, b in inside))), spans


def _parse(what: str, text: str, expected: str) -> tuple[range, ...]:
    if re.search(_THOUSANDS, text):
        raise ValueError(
            f"{what} cannot be {quoted(text)}; write thousands without a comma, "
            "and a list with a space after each comma"
        )
    found = []
    for part in text.split(","):
        if not (match := re.fullmatch(_RANGE, part.strip())):
            raise ValueError(f"{what} cannot be {quoted(text)}; write {expected}")
        first, last, step = int(match[1]), int(match[2] or match[1]), int(match[3] or 1)
        if first > last or not step:
            reason = "its step is 0" if not step else f"{first} is past {last}"
            raise ValueError(f"the range {part.strip()} for {what} is empty: {reason}")
        if first < last and max(-first, last) >= LARGEST:
            raise ValueError(f"the range {part.strip()} for {what} is past the limit of 2**40")
        found.append(range(first, last + 1, step))
    return tuple(dict.fromkeys(found))
