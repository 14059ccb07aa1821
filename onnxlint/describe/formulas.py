"""The formulas that `info` prints while sizes are free: short, and close at every size."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from onnxlint.describe.estimate import Estimate, estimate_sum
from onnxlint.describe.memory import symbolic_memory
from onnxlint.describe.storage import Weights
from onnxlint.index.model import Model
from onnxlint.inference.inputs import first_axes
from onnxlint.symbolic.evaluation import Evaluator
from onnxlint.symbolic.formula import variables_in
from onnxlint.symbolic.size import Size

_SIZES = (1, 4, 16, 64, 256, 1024, 4096, 16384, 65536)  # At which a part's share is weighed.
_MOST_POINTS = len(_SIZES) ** 4
_TOLERANCE = 0.1
_MOST_CHOICES = 6
_SHORT = 3  # So many terms are all shown.


class Formula(NamedTuple):
    """The greatest of some polynomials."""

    choices: Sequence[Estimate]
    is_bound: bool = False  # The amount may be well below it.

    def abridged(self) -> "Formula":
        """Without the choices and terms that together change it by under a tenth at any size."""
        if sum(len(choice.terms) for choice in self.choices) <= _SHORT:
            return self
        grid = _Grid(self.choices)
        kept = grid.few_of(self.choices)
        if len(kept) > _MOST_CHOICES:
            return Formula([_envelope(kept)], is_bound=True).abridged()
        constant = max(choice.terms.get((), 0) for choice in kept)
        levelled = [Estimate(choice.terms | {(): constant}) for choice in kept]
        kept = levelled if grid.is_close(levelled) else kept
        parts = [(i, sizes) for i, choice in enumerate(kept) for sizes in choice.terms if sizes]
        for i, sizes in sorted(parts, key=lambda part: grid.share(kept[part[0]], part[1])):
            shorter = [*kept[:i], Estimate(kept[i].terms | {sizes: 0}), *kept[i + 1 :]]
            kept = shorter if grid.is_close(shorter) else kept
        for choice in kept:
            others = [other for other in kept if other is not choice]
            kept = others if others and grid.is_close(others) else kept
        if [choice.terms for choice in kept] == [choice.terms for choice in self.choices]:
            return self
        return self._replace(choices=[choice.roughly() for choice in kept])

    def spelt(self, amount: Callable[[int], str] = str) -> str:
        """Such as `about max(4 KiB * n, 96 bytes * n^2) + 86 MiB`."""
        about = "" if all(choice.is_exact for choice in self.choices) else "about "
        about = "at most " if self.is_bound else about
        first, *others = self.choices
        if not others:
            return about + first.spelt(amount)
        terms = first.terms.items()
        shared = Estimate({s: n for s, n in terms if all(o.terms.get(s) == n for o in others)})
        text = f"{about}max({', '.join((c - shared).spelt(amount) for c in self.choices)})"
        return f"{text} + {shared.spelt(amount)}".replace("+ - ", "- ") if shared.terms else text


def memory_formulas(model: Model, weights: Weights) -> dict[str, Formula]:
    """The parts of `Memory` that follow from the inputs' sizes alone, and vary with them."""
    found = {}
    parts = symbolic_memory(model, weights, first_axes(model).keys())
    for name, (amount, unknown) in parts._asdict().items():
        choices = list(filter(None, map(estimate_sum, amount.sums)))
        varies = any(any(choice.terms) for choice in choices)
        if varies and not unknown and len(choices) == len(amount.sums):
            found[name] = Formula(choices, is_bound=not amount.is_exact)
    return found


def _envelope(choices: Sequence[Estimate]) -> Estimate:
    products = {sizes for choice in choices for sizes in choice.terms}
    return Estimate({sizes: max(c.terms.get(sizes, 0) for c in choices) for sizes in products})


class _Grid:
    """Compares shorter formulas with a whole one, at small and large values of each size."""

    def __init__(self, choices: Sequence[Estimate]) -> None:
        products = {sizes for choice in choices for sizes in choice.terms} | {()}
        sources = sorted(variables_in(*(size for sizes in products for size in sizes)))
        points = _points(len(sources))
        value = Evaluator(dict(zip(sources, points.T, strict=True)))
        one = np.ones(len(points))
        self._values = {sizes: math.prod(map(value, sizes), start=one) for sizes in products}
        self._total = cache(self._total_of)
        self._whole = np.max([self._total(choice) for choice in choices], axis=0)
        # Where tensors come to less than nothing, the input is too small to run.
        runs = np.all([self._total(c) >= c.terms.get((), 0) for c in choices], axis=0)
        self._slack = np.where(runs | ~runs.any(), abs(self._whole) * _TOLERANCE + 1, np.inf)

    def is_close(self, choices: Sequence[Estimate]) -> bool:
        found = np.max([self._total(choice) for choice in choices], axis=0)
        return bool(np.all(abs(found - self._whole) <= self._slack))

    def share(self, choice: Estimate, sizes: tuple[Size, ...]) -> float:
        """The most that one of its terms matters anywhere."""
        return float(np.max(abs(float(choice.terms[sizes]) * self._values[sizes]) / self._slack))

    def few_of(self, choices: Sequence[Estimate]) -> list[Estimate]:
        """Some of which one comes near the whole at each point, leaving room to drop terms."""
        near = np.array([self._total(c) >= self._whole - self._slack / 2 for c in choices])
        kept = []
        while near.any():
            best = int(near.sum(axis=1).argmax())
            kept.append(choices[best])
            near &= ~near[best]
        return kept

    def _total_of(self, choice: Estimate) -> Any:
        parts = (float(factor) * self._values[sizes] for sizes, factor in choice.terms.items())
        return sum(parts, self._values[()] * 0)


def _points(sizes: int) -> Any:
    """One in each row. With many sizes, they are a sample."""
    if len(_SIZES) ** sizes <= _MOST_POINTS:
        return np.array(list(product(_SIZES, repeat=sizes)), float)
    return np.random.default_rng(0).choice(np.array(_SIZES, float), (_MOST_POINTS, sizes))
