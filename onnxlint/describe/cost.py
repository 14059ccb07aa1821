"""The multiply-accumulates of one run, from each operator's formula and the inferred sizes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from functools import cache
from typing import NamedTuple

from onnxlint.analysis.facts import facts_of
from onnxlint.describe.greatest import Greatest
from onnxlint.errors import OperatorError
from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model
from onnxlint.inference.context import InferenceContext
from onnxlint.observations import Fault
from onnxlint.symbolic.formula import Formula, Variable, variables_in
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, from_terms, terms_of
from onnxlint.symbolic.spelling import spell


class Macs(NamedTuple):
    """A sum over some nodes. It is no `Size`, because those are limited in length."""

    terms: Mapping[tuple[Size, ...], int] = {}  # Of the nodes whose count is known.
    unknown: int = 0  # How many others there are.

    @property
    def known(self) -> int | None:
        """The part that is known, unless it depends on sizes that are free."""
        return None if any(self.terms) else self.terms.get((), 0)

    @property
    def number(self) -> int | None:
        return None if self.unknown else self.known

    @property
    def formula(self) -> str:
        """Of the part that is known."""
        terms: dict[tuple[Formula, ...], int] = {**self.terms}  # type: ignore[dict-item]
        return spell.sum(terms)


class Cost(NamedTuple):
    total: Macs
    by_operator: dict[str, Macs]  # Without those that have none.


def cost(model: Model) -> Cost:
    by_operator = _Counter(model).of_graph(model.graph)
    return Cost(_added(by_operator.values()), by_operator)


def symbolic_cost(model: Model, sizes: Set[Variable]) -> tuple[Greatest, int]:
    """Of the operators whose cost follows from these sizes, and how many parts that lacks."""
    total = _added(
        macs if all(variables_in(*atoms) <= sizes for atoms in macs.terms) else Macs({}, 1)
        for macs in cost(model).by_operator.values()
    )
    return Greatest(total.terms), total.unknown


def _macs(count: Dim) -> Macs:
    is_of_sizes = isinstance(count, int) or all(source.is_size for source in count.variables)
    return Macs(terms_of(count)) if is_of_sizes and count is not UNKNOWN else Macs({}, 1)


def _added(parts: Iterable[Macs]) -> Macs:
    terms: Counter[tuple[Size, ...]] = Counter()
    unknown = 0
    for part in parts:
        terms.update(part.terms)
        unknown += part.unknown
    return Macs({atoms: factor for atoms, factor in terms.items() if factor}, unknown)


class _Counter:
    def __init__(self, model: Model) -> None:
        self._trips = facts_of(model).walk.trips
        self.of_graph = cache(self._of_graph)  # Several calls can share one body.

    def _of_graph(self, graph: Graph) -> dict[str, Macs]:
        parts = defaultdict(list)
        for node in graph.nodes:
            for operator, macs in self._of_node(node).items():
                if macs.terms or macs.unknown:
                    parts[operator].append(macs)
        return {operator: _added(counts) for operator, counts in parts.items()}

    def _of_node(self, node: Node) -> dict[str, Macs]:
        if node.body:
            return self.of_graph(node.body)
        if not (node.subgraphs and node.schema and node.schema.provider == "onnx"):
            return {node.operator: _macs(self._own(node))}
        bodies = [self.of_graph(body) for body in node.subgraphs if body.reach != "never"]
        if node.op_type == "If":
            return _dearest(bodies)
        trips = self._trips.get(node.subgraphs[0], UNKNOWN) if node.may_run else UNKNOWN
        return {
            operator: _added([_macs(from_terms(dict(macs.terms)) * trips), Macs({}, macs.unknown)])
            for body in bodies
            for operator, macs in body.items()
        }

    def _own(self, node: Node) -> Dim:
        if not ((record := node.record) and record.macs):
            return 0 if node.schema and (record or node.schema.provider == "onnx") else UNKNOWN
        try:
            count = record.macs(InferenceContext.after(node)) if node.may_run else UNKNOWN
            return count if isinstance(count, Size) else count.__index__()
        except (Fault, ZeroDivisionError):
            return UNKNOWN
        except Exception as error:
            problem = f"the cost of {node.operator} failed at {node.location}: {error!r}"
            raise OperatorError(problem) from error


def _dearest(branches: list[dict[str, Macs]]) -> dict[str, Macs]:
    """The branch that costs the most, or the greater of their sums where that depends on sizes."""
    if len(branches) < 2:
        return branches[0] if branches else {}
    totals = [_added(branch.values()) for branch in branches[:2]]
    first, second = (from_terms(dict(total.terms)) for total in totals)
    most = Size.maximum(first, second)
    if most is not UNKNOWN:
        for branch, own, other in zip(branches, (first, second), totals[::-1], strict=False):
            if most == own and not other.unknown:
                return branch
    return {"If": _added([_macs(most), *(Macs({}, total.unknown) for total in totals)])}
