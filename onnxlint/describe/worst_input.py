"""Holding a figure of one run, such as its peak memory, to a limit on every declared input.

A formula says which input is the worst. The figure is then taken from the model inferred at that
input, as `info` would show it. Where no formula holds, single inputs are tried.
"""

import math
from collections.abc import Callable, Set
from typing import NamedTuple

from onnxlint import limits
from onnxlint.analysis.facts import facts_of, infer
from onnxlint.analysis.trials import most_trials
from onnxlint.describe.greatest import Greatest
from onnxlint.describe.maximizing import maximum
from onnxlint.index.model import Model, file_of
from onnxlint.inference.inputs import first_axes
from onnxlint.interface.ports import undeclared_sizes
from onnxlint.ranges import Declared
from onnxlint.requirements.declared import Region
from onnxlint.requirements.points import Point, Points
from onnxlint.symbolic.formula import Variable


class Figure(NamedTuple):
    """Each way gives the part that is known, and how many tensors or nodes that lacks."""

    number: Callable[[Model], tuple[int, int]]
    formula: Callable[[Model, Set[Variable]], tuple[Greatest, int]]  # In just these sizes.


class Worst(NamedTuple):
    """The input with the greatest figure that was found."""

    input: Point  # The sizes that were declared with several values.
    model: Model  # Inferred at that input.
    amount: int
    unknown: int  # How many tensors or nodes it lacks, even at single sizes.
    ceiling: float  # No declared input passes it, with the parts that a formula gives.
    is_sampled: bool = False  # Other parts are known only at the inputs that were tried.


def worst_input(model: Model, figure: Figure, limit: int) -> Worst | None:
    """`None` if the formula shows that every declared input keeps to the limit."""
    declared = model.declared
    names = map(str, first_axes(model))  # In the order of the inputs.
    dims = {n: declared.dims[n] for n in names if n in declared.ranged}
    if not dims:
        return _measured(model, figure, {})
    region = Region.of(model, Declared(declared.dims, assumed=declared.assumed))
    formula, unknown = figure.formula(model, region.ranges.keys())
    found = maximum(formula, region)
    ceiling = found.ceiling if formula.is_exact else math.inf
    if ceiling <= limit and not unknown:
        return None

    worst = Worst({}, model, 0, 0, 0)
    if found.point is not None:
        sizes = {str(source): size for source, size in found.point.items()}
        worst = _inferred_at(model, figure, {name: sizes[name] for name in dims})
        if formula.is_exact and any(node.fault for node in worst.model.nodes()):
            # It fails there, which hides the sizes that come after.
            worst = worst._replace(amount=max(worst.amount, found.amount))
        if not unknown and worst.amount == found.amount and found.amount > limit:
            return worst._replace(unknown=0, ceiling=ceiling)

    points, lacking = Points(dims), worst.unknown
    tries_all = points.count <= most_trials(model) and not undeclared_sizes(model)
    for point in points if tries_all else points.telling(limits.FEWEST_TRIALS):
        if Region.of(model, declared.at(point)).admits():
            trial = _inferred_at(model, figure, point)
            lacking = max(lacking, trial.unknown)
            worst = max(worst, trial, key=lambda tried: tried.amount)
    if tries_all:
        return worst._replace(unknown=lacking, ceiling=worst.amount)
    return worst._replace(ceiling=ceiling, is_sampled=unknown > 0)


def _inferred_at(model: Model, figure: Figure, point: Point) -> Worst:
    sizes = Declared.of(model.declared.bound | point)
    return _measured(infer(file_of(model), sizes, facts_of(model).operators), figure, point)


def _measured(model: Model, figure: Figure, point: Point) -> Worst:
    amount, unknown = figure.number(model)
    return Worst(point, model, amount, unknown, amount)
