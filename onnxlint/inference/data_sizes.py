"""Nodes that work for only some of the counts that NonZero and its like can come to."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from onnxlint.index.graph import Node, Value
from onnxlint.index.model import Model
from onnxlint.inference import inputs
from onnxlint.inference.observations import Observation, Topic
from onnxlint.inference.requirements.collecting import Collector
from onnxlint.inference.walk import Walk
from onnxlint.ranges import LARGEST
from onnxlint.symbolic import periods
from onnxlint.symbolic.formula import Variable, counts_in
from onnxlint.symbolic.rewriting import Rewriter
from onnxlint.symbolic.size import UNKNOWN, Size

_TYPICAL = (32, 2**10 * 3 * 5 * 7)  # For the inputs' sizes, where a demand is on those too.
_HINT = "take the size from the result with Shape, pad the result, or guard these nodes with an If"


def observations(model: Model, walk: Walk) -> Iterator[Observation]:
    follows_data = cache(lambda count: _reads_data(walk.counts[count][0]))
    for graph in model.graphs:
        for each in walk.passes[graph].observations if graph.reach != "never" else ():
            if each.topic == Topic.DATA_SIZE and follows_data(count := min(each.variables)):
                message = f"{each.message}, but {_range_of(*walk.counts[count])}"
                hint = "pad the result to one size, or collect the tensors in a sequence"
                yield each._replace(message=message, hint=hint)
    seen = set()
    for claim in Collector(walk, model, {*inputs.first_axes(model), *walk.counts}).claims:
        if len(counts := counts_in(claim.condition)) != 1 or claim.node.fault:
            continue
        [count] = counts
        source, size = walk.counts[count]
        need = (claim.node, count) not in seen and _need(
            claim.condition, count, *_span(count, walk)
        )
        if need and follows_data(count):
            seen.add((claim.node, count))
            reason = f", {claim.reason}" * bool(claim.because)
            message = f"{claim.node.op_type} needs {need}{reason}; but {_range_of(source, size)}"
            key = source.stable_location
            yield Observation(Topic.DATA_SIZE, claim.node, message, _HINT, source.location, key)


def _range_of(source: Node, size: Size) -> str:
    span = f"{size.low:.0f} or more" if size.high >= LARGEST else f"{size.low:.0f} to {size.high}"
    return f"{source.op_type} at {source.location} gives {span}, depending on the data"


def _span(count: Variable, walk: Walk) -> tuple[int, int]:
    """What the data can make it. Whether a loop starts at all may be the caller's choice."""
    source, size = walk.counts[count]
    starts = walk.entered[source.subgraphs[0]] if source.operator == "Loop" else UNKNOWN
    is_chosen = starts is not UNKNOWN and not counts_in(starts)
    return max(int(size.low), is_chosen), int(min(size.high, LARGEST - 1))


def _need(condition: Size, count: Variable, least: int, most: int) -> str | None:
    """What a condition asks of a count, unless all will do, or none, or it is a mere ceiling."""
    others = condition.variables - {count}
    needs = set()
    for typical in _TYPICAL if others else _TYPICAL[:1]:
        alone = Rewriter(dict.fromkeys(others, (typical, typical)))(condition)
        found = periods.stretches((alone,)) if isinstance(alone, Size) else None
        if found is None or (ends := periods.ends(found, least, most)) is None:
            return None
        first, last = ends
        following = periods.ends(found, first + 1, most)
        if first > least and following == (last, last) and (last < most or last > first + 1):
            needs.add(f"{first} or {last}")
        elif first > least:
            needs.add(f"{'exactly' if first == last < most else 'at least'} {first}")
        elif others:
            return None
        elif first == last:
            needs.add(f"exactly {first}")
        elif following and following[0] > first + 1:
            needs.add(f"a count such as {following[0]}")
        else:
            return None
    if len(needs) > 1:
        return "a number of results that the inputs' sizes fix"
    [need] = needs
    return need if "count" in need else f"{need} result{'s' * (not need.endswith(' 1'))}"


def _reads_data(source: Node) -> bool:
    """Whether the elements of an input reach what a node finds, and not only their shape."""
    is_loop = source.operator == "Loop"
    waiting = [source.subgraphs[0].outputs[0]] if is_loop else list(source.reads)
    seen = set(waiting)
    while waiting:
        value = waiting.pop()
        if value.graph.kind == "main" and value.is_input and not value.initializer:
            return True
        fresh = set(filter(None, _sources(value))) - seen
        seen |= fresh
        waiting += fresh
    return False


def _sources(value: Value) -> Iterator[Value | None]:
    graph, node = value.graph, value.producer
    if node and node.operator not in ("Shape", "Size") and value.constant is None:
        yield from node.reads
    elif value.is_input and not value.initializer:
        position = graph.inputs.index(value)
        yield from (call.input(position) for call in graph.callers)
        if graph.owner and graph.owner.operator != "Loop":
            yield from graph.owner.inputs
        elif graph.owner and position:
            yield from (graph.owner.input(position), *islice(graph.outputs, position - 1, position))
