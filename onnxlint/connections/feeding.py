"""The order in which connected models are fed, and the ways to feed each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from onnxlint import limits
from onnxlint.connections.ports import taken_type
from onnxlint.connections.stages import Stage, Variables
from onnxlint.errors import Error
from onnxlint.index.connection import Connection
from onnxlint.index.model import Model


def stages(connections: Sequence[Connection]) -> Iterator[Stage]:
    """Each model that is fed, once for each model that can feed it in another's place."""
    pool, ways = Variables(), dict[Model, list[Stage]]()
    incoming = _without_cycles(connections)
    for model in TopologicalSorter(incoming).static_order():
        options = [
            dict.fromkeys(own, stage)
            for source, own in incoming.get(model, {}).items()
            for stage in ways[source]
        ]
        chosen = {frozenset(feeds.items()): feeds for feeds in _together(options)}
        if len(chosen) > limits.FEEDINGS:
            raise Error(f"{model.path} can be fed in more than {limits.FEEDINGS} ways")
        ways[model] = [Stage(model, feeds, pool) for feeds in chosen.values() or [{}]]
        yield from (stage for stage in ways[model] if stage.feeds)


def _without_cycles(
    connections: Sequence[Connection],
) -> dict[Model, dict[Model, list[Connection]]]:
    """By sink and by source. The caller ends a cycle, so what closes one carries nothing."""
    starts = {(c.source, c.sink) for c in connections if _is_declared_anew(c)}
    pairs = dict.fromkeys((c.source, c.sink) for c in connections)
    sources: dict[Model, set[Model]] = defaultdict(set)
    for source, sink in sorted(pairs, key=starts.__contains__):
        sources[sink].add(source)
        try:
            TopologicalSorter(sources).prepare()
        except CycleError:
            sources[sink].remove(source)
    incoming: dict[Model, dict[Model, list[Connection]]] = defaultdict(dict)
    for connection in connections:
        if connection.source in sources[connection.sink]:
            incoming[connection.sink].setdefault(connection.source, []).append(connection)
    return incoming


def _is_declared_anew(connection: Connection) -> bool:
    """Whether the input has a declaration of its own, which a cycle should start from."""
    source, _, sink, name = connection
    shape = (taken.shape if (taken := taken_type(connection)) else None) or ()
    sizes = {*shape, *(f"{name}[{axis}]" for axis in range(len(shape)))}
    own = sink.declared.dims.keys() - source.declared.dims.keys()
    return name in sink.declared.values or not sizes.isdisjoint(own)


def _together(options: Sequence[dict[Connection, Stage]]) -> Iterator[dict[Connection, Stage]]:
    """Each option, with the first of the others for each input that it leaves unfed."""
    for option in options:
        feeds = {connection.input: (connection, stage) for connection, stage in option.items()}
        for other in options:
            if all(connection.input not in feeds for connection in other):
                feeds |= {c.input: (c, stage) for c, stage in other.items()}
        yield dict(feeds.values())
