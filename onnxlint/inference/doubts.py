"""Which observations stand, once those in doubt are settled by what `onnx.checker` would say.

This inference knows more than the checker, and trusts less. So a fault in a branch that need not
run, or a refuted declaration, stops the model only if the checker sees it too. And where a
declaration was set aside, the checker may see a fault that is not seen here.
"""

from collections.abc import Iterator
from functools import cache

from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model, file_of
from onnxlint.index.observation import Observation
from onnxlint.inference import native
from onnxlint.inference.contents import INDEX_DTYPES
from onnxlint.inference.driver import walk_model
from onnxlint.inference.ranges import dtype_of
from onnxlint.inference.twins import Counterparts
from onnxlint.inference.walk import Walk
from onnxlint.observations import (
    AttributeFault,
    BadAttribute,
    Contradiction,
    Fault,
    Miscount,
    is_of_operands,
)

Seen = Observation[object]


def standing(model: Model, walk: Walk) -> Iterator[Seen]:
    """Those about sizes are for `dynamic_sizes` and `data_sizes` to judge."""
    checker_sees = cache(lambda: _checkers_view(model))
    is_faulty = False
    for graph in model.graphs:
        observations = [seen for seen in walk.passes[graph].observations if not seen.sizes]
        is_avoidable = graph.reach == "sometimes" and observations and _avoidable(graph)
        for seen in observations:
            is_of_input = is_of_operands(seen.detail) and not isinstance(
                seen.detail, AttributeFault
            )
            may_be_avoided = is_avoidable and is_of_input and seen.effect == "fails"
            is_for_checker = seen.effect in ("fails-checker", "fails-if-checked")
            is_stale = isinstance(seen.detail, Contradiction) and seen.effect == "runs"
            is_doubtful = may_be_avoided or is_for_checker or is_stale or graph.reach == "never"
            if is_doubtful and _identity(seen) in checker_sees():
                seen = _confirmed(seen)
            elif is_for_checker:
                continue
            elif graph.reach == "never":
                if isinstance(seen.subject, Node):
                    seen.subject.fault = None
                continue
            elif may_be_avoided:
                seen = seen._replace(effect="fails-in-branch")
            is_faulty |= seen.effect in ("fails", "fails-checker")
            yield seen
    if (walk.ignored_default or walk.declarations.overruled) and not is_faulty:
        yield from map(_confirmed, checker_sees().values())


def _checkers_view(model: Model) -> dict[tuple[bool, str], Seen]:
    twin = Model(file_of(model))
    walk = walk_model(twin, {}, None)
    ours = Counterparts(twin, model)
    return {
        _identity(seen): seen._replace(subject=ours(seen.subject))
        for graph in twin.graphs
        for seen in walk.passes[graph].observations
        # It checks the form of a function that nothing calls, but infers nothing there.
        if graph.reach != "never" or isinstance(seen.detail, Miscount | BadAttribute)
        if not _is_let_pass(seen, graph)
    }


def _is_let_pass(seen: Seen, graph: Graph) -> bool:
    """By runtimes, as they load the model."""
    if not isinstance(node := seen.subject, Node):
        return False
    if isinstance(seen.detail, Contradiction):  # GenAI's builder declares Constants' shapes wrong.
        return seen.detail.is_of_shape and node.operator == "Constant"
    if not (graph.owner and isinstance(seen.detail, Fault)):
        return False
    return native.is_late_check(node) or _is_hidden_from_loaders(node)


def _is_hidden_from_loaders(node: Node) -> bool:
    """The checker sees no constant of an outer scope, and ONNX Runtime no shape in a sequence."""
    outer = [value for value in node.reads if value.graph is not node.graph]
    if not any(value.constant and dtype_of(value) in INDEX_DTYPES for value in outer):
        return False
    earlier, pending = set(node.reads), node.reads
    for value in pending:
        sources = set(value.producer.reads if value.producer else ()) - earlier
        earlier |= sources
        pending += sources
    return any(value.type and value.type.kind == "sequence" for value in earlier)


def _avoidable(graph: Graph) -> bool:
    """Whether a run can go around a scope that fails, by a branch in which nothing does."""
    while graph.owner:
        for other in graph.owner.subgraphs:
            is_sound = not any(node.fault for node in other.nodes)
            if other is not graph and other.reach != "never" and is_sound:
                return True
        graph = graph.owner.graph
    return graph.reach != "always"


def _identity(seen: Seen) -> tuple[bool, str]:
    return isinstance(seen.detail, Contradiction), seen.subject.location


def _confirmed(seen: Seen) -> Seen:
    is_settled = seen.effect == "fails-if-checked" or isinstance(seen.detail, Contradiction)
    return seen._replace(effect="fails") if is_settled else seen
