"""Rewriting many claims as few: equal sizes become one, and each claim draws on the others."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

from onnxlint import limits
from onnxlint.errors import UndecidedError
from onnxlint.requirements.areas import by_sides
from onnxlint.requirements.collecting import Claim
from onnxlint.symbolic import periods
from onnxlint.symbolic.formula import Form, Variable, variables_in
from onnxlint.symbolic.rewriting import (
    Box,
    Rewriter,
    atoms_in,
    conjuncts,
    is_linear,
    solved_for,
)
from onnxlint.symbolic.search import Search
from onnxlint.symbolic.size import (
    UNKNOWN,
    Dim,
    Size,
    connected,
    negation,
    operands_of,
    variable,
)

_ROUNDS = 5
_MOST_FACTS = 12
_EXTREMES = (Form.MINIMUM, Form.MAXIMUM)


class Sorted(NamedTuple):
    """Together, these ask what the claims did."""

    equal: dict[Variable, list[tuple[Variable, Claim]]]  # Those that must equal the first.
    alone: dict[tuple[Variable, bool], list[Claim]]  # With a period; by variable, and `unpadded`.
    others: list[Claim]


def simplify(claims: Sequence[Claim], box: Box) -> Sorted:
    """`box` has each variable, in the order of the inputs, with the values that it may take."""
    found, box = Sorted(defaultdict(list), defaultdict(list), []), dict(box)
    pending = _distinct(claims)
    for _ in range(_ROUNDS):
        left = [claim for claim in pending if not _file(claim, found, box)]
        for (source, unpadded), own in found.alone.items():
            count = _solved_together(own)
            left += own[count:]
            del own[count:]
            if own and not unpadded:
                stretches = periods.stretches(tuple(claim.condition for claim in own))
                box[source] = periods.ends(stretches or (), *box[source]) or box[source]
        replacements = _replacements(found, left)
        pending = _distinct([new for claim in left for new in _rewritten(claim, box, replacements)])
        pending = _whichever_branch(pending)
        if pending == left:
            break
    return found._replace(others=list(_tightened(pending, box)))


def _distinct(claims: Sequence[Claim]) -> list[Claim]:
    """Of bounds that differ only by a number, the tightest stays."""
    kept: dict[Hashable, tuple[int, Claim]] = {}
    for claim in claims:
        key: Hashable = claim.condition
        room = 0
        if claim.condition.form is Form.NONNEGATIVE:
            [spare] = claim.condition.parts
            key, room = (
                frozenset(term for term in spare.terms.items() if term[0]),
                spare.terms.get((), 0),
            )
        if (key := (key, claim.unpadded)) not in kept or room < kept[key][0]:
            kept[key] = room, claim
    return [claim for _, claim in kept.values()]


def _solved_together(claims: Sequence[Claim]) -> int:
    """How many of them, from the first on, have a period that is not too long."""

    def is_too_long(count: int) -> bool:
        return periods.stretches(tuple(claim.condition for claim in claims[:count])) is None

    if not claims or not is_too_long(len(claims)):
        return len(claims)
    return bisect_left(range(1, len(claims)), True, key=is_too_long)


def _whichever_branch(claims: Sequence[Claim]) -> list[Claim]:
    """What both branches of an If need is needed whichever of them runs."""
    present, merged = {claim.condition for claim in claims}, []
    for claim in claims:
        alternatives = set(operands_of(claim.condition, Form.ANY))
        for guard in sorted(alternatives, key=str) if not claim.unpadded else ():
            rest = connected(Form.ANY, alternatives - {guard})
            if isinstance(rest, Size) and rest | negation(guard) in present:
                claim = claim._replace(condition=rest)
                break
        merged.append(claim)
    return _distinct(merged)


def _file(claim: Claim, found: Sorted, box: Box) -> bool:
    """Whether it is simple enough to be filed under `equal` or `alone`."""
    condition = claim.condition
    if len(condition.variables) == 1:
        own = found.alone[min(condition.variables), claim.unpadded]
        if periods.stretches((condition,)) is not None:
            own.append(claim)
            return True
    elif condition.form is Form.ZERO and len(condition.variables) == 2 and not claim.unpadded:
        a, b = (source for source in box if source in condition.variables)
        if solved_for(condition.parts[0], variable(a)) == variable(b):
            first, second = (_leader(source, found) for source in (a, b))
            if first != second:
                found.equal[first] += [(second, claim), *found.equal.pop(second, ())]
            return True
    return False


def _leader(source: Variable, found: Sorted) -> Variable:
    led = (first for first, group in found.equal.items() if any(s == source for s, _ in group))
    return next(led, source)


def _replacements(found: Sorted, claims: Sequence[Claim]) -> dict[Size, tuple[Dim, Claim | None]]:
    """For an atom, what it must equal, and the claim that says so if that has to stay."""
    equal: dict[Size, tuple[Dim, Claim | None]] = {
        variable(source): (variable(first), None)
        for first, group in found.equal.items()
        for source, _ in group
    }
    for claim in (
        each for each in claims if each.condition.form is Form.ZERO and not each.unpadded
    ):
        [difference] = claim.condition.parts
        for atom in difference.parts:  # The -1 of a Reshape, which a later node needs to be plain.
            value = solved_for(difference, atom) if len(atom.variables) > 1 else None
            if value is not None and len(str(value)) < len(str(atom)):
                equal.setdefault(atom, (value, claim))
    spares = [each.condition.parts[0] for each in claims if _is_linear_bound(each)][:_MOST_FACTS]
    for atom in {atom for claim in claims if spares for atom in atoms_in(claim.condition)}:
        for a, b in permutations(atom.operands if atom.form in _EXTREMES else (), 2):
            if any(Size.at_most(each, b - a) is True for each in spares):
                equal.setdefault(atom, (a if atom.form is Form.MINIMUM else b, None))
    return equal


def _is_linear_bound(claim: Claim) -> bool:
    is_bound = claim.condition.form is Form.NONNEGATIVE and not claim.unpadded
    return is_bound and is_linear(claim.condition.parts[0])


def _tightened(claims: Sequence[Claim], box: Box) -> Iterator[Claim]:
    """A bound that the other claims leave no room under is an equality."""
    hard = [claim.condition for claim in claims[:_MOST_FACTS] if not claim.unpadded]
    for claim in claims:
        if claim.condition in hard and hard[1:] and _is_linear_bound(claim):
            [spare] = claim.condition.parts
            used = {source: box[source] for source in variables_in(*hard)}
            with suppress(UndecidedError):
                room = Search(limits.SIMPLIFYING_STEPS).satisfy(
                    [Size.at_most(1, spare), *hard], used
                )
                if room is None and isinstance(equality := Size.equal(spare, 0), Size):
                    claim = claim._replace(condition=equality)
        yield claim


def _rewritten(
    claim: Claim, box: Box, equal: dict[Size, tuple[Dim, Claim | None]]
) -> Iterator[Claim]:
    replacements = {
        atom: Rewriter(box)(value) for atom, (value, by) in equal.items() if by is not claim
    }
    parts = conjuncts([Rewriter(box, replacements)(claim.condition)])
    if 0 in parts or UNKNOWN in parts:
        yield claim
        return
    for part in parts:
        assert isinstance(part, Size)
        for each in conjuncts(by_sides(part, box)):
            yield claim._replace(condition=each) if isinstance(each, Size) else claim
