"""Contracts of matrix products and other linear algebra."""

import re

from onnxlint.index.types import Dim, Shape
from onnxlint.inference.contracts.clauses import (
    Before,
    BroadcastsTo,
    Clause,
    Contracts,
    Operands,
    Scalars,
    Since,
    Tolerated,
    When,
    no_gaps,
)
from onnxlint.inference.contracts.clauses.broadcasting import can_broadcast, check_broadcast
from onnxlint.inference.contracts.clauses.numbers import check_indices
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, show
from onnxlint.phrases import counted, quoted


def matrix_product(right: int) -> Clause:
    """The first input times the one at `right`, as in NumPy."""

    def clause(site: Site) -> None:
        a, b = site.shape(0), site.shape(right)
        if a == () or b == ():
            scalar = site.describe(0 if a == () else right)
            raise Fault(Kind.OPERAND, f"cannot multiply the scalar {scalar}", "use Mul")
        if a and b:
            _check_inner(site, a[-1], b[-2:][0], right, "transpose one, or correct its size")
            check_broadcast(site, [(0, a[:-2]), (right, b[:-2])], left_off=2)

    return clause


def _check_inner(site: Site, columns: Dim, rows: Dim, right: int, hint: str) -> None:
    if not site.can_equal(columns, rows, 0, right):
        raise Fault(
            Kind.OPERAND,
            f"gets an inner size of {show(columns)} from {site.describe(0)}, but "
            f"{site.describe(right)} expects {show(rows)}",
            hint,
            disputed={columns, rows},
        )


def _transposed(site: Site, position: int, flag: str) -> Shape | None:
    shape = site.shape(position)
    return shape[:-2] + shape[-2:][::-1] if shape and site.attr(flag) else shape


def transposed_product(right: int) -> Clause:
    """The same as in Gemm, where transA and transB swap the last two axes first."""

    def clause(site: Site) -> None:
        a, b = _transposed(site, 0, "transA"), _transposed(site, right, "transB")
        if a and b:
            flags = f"transA = {site.attr('transA')} and transB = {site.attr('transB')}"
            _check_inner(site, a[-1], b[-2:][0], right, f"check {flags}, or correct the size")

    return clause


def gemm_bias(right: int) -> Clause:
    def result(site: Site) -> Shape | None:
        a, b = _transposed(site, 0, "transA"), _transposed(site, right, "transB")
        return (*a[:-1], b[-1]) if a and b else None

    return BroadcastsTo("C", result=result)


def _einsum(site: Site) -> None:
    equation = site.attr("equation").replace(" ", "")
    inputs, _, output = equation.partition("->")
    terms = inputs.split(",")

    def refuse(problem: str) -> Fault:
        hint = 'write a term of letters for each input, as in "bij,bjk->bik"'
        return Fault(Kind.ATTRIBUTE_VALUE, f"has the equation {quoted(equation)}, {problem}", hint)

    if not all(re.fullmatch("[A-Za-z]*", t.replace("...", "", 1)) for t in [*terms, output]):
        raise refuse("which is malformed")
    if len(terms) != len(site.node.inputs):
        raise refuse(f"which is for {counted(len(terms), 'input')}, not {len(site.node.inputs)}")
    for letter in dict.fromkeys(output.replace(".", "")):
        if letter not in inputs:
            raise refuse(f"whose output has {quoted(letter)}, but no input does")
        if output.count(letter) > 1:
            raise refuse(f"whose output has {quoted(letter)} twice")
    _einsum_sizes(site, terms)


def _einsum_sizes(site: Site, terms: list[str]) -> None:
    sizes: dict[str, tuple[Dim, int]] = {}
    batches = []
    for position, term in enumerate(terms):
        if (shape := site.shape(position)) is None:
            continue
        front, dots, back = term.partition("...")
        spare = len(shape) - len(front + back)
        if spare < 0 or (spare and not dots):
            raise Fault(
                Kind.OPERAND,
                f"has the term {quoted(term)} for {site.describe(position)}, of rank {len(shape)}",
                "write one letter for each axis",
            )
        batches.append((position, shape[len(front) : len(front) + spare]))
        lettered = shape[: len(front)] + shape[len(front) + spare :]
        for letter, dim in zip(front + back, lettered, strict=True):
            other, source = sizes.setdefault(letter, (dim, position))
            # Only a diagonal, within one input, does not broadcast.
            fits = site.can_equal if source == position else lambda *a: can_broadcast(site, *a)
            if not fits(other, dim, *sorted({source, position})):
                raise Fault(
                    Kind.OPERAND,
                    f"has {show(other)} for {quoted(letter)} in {site.describe(source)}, but "
                    f"{show(dim)} in {site.describe(position)}",
                    "give the axes that share a letter one size",
                    disputed={other, dim},
                )
            if other in (None, 1):
                sizes[letter] = dim, position
    check_broadcast(site, batches)


def _grouped(weights: str) -> Clause:
    return Operands(
        input="tokens inner", weights=weights, group_indices="tokens _", bias="groups columns"
    )


CONTRACTS: Contracts = {
    "Det": [Operands(X="... rows rows")],
    "Einsum": [no_gaps, _einsum],
    "Gemm": [
        Before(29, Operands(A="_ _")),
        Operands(A="... inner", B="_ _"),
        transposed_product(1),
        Since(7, gemm_bias(1)),
    ],
    "GroupedMatMul": [
        When(lambda site: site.attr("transB"), _grouped("groups columns inner")),
        When(lambda site: not site.attr("transB"), _grouped("groups inner columns")),
        lambda site: check_indices(site, "group_indices", 0, of=1, from_end=False),
    ],
    "MatMul": [matrix_product(1)],
    "Trilu": [Operands(input="... rows columns"), Scalars("k"), Tolerated(Operands(k=""))],
}
