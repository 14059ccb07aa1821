"""From all the claims of a model's nodes to the few statements that say the same."""

from collections.abc import Iterator, Sequence

from onnxlint import limits
from onnxlint.errors import UndecidedError
from onnxlint.index.model import Model
from onnxlint.inference import inputs
from onnxlint.requirements.collecting import Claim
from onnxlint.requirements.simplifying import simplify
from onnxlint.requirements.stating import Statement, Stater
from onnxlint.symbolic.formula import variables_in
from onnxlint.symbolic.rewriting import Box
from onnxlint.symbolic.search import Search
from onnxlint.symbolic.size import negation


def summarize(model: Model, claims: Sequence[Claim], box: Box) -> list[Statement]:
    single = [value.name for value in model.graph.inputs if inputs.holds_one(value)]
    stater, found = Stater(inputs.first_axes(model), single), simplify(claims, box)
    simple = [
        statement
        for source, (floor, _) in box.items()
        for unpadded in (False, True)
        if (alone := found.alone.get((source, unpadded)))
        for statement in stater.alone(source, alone, floor)
    ]
    simple += (stater.equal(first, others) for first, others in found.equal.items() if others)
    others = sorted(found.others, key=lambda claim: len(claim.condition.key))
    needed = _not_implied(simple, list(map(stater.general, others)), box)
    on_values = [each for each in needed if not each.requirement.sizes]
    return [*(each for each in needed if each.requirement.sizes), *_paired(on_values, stater)]


def _not_implied(
    simple: Sequence[Statement], others: Sequence[Statement], box: Box
) -> list[Statement]:
    """Where the budget does not settle it, a statement stays."""
    kept, tries = [*simple, *others], limits.REQUIREMENTS * 4
    patience = 4  # Where a few are too hard, so are the rest.
    for doubted in [*reversed(others[:tries]), *(each for each in simple if each.unpadded)]:
        sources = variables_in(doubted.condition)
        rest = [
            each.condition
            for each in kept[: len(simple) + tries]
            if each is not doubted
            and each.unpadded <= doubted.unpadded
            and not sources.isdisjoint(variables_in(each.condition))
        ]
        used = {
            source: ends for source, ends in box.items() if source in variables_in(*rest) | sources
        }
        search = Search(limits.SIMPLIFYING_STEPS)
        try:
            if search.satisfy([negation(doubted.condition), *rest], used) is None:
                kept = [each for each in kept if each is not doubted]
        except UndecidedError:
            if not (patience := patience - 1):
                break
    return kept


def _paired(statements: Sequence[Statement], stater: Stater) -> Iterator[Statement]:
    """The lower and the upper bound on one input's elements become one."""
    left = list(statements)
    while left:
        each = left.pop(0)
        if left and (both := stater.between(each, left[0])):
            each, left = both, left[1:]
        yield each
