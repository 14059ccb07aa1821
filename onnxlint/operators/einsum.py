"""Einsum, whose equation says how its operands go together."""

import re

from onnxlint import (
    AttributeFault,
    Fault,
    InferenceContext,
    Operator,
    RankFault,
    Size,
)
from onnxlint.clauses import (
    Mixes,
    Rows,
    RowsContext,
    joined,
    no_gaps,
    require_broadcast,
    require_broadcasts,
)
from onnxlint.operators.kit import costs, sums
from onnxlint.operators.kit.operands import UNKNOWN, Dim
from onnxlint.phrases import counted, quoted


def _einsum(op: InferenceContext) -> None:
    equation = op.attr("equation").replace(" ", "")
    inputs, _, output = equation.partition("->")
    terms = inputs.split(",")

    def refuse(problem: str) -> Fault:
        hint = 'write a term of letters for each input, as in "bij,bjk->bik"'
        return AttributeFault(f"has the equation {quoted(equation)}, {problem}", hint)

    if not all(re.fullmatch("[A-Za-z]*", t.replace("...", "", 1)) for t in [*terms, output]):
        raise refuse("which is malformed")
    if len(terms) != len(op.node.inputs):
        raise refuse(f"which is for {counted(len(terms), 'input')}, not {len(op.node.inputs)}")
    for letter in dict.fromkeys(output.replace(".", "")):
        if letter not in inputs:
            raise refuse(f"whose output has {quoted(letter)}, but no input does")
        if output.count(letter) > 1:
            raise refuse(f"whose output has {quoted(letter)} twice")
    _einsum_sizes(op, terms)


def _einsum_sizes(op: InferenceContext, terms: list[str]) -> None:
    sizes: dict[str, tuple[Dim, int]] = {}
    batches = []
    for position, term in enumerate(terms):
        if (shape := op.shape(position)) is None:
            continue
        front, dots, back = term.partition("...")
        spare = len(shape) - len(front + back)
        if spare < 0 or (spare and not dots):
            raise RankFault(
                f"has the term {quoted(term)} for {op.describe(position)}, of rank {len(shape)}",
                "write one letter for each axis",
            )
        batches.append((position, shape[len(front) : len(front) + spare]))
        lettered = shape[: len(front)] + shape[len(front) + spare :]
        for letter, dim in zip(front + back, lettered, strict=True):
            other, source = sizes.setdefault(letter, (dim, position))
            # Only a diagonal, within one input, does not broadcast.
            if not (
                op.require_equal(other, dim, position)
                if source == position
                else require_broadcast(op, other, dim, source, position)
            ):
                raise Fault(
                    f"has {other} for {quoted(letter)} in {op.describe(source)}, but "
                    f"{dim} in {op.describe(position)}",
                    "give the axes that share a letter one size",
                    disputed={other, dim},
                )
            if other in (UNKNOWN, 1):
                sizes[letter] = dim, position
    require_broadcasts(op, batches)


def _macs(op: InferenceContext) -> Dim:
    """With more than two inputs, it depends on the order in which a runtime multiplies them."""
    terms = op.attr("equation").replace(" ", "").partition("->")[0].split(",")
    shapes = [op.shape(position) for position in range(len(terms))]
    if len(terms) != 2 or None in shapes:
        return 0 if len(terms) == 1 else UNKNOWN
    sizes: dict[object, Dim] = {}
    for term, shape in zip(terms, shapes, strict=True):
        front, _, back = term.partition("...")
        axes = [*front, *range(len(front + back) - len(shape or ()), 0), *back]
        for axis, dim in zip(axes, shape or (), strict=True):
            sizes[axis] = Size.broadcast(sizes.get(axis, 1), dim)
    return costs.volume(tuple(sizes.values()))


def _rows(op: RowsContext) -> Rows | None:
    terms, arrow, result = op.attr("equation").replace(" ", "").partition("->")

    def place(position: int, axis: int) -> int | None:
        term, rank = terms.split(",")[position], len(op.shape(position))
        letters = term.replace("...", "." * (rank - len(term) + 3))
        spelt = result.replace("...", "." * (len(op.result) - len(result) + 3))
        if letters[axis] == ".":  # Broadcast axes line up from their end.
            return spelt.rfind(".") - (letters.rfind(".") - axis) if "." in spelt else None
        if letters[axis] not in spelt:
            raise Mixes(
                "sums over the batch", "keep its letter in the result", op.rows[position].cut
            )
        return int(spelt.index(letters[axis]))

    return joined(op, place) if arrow else None


einsum = Operator(
    "Einsum",
    no_gaps,
    _einsum,
    roles={"weighed": range(2**31)},
    macs=_macs,
    values=sums.any_products,
    axes=_rows,
)
