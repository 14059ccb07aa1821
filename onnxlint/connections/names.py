"""From connections as they are written to the outputs and inputs that they name."""

import re
from collections.abc import Iterator, Sequence

from onnxlint.errors import Error
from onnxlint.index.connection import Connection, Mismatch
from onnxlint.index.graph import Value
from onnxlint.phrases import nearest, quoted

_HINT = "correct the name, or export both models again with one version of the exporter"


def spelt_out(written: Sequence[Connection]) -> tuple[list[Connection], list[Mismatch]]:
    """A pattern may leave an output unused, but no input unfed."""
    pairs = {connection: list(_pairs(connection)) for connection in written}
    found = list(dict.fromkeys(pair for own in pairs.values() for pair in own))
    fed = {(connection.sink, connection.input) for connection in found}
    missing = []
    for connection, own in pairs.items():
        source, output, sink, input_ = connection
        wanted = list(_fitting(input_, sink.graph.inputs))
        if not wanted:
            missing.append(_absent(connection, "input"))
        elif not own:
            missing.append(_absent(connection, "output"))
        for value, parts in wanted if own else ():
            if (sink, value.name) not in fed and not value.initializer:
                unfed = Connection(source, _filled(output, parts), sink, value.name)
                missing.append(_absent(unfed, "output"))
    return found, missing


def _pairs(connection: Connection) -> Iterator[Connection]:
    source, output, sink, input_ = connection
    if output.count("*") != input_.count("*"):
        raise Error(f"{quoted(output)} and {quoted(input_)} must have as many * as each other")
    outputs = {value.name for value in source.graph.outputs}
    for value, parts in _fitting(input_, sink.graph.inputs):
        if (name := _filled(output, parts)) in outputs:
            yield Connection(source, name, sink, value.name)


def _fitting(pattern: str, values: Sequence[Value]) -> Iterator[tuple[Value, Sequence[str]]]:
    """Each with what the stars stand for. An earlier star takes as little as it can."""
    first, *others = map(re.escape, pattern.split("*"))
    steps = [f"(?>(.*?){text})" for text in others[:-1]] + [f"(.*){text}" for text in others[-1:]]
    for value in values:
        if match := re.fullmatch(first + "".join(steps), value.name, re.DOTALL):
            yield value, match.groups()


def _filled(pattern: str, parts: Sequence[str]) -> str:
    return "".join(a + b for a, b in zip(pattern.split("*"), [*parts, ""], strict=True))


def _absent(connection: Connection, side: str) -> Mismatch:
    source, output, sink, input_ = connection
    giver, taker = connection.names
    if side == "input":
        name, values = input_, sink.graph.inputs
        message = f"{taker} has no input {quoted(name)}"
        message += f", to take {quoted(output)} of {giver}"
    else:
        name, values = output, source.graph.outputs
        message = f"{giver} has no output {quoted(name)}"
        message += f", to feed {quoted(input_)} of {taker}"
    # Another layer's name is as near as a misspelling, and is no help.
    numbers = re.findall(r"\d+", name)
    meant = nearest(name, (v.name for v in values if re.findall(r"\d+", v.name) == numbers), 0.8)
    return Mismatch(
        connection, "name", message, f"did you mean {quoted(meant)}?" if meant else _HINT
    )
