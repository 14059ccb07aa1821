"""Simplified claims as requirements: in words for people, and in Python for servers."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from onnxlint.index.graph import Node
from onnxlint.index.model import Requirement
from onnxlint.limits import LARGEST
from onnxlint.phrases import listed, quoted, shortened
from onnxlint.requirements.collecting import Claim
from onnxlint.requirements.pieces import Piece, in_words, pieces_of
from onnxlint.symbolic import periods
from onnxlint.symbolic.evaluation import Evaluator
from onnxlint.symbolic.formula import Form, Variable, variables_in
from onnxlint.symbolic.parsing import parse_condition
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, connected, operands_of, variable
from onnxlint.symbolic.spelling import Speller

_LONGEST_FORMULA = 120  # A longer one is left to the condition.
_LONGEST_TEXT = 300
_AS_GOOD_AS_ENDLESS = 10**9  # What tf2onnx writes for "to the end" in a Slice.
_LONGEST_CHECK = 1024
_EVERY = frozenset([0])


class Statement(NamedTuple):
    requirement: Requirement
    condition: Dim
    unpadded: bool
    variables: frozenset[Variable]  # Even where the condition has come down to a number.


class Stater:
    def __init__(self, axes: Mapping[Variable, tuple[str, int]], single: Sequence[str]) -> None:
        """`axes` has the first input and axis of each size; `single` inputs have one element."""
        self._axes = axes
        self._sizes = {place: variable(source) for source, place in axes.items()}
        self._single = single
        self._python = Speller(self._in_python, as_python=True)
        self._words = Speller(self._in_words)

    def general(self, claim: Claim) -> Statement:
        condition = claim.condition
        names = [self._in_words(source) for source in sorted(condition.variables)]

        def phrase(verb: str) -> str:
            if len(self._phrase(condition, "is")) <= _LONGEST_FORMULA:
                return self._phrase(condition, verb)
            verb = _plural(verb) if names[1:] else verb
            return f"{listed(names, most=4)} {verb} such that {claim.node.op_type} can run"

        return self._make(claim, self._python(condition), phrase, condition)

    def equal(self, first: Variable, others: Sequence[tuple[Variable, Claim]]) -> Statement:
        sources = [first, *(source for source, _ in others)]
        names = listed(map(self._in_words, sources), most=4)
        condition = connected(Form.ALL, (Size.equal(variable(first), variable(s)) for s in sources))
        python = " == ".join(map(self._in_python, sources))
        return self._make(
            others[0][1], python, lambda verb: f"{names} {_plural(verb)} equal", condition
        )

    def alone(self, source: Variable, claims: Sequence[Claim], floor: int) -> Iterator[Statement]:
        """A least value, a greatest one and a pattern between them, where there are any."""
        stretches = periods.stretches(tuple(claim.condition for claim in claims))
        assert stretches is not None
        name, subject = self._in_python(source), self._in_words(source)

        def state(pieces: Sequence[Piece], refused: int) -> Statement:
            value = Evaluator({source: refused})
            claim = next((each for each in claims if not value(each.condition)), claims[0])
            words = in_words(pieces)
            python = " or ".join(piece.as_python(name) for piece in pieces) or f"{name} != {name}"
            return self._make(
                claim, python, lambda verb: f"{subject} {verb} {words}", source=source
            )

        pieces = pieces_of(stretches, floor, LARGEST - 1) or pieces_of(stretches, 0, 0)
        if not pieces:  # No value will do: say which two things are asked.
            stop = next(n for n in range(len(claims)) if not _can_hold(claims[: n + 1]))
            for part in (claims[:stop], claims[stop : stop + 1]) if stop else ():
                yield from self.alone(source, part, floor)
            if not stop:
                yield state([], floor)
            return
        first, last = pieces[0], pieces[-1]
        assert first.least is not None and last.most is not None
        is_open = last.most + last.period >= LARGEST
        refusals = [each._replace(pattern=~each.pattern) for each in stretches]
        gap = (periods.ends(refusals, first.least, LARGEST) or (floor,))[0]
        if last.most == first.least or (
            not is_open and pieces[1:] and not any(p.period > 1 for p in pieces)
        ):
            yield state(pieces, gap)
            return
        below = range(first.least - 1, floor - 1, -1)[: first.period]
        if (
            refused := next((n for n in below if n % first.period in first.remainders), None)
        ) is not None:
            yield state([Piece(first.least, None, 1, _EVERY)], refused)
        elif (
            floor == 1
            and not pieces[1:]
            and first.period == 1
            and not periods.ends(stretches, 0, 0)
        ):
            least = state([Piece(1, None, 1, _EVERY)], 0)
            yield least._replace(requirement=least.requirement._replace(is_trivial=True))
        if not is_open:
            beyond = (
                n for n in range(last.most + 1, LARGEST) if n % last.period in last.remainders
            )
            most = state([Piece(None, last.most, 1, _EVERY)], next(beyond))
            is_far = last.most >= _AS_GOOD_AS_ENDLESS
            yield most._replace(requirement=most.requirement._replace(is_trivial=is_far))
        if pieces[1:] or first.period > 1:
            pieces[0] = first._replace(least=None if first.least != first.most else first.least)
            pieces[-1] = last = pieces[-1]._replace(most=None)
            earlier = range(floor, min(last.least or 0, _LONGEST_CHECK))
            if (
                last.least
                and last.period > 1
                and last.least <= _LONGEST_CHECK
                and all(
                    periods.ends(stretches, n, n)
                    for n in earlier
                    if n % last.period in last.remainders
                )
            ):
                pieces[-1] = last._replace(least=None)  # Its pattern holds further down too.
            yield state(pieces, gap)

    def between(self, low: Statement, high: Statement) -> Statement | None:
        """A lower bound on an input's lowest element and an upper one on its highest, as one."""
        least, most = _bound(low.condition, "lowest", 1), _bound(high.condition, "highest", -1)
        if least is None or most is None or least[0] != most[0]:
            return None
        said = f"each element of {quoted(least[0])} ", f" from {least[1]} to {most[1]}"
        merged = high.requirement._replace(
            condition=f"{low.requirement.condition} and {high.requirement.condition}",
            text="is".join(said),
            demand="must be".join(said),
        )
        return Statement(
            merged, low.condition & high.condition, False, low.variables | high.variables
        )

    def _make(
        self,
        claim: Claim,
        python: str,
        phrase: Callable[[str], str],
        condition: Dim | None = None,
        source: Variable | None = None,
    ) -> Statement:
        if condition is None:
            condition = parse_condition(python, lambda *place: self._sizes.get(place, UNKNOWN))
        caveat = " in an input without padding" * claim.unpadded
        text, demand = (
            shortened(phrase(verb), _LONGEST_TEXT) + caveat for verb in ("is", "must be")
        )
        sources = {source} if source else variables_in(condition) | claim.condition.variables
        sizes = tuple(str(each) for each in self._axes if each in sources)
        requirement = Requirement(python, text, claim.node, demand, claim.reason, sizes)
        return Statement(requirement, condition, claim.unpadded, frozenset(sources))

    def _phrase(self, condition: Dim, verb: str) -> str:
        assert isinstance(condition, Size)
        if condition.form in (Form.ALL, Form.ANY):
            parts = sorted((self._phrase(each, verb) for each in condition.operands), key=len)
            return (", or " if condition.form is Form.ANY else " and ").join(parts)
        [difference] = condition.parts
        negated = "not " * (condition.form is Form.NONZERO)
        verb = "must not be" if negated and verb != "is" else f"{verb} {negated}".strip()
        for atom in difference.parts if condition.form is not Form.NONNEGATIVE else ():
            above, below = atom.operands if atom.form is Form.QUOTIENT else (0, 1)
            if above - below * atom in (difference, -difference):
                return f"{self._words(above)} {verb} a multiple of {self._words(below)}"
        left, right = self._words.sides(condition)
        if condition.form is not Form.NONNEGATIVE:
            return f"{left} {verb} {'' if right.isdigit() else 'equal to '}{right}"
        return (
            f"{right} {verb} at least {left}"
            if left.isdigit()
            else f"{left} {verb} at most {right}"
        )

    def _in_python(self, source: Variable) -> str:
        if not source.is_size:
            return f"{source.kind}[{_literal(source.name)}]"
        name, axis = self._axes[source]
        return f"shape[{_literal(name)}][{axis}]"

    def _in_words(self, source: Variable) -> str:
        if source.is_size:
            # A name such as "past + length" would read as the sum that it is compared with.
            return "{}[{}]".format(*self._axes[source]) if "+" in source.name else str(source)
        return source.name if source.name in self._single else f"{source.kind}({source.name})"


