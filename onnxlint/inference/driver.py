"""Running inference over a whole model, and deciding which of its remarks stand."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from onnxlint import limits
from onnxlint.errors import LimitError
from onnxlint.index.calls import CallGraph
from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model, file_of
from onnxlint.inference import inputs, interface, symbols
from onnxlint.inference.operators import Output
from onnxlint.inference.remarks import Kind, Remark
from onnxlint.inference.walk import Walk

# What a remark in doubt becomes, if the checker sees it too.
_CONFIRMED_AS = {
    Kind.STALE_SHAPE: Kind.DECLARATION,
    Kind.TOLERATED: Kind.OPERAND,
    Kind.RUNTIME_ONLY: Kind.RUNTIME_ONLY,
}
_WARNINGS = (Kind.STALE_SHAPE, Kind.OFF_SPECIFICATION, Kind.FAILING_BRANCH)


class Reach(IntEnum):
    """Whether a scope runs when the model does."""

    NEVER = 0  # A branch whose condition is constant, or a function that nothing calls.
    SOMETIMES = 1
    ALWAYS = 2


class Inferred(NamedTuple):
    """What inference found, besides the types that it wrote onto the index."""

    remarks: Mapping[Kind, Sequence[Remark]]
    calls: CallGraph


def inferred(model: Model) -> Inferred:
    found: Inferred = model._inferred
    return found


def infer(model: Model, dims: Mapping[str, int]) -> None:
    """Writes types, constants, bodies and faults onto `model`. Raises `LimitError`."""
    walk, reach = _walk(model, dims, as_checker=False)
    model.graphs = list(reach)
    model._by_operator = None
    for graph, level in reach.items():
        graph.reach = ("never", "sometimes", "always")[level]
    for node in model.nodes() if model.functions else ():
        if node.body:
            node.body.callers.append(node)
    by_kind = defaultdict(list)
    standing = list(_standing(model, walk, reach))
    rejected = {
        remark.subject for remark in standing if remark.kind in (Kind.OPERAND, Kind.RUNTIME_ONLY)
    }
    always = (r for g, level in reach.items() if level is Reach.ALWAYS for r in walk.remarks[g])
    for remark in (*standing, *interface.remarks(model, always, walk.declarations.overruled)):
        if remark.kind is not Kind.OFF_SPECIFICATION or remark.subject not in rejected:
            by_kind[remark.kind].append(remark)
    model._inferred = Inferred(dict(by_kind), walk.calls)
    if inputs.unnamed_sizes(model):
        public = cache(symbols.without_private_names)
        for graph in model.graphs:
            for value in graph.values.values():
                value.type = value.type and public(value.type)


def _walk(
    model: Model, dims: Mapping[str, int], as_checker: bool
) -> tuple[Walk, dict[Graph, Reach]]:
    if len(model.functions) > limits.FUNCTIONS:
        raise LimitError(
            f"the model has {len(model.functions):,} functions, and onnx allows "
            f"{limits.FUNCTIONS:,}",
            "inline some of them",
        )
    walk = Walk(model, dims, as_checker)
    types = [value.declared_type for value in model.graph.inputs]
    walk.subgraph(
        model.graph, list(map(Output.of, types if as_checker else inputs.types(model, dims)))
    )
    reach: dict[Graph, Reach] = {}
    _trace(walk, model.graph, Reach.ALWAYS, reach)
    called = {node.function for graph in reach for node in graph.nodes if node.body}
    for function in model.functions:
        if function not in called:
            walk.subgraph(function, [])
            for scope in function.scopes():
                reach[scope] = Reach.NEVER
    return walk, reach


def _trace(walk: Walk, graph: Graph, level: Reach, reach: dict[Graph, Reach]) -> None:
    if reach.get(graph, -1) >= level:
        return
    reach[graph] = level
    for node in graph.nodes:
        for subgraph in node.subgraphs:
            taken = walk.taken.get(subgraph, True)
            own = Reach.SOMETIMES if taken is None else Reach.ALWAYS if taken else Reach.NEVER
            _trace(walk, subgraph, min(level, own), reach)
        if node.body:
            _trace(walk, node.body, level, reach)


def _standing(model: Model, walk: Walk, reach: Mapping[Graph, Reach]) -> Iterator[Remark]:
    """The remarks, with those in doubt settled by what `onnx.checker` would say.

    This inference knows more than the checker, and trusts less. So a fault in a branch that need
    not run, or a refuted declaration, stops the model only if the checker sees it too. And where a
    declaration was set aside, the checker may see a fault that is not seen here.
    """

    @cache
    def checker_remarks() -> dict[tuple[bool, str], Remark]:
        twin, seen = _walk(Model(file_of(model)), {}, as_checker=True)
        return {
            _identity(remark): remark
            for graph, level in seen.items()
            for remark in twin.remarks[graph]
            # It checks the form of a function that nothing calls, but infers nothing there.
            if level is not Reach.NEVER or remark.kind in (Kind.OPERAND_COUNT, Kind.ATTRIBUTE)
        }

    is_faulty = False
    for graph, level in reach.items():
        is_avoidable = level is Reach.SOMETIMES and walk.remarks[graph] and _avoidable(graph, reach)
        for remark in walk.remarks[graph]:
            if remark.names:
                continue
            depends_on_input = is_avoidable and remark.kind in (Kind.OPERAND, Kind.INDEX)
            doubtful = remark.kind in _CONFIRMED_AS or level is Reach.NEVER or depends_on_input
            if doubtful and _identity(remark) in checker_remarks():
                remark = _confirmed(remark)
            elif remark.kind in (Kind.TOLERATED, Kind.RUNTIME_ONLY):
                continue
            elif level is Reach.NEVER:
                if isinstance(remark.subject, Node):
                    remark.subject.fault = None
                continue
            elif depends_on_input:
                message = f"when this branch runs, {remark.message}"
                remark = remark._replace(kind=Kind.FAILING_BRANCH, message=message)
            is_faulty |= remark.kind not in _WARNINGS
            yield remark
    if not is_faulty and (walk.ignored_default or walk.declarations.overruled):
        yield from map(_confirmed, checker_remarks().values())


def _avoidable(graph: Graph, reach: Mapping[Graph, Reach]) -> bool:
    """Whether a run can go around a scope that fails, by a branch in which nothing does."""
    while graph.owner:
        for other in graph.owner.subgraphs:
            if reach[other] and other is not graph and not any(node.fault for node in other.nodes):
                return True
        graph = graph.owner.graph
    return reach[graph] is not Reach.ALWAYS


def _identity(remark: Remark) -> tuple[bool, str]:
    return remark.kind in (Kind.STALE_SHAPE, Kind.DECLARATION), remark.subject.location


def _confirmed(remark: Remark) -> Remark:
    return remark._replace(kind=_CONFIRMED_AS.get(remark.kind, remark.kind))
