"""Nodes that work for only some of the counts that NonZero and its like can come to."""

from collections.abc import Iterator

from onnxlint.analysis.dependence import Dependence
from onnxlint.index.graph import Node
from onnxlint.index.model import Model
from onnxlint.index.observation import Observation
from onnxlint.inference import inputs
from onnxlint.inference.walk import Walk
from onnxlint.limits import LARGEST
from onnxlint.observations import CountNeeded, Relation, UnevenStack
from onnxlint.requirements.collecting import Collector
from onnxlint.symbolic import periods
from onnxlint.symbolic.formula import Variable, counts_in
from onnxlint.symbolic.rewriting import Rewriter
from onnxlint.symbolic.size import UNKNOWN, Size

_TYPICAL = (32, 2**10 * 3 * 5 * 7)  # For the inputs' sizes, where a demand is on those too.
Need = tuple[Relation, tuple[int, ...]]


def observations(model: Model, walk: Walk) -> Iterator[Observation[object]]:
    if not walk.counts:
        return
    for graph in model.graphs:
        for seen in walk.passes[graph].observations:
            is_stacked = isinstance(stack := seen.detail, UnevenStack) and _follows_data(
                stack.source
            )
            if is_stacked and graph.reach != "never":
                yield seen._replace(sizes=frozenset())
    reported = set()
    for claim in Collector(walk, model, {*inputs.first_axes(model), *walk.counts}).claims:
        if len(counts := counts_in(claim.condition)) != 1 or claim.node.fault:
            continue
        [count] = counts
        source, size = walk.counts[count]
        is_new = (claim.node, count) not in reported
        need = is_new and _need(claim.condition, count, *_span(count, walk))
        if need and _follows_data(source):
            reported.add((claim.node, count))
            yield Observation(claim.node, CountNeeded(source, size, *need, claim.reason), "runs")


def _follows_data(source: Node) -> bool:
    """Whether the elements of an input, or chance, decide what a node finds or when a loop ends."""
    dependence: Dependence = source.graph.model.cached(Dependence)
    deciding = source.subgraphs[0].outputs[:1] if source.operator == "Loop" else source.reads
    return any(dependence.reads(value) or dependence.is_random(value) for value in deciding)


def _span(count: Variable, walk: Walk) -> tuple[int, int]:
    """What the data can make it. Whether a loop starts at all may be the caller's choice."""
    source, size = walk.counts[count]
    starts = walk.entered[source.subgraphs[0]] if source.operator == "Loop" else UNKNOWN
    is_chosen = starts is not UNKNOWN and not counts_in(starts)
    return max(int(size.low), is_chosen), int(min(size.high, LARGEST - 1))


def _need(condition: Size, count: Variable, least: int, most: int) -> Need | None:
    """What a condition asks of a count, unless all will do, or none, or it is a mere ceiling."""
    others = condition.variables - {count}
    needs: set[Need] = set()
    for typical in _TYPICAL if others else _TYPICAL[:1]:
        alone = Rewriter(dict.fromkeys(others, (typical, typical)))(condition)
        found = periods.stretches((alone,)) if isinstance(alone, Size) else None
        if found is None or (ends := periods.ends(found, least, most)) is None:
            return None
        first, last = ends
        following = periods.ends(found, first + 1, most)
        if first > least and following == (last, last) and (last < most or last > first + 1):
            needs.add(("either", (first, last)))
        elif first > least:
            needs.add(("exactly" if first == last < most else "at least", (first,)))
        elif others:
            return None
        elif first == last:
            needs.add(("exactly", (first,)))
        elif following and following[0] > first + 1:
            needs.add(("such as", following[:1]))
        else:
            return None
    return ("tied to the inputs", ()) if len(needs) > 1 else needs.pop()