def avoiding(
    point: Mapping[str, int], axes: Mapping[str, tuple[str, int]], node: Node, fault: Exception
) -> Requirement:
    """All that one failing input shows to be required: that the sizes are others."""
    tests = (
        f"shape[{_literal(axes[name][0])}][{axes[name][1]}] != {n}" for name, n in point.items()
    )
    text = " or ".join(f"{name} is not {size}" for name, size in point.items())
    return Requirement(" or ".join(tests), text, node, f"{node.op_type} {fault}", "", tuple(point))


def _can_hold(claims: Sequence[Claim]) -> bool:
    stretches = periods.stretches(tuple(claim.condition for claim in claims))
    return stretches is None or periods.ends(stretches, 0, LARGEST - 1) is not None


def _bound(condition: Dim, kind: str, sign: int) -> tuple[str, int] | None:
    """The input and the number, if that is all there is to a condition on this kind of variable."""
    for spare in operands_of(condition, Form.NONNEGATIVE):
        source = min(variables_in(spare))
        if source.kind == kind and isinstance(number := variable(source) - spare * sign, int):
            return source.name, number
    return None


def _literal(name: str) -> str:
    return json.dumps(name) if name.isascii() else ascii(name)


def _plural(verb: str) -> str:
    return "are" if verb == "is" else verb
