"""The one engine: a fact for each value, from the facts of its neighbours."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from heapq import heappop, heappush
from itertools import filterfalse
from typing import Generic, NamedTuple, TypeVar

from onnxlint import limits
from onnxlint.analysis.edges import Edges, Follows
from onnxlint.errors import Error
from onnxlint.index.graph import Graph, Node, Value

Fact = TypeVar("Fact")
_PATIENCE = 2  # How often a fact may change around a loop before it is widened.


class _Frame(NamedTuple, Generic[Fact]):
    """The facts of the whole model, or those of a function's body for some of its calls."""

    facts: dict[Value, Fact]
    calls: Sequence[Node] = ()
    unknown: Container[Value] = ()  # What the calls pass, and a loop has not yet come round to.


# What one value's fact is made from: its sources; the calls that lead to one, by their body; and
# what it needs, which is the sources of its own frame and all that those calls pass.
_Step = tuple[Sequence[Value], Mapping[Graph, Sequence[Node]], Sequence[Value]]


class Flow(Generic[Fact]):
    """`flow[value]` is one kind of fact. Only what it depends on is visited, and nothing twice.

    Args:
        transfer: Gives a value's fact from those of its sources: the values that it is computed
            from. Around a cycle, one source is missing at first.
        follows: The operands that a node's results are computed from. By default, all it reads.
        from_callers: Whether a function's inputs and outputs are joined to those of all its calls.
        backward: The sources of a value are the values that are computed from it.
        into_bodies: Facts pass through subgraphs and functions, and not around them. A loop is
            followed until no fact changes, and a function once for each call with other facts, so
            those must be hashable. Without `follows`, what steers a node is a source too.
        widen: `widen(old, new)` takes the place of a fact that keeps changing around a loop.
    """

    def __init__(
        self,
        transfer: Callable[[Value, Mapping[Value, Fact]], Fact],
        *,
        follows: Follows | None = None,
        from_callers: bool = True,
        backward: bool = False,
        into_bodies: bool = False,
        widen: Callable[[Fact, Fact], Fact] | None = None,
    ) -> None:
        self._transfer = transfer
        self._backward = backward
        self._into_bodies = into_bodies
        self._widen = widen
        self._edges = Edges(follows, from_callers, into_bodies)
        self._sources = self._edges.after if backward else self._edges.before
        self._whole = _Frame[Fact]({})
        self._frames: dict[Hashable, _Frame[Fact]] = {}
        self._budget = limits.INFERRED_BODY_NODES

    def __getitem__(self, wanted: Value) -> Fact:
        return self._solve(wanted, self._whole)

    def _solve(self, wanted: Value, frame: _Frame[Fact]) -> Fact:
        """Depth first, with a stack of its own, because graphs are deep."""
        facts, pending = frame.facts, [wanted]
        steps: dict[Value, _Step] = {}
        order: list[Value] = []
        heads = []  # The places in `order` of those that came before one of their sources.
        while pending:
            if (value := pending[-1]) in facts or value in frame.unknown:
                pending.pop()
                continue
            if is_new := value not in steps:
                steps[value] = self._step(value, frame)
            _, _, needs = step = steps[value]
            if is_new:
                pending += filterfalse(steps.__contains__, reversed(needs))
                if pending[-1] is not value:
                    continue
            if self._into_bodies and not all(map(facts.__contains__, needs)):
                heads.append(len(order))
            facts[pending.pop()] = self._evaluate(value, step, facts)
            order.append(value)
        if heads:
            self._settle([(value, steps[value]) for value in order], set(heads), facts)
        return facts[wanted]

    def _settle(
        self, order: Sequence[tuple[Value, _Step]], heads: set[int], facts: dict[Value, Fact]
    ) -> None:
        """Passes changes on until there are none. The earliest goes first, so loops end in turn."""
        readers = defaultdict(set)
        for place, (_, (_, _, needs)) in enumerate(order):
            for source in needs:
                readers[source].add(place)
        stale, queued, changes = sorted(heads), set(heads), Counter[int]()
        while stale:
            queued.remove(place := heappop(stale))
            value, step = order[place]
            old, new = facts[value], self._evaluate(value, step, facts)
            if place in heads and new != old:
                changes[place] += 1
                if changes[place] > len(order) + limits.LOOP_ROUNDS:
                    raise Error(f"the fact of {value.location} keeps changing: give Flow a `widen`")
                if self._widen and changes[place] > _PATIENCE:
                    new = self._widen(old, new)
            if new != old:
                facts[value] = new
                for reader in readers[value] - queued:
                    queued.add(reader)
                    heappush(stale, reader)

    def _step(self, value: Value, frame: _Frame[Fact]) -> _Step:
        sources = self._sources(value, frame.calls)
        calls: dict[Graph, list[Node]] = {}
        if self._into_bodies:
            for node in value.uses if self._backward else [value.producer]:
                if node and node.body:
                    calls.setdefault(node.body, []).append(node)
        if not calls:
            return sources, calls, sources
        passed = (value for alike in calls.values() for value in self._passed(alike) if value)
        return sources, calls, [*(s for s in sources if s.graph not in calls), *passed]

    def _evaluate(self, value: Value, step: _Step, facts: Mapping[Value, Fact]) -> Fact:
        known, (sources, by_body, _) = {}, step
        for source in sources:
            if by_body and (calls := by_body.get(source.graph)):
                known[source] = self._solve(source, self._frame(source.graph, calls, facts))
            elif source in facts:
                known[source] = facts[source]
        return self._transfer(value, known)

    def _frame(
        self, body: Graph, calls: Sequence[Node], facts: Mapping[Value, Fact]
    ) -> _Frame[Fact]:
        """Calls that pass the same facts share one."""
        passed = self._passed(calls)
        key = body, *[(facts[value],) if value and value in facts else () for value in passed]
        if key not in self._frames:
            self._budget -= len(body.nodes)
            if self._budget < 0:
                most = limits.INFERRED_BODY_NODES
                raise Error(f"following each distinct function call takes more than {most:,} nodes")
            known = {value: facts[value] for value in passed if value and value in facts}
            self._frames[key] = _Frame(known, calls, {*filter(None, passed)} - known.keys())
        return self._frames[key]

    def _passed(self, calls: Sequence[Node]) -> list[Value | None]:
        sides = (call.outputs if self._backward else call.inputs for call in calls)
        return [value for side in sides for value in side]
