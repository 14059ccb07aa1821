"""The one forward walk: a fact for each value, from the facts of those that it comes from."""

from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter
from typing import Generic, TypeVar

from onnxlint.index.graph import Node, Value

Fact = TypeVar("Fact")


class Flow(Generic[Fact]):
    """`flow[value]` is one kind of fact. Only what it depends on is visited, and only once.

    Args:
        transfer: Gives a value's fact, from those of its sources. A value that no node computes has
            no sources, unless it is a function's input. In a cycle, one source is missing.
        follows: The sources of a node's results. By default, all that it reads.
        from_callers: Whether the sources of a function's input are what its calls pass.
    """

    def __init__(
        self,
        transfer: Callable[[Value, Mapping[Value, Fact]], Fact],
        *,
        follows: Callable[[Node], Iterable[Value | None]] | None = None,
        from_callers: bool = True,
    ) -> None:
        self._transfer = transfer
        self._follows = follows or attrgetter("reads")
        self._from_callers = from_callers
        self._facts: dict[Value, Fact] = {}

    def __getitem__(self, wanted: Value) -> Fact:
        facts = self._facts
        # A stack of its own, because graphs are deep. Sources lie above the value that they feed.
        pending = [wanted]
        entered: dict[Node | Value, Iterable[Value | None]] = {}
        while pending:
            value = pending[-1]
            node = value.producer
            if value in facts:
                pending.pop()
            elif (sources := entered.get(node or value)) is None:
                sources = [*self._follows(node)] if node else self._passed(value)
                entered[node or value] = sources
                for source in reversed(sources):
                    if source and (source.producer or source) not in entered:
                        pending.append(source)
            else:
                known = {}  # A plain loop: this runs for every node, and a comprehension is a call.
                for source in sources:
                    if source and source in facts:
                        known[source] = facts[source]
                for result in node.outputs if node else (value,):
                    if result and result.producer is node:
                        facts[result] = self._transfer(result, known)
        return facts[wanted]

    def _passed(self, value: Value) -> list[Value | None]:
        if not (self._from_callers and value.is_input and value.graph.callers):
            return []
        position = value.graph.inputs.index(value)
        return [call.input(position) for call in value.graph.callers]
