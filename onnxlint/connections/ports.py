"""What an output is and what an input takes, whatever the models are fed."""

from onnxlint.analysis.facts import facts_of
from onnxlint.index.connection import Connection, Kind, Mismatch
from onnxlint.index.graph import Value
from onnxlint.index.types import Type
from onnxlint.inference.known import SizedType, is_plain, known_of, with_sizes
from onnxlint.phrases import quoted, shortened
from onnxlint.symbolic.size import UNKNOWN, Size

_HINTS: dict[Kind, str] = {
    "type": "use models of one precision, or convert one with its inputs and outputs kept",
    "rank": "add or remove the axis in one of the models, as with Squeeze or Unsqueeze",
    "size": "use models that were exported together, from one checkpoint",
}


def given_type(output: Value) -> SizedType | None:
    """What inference finds, and for the rest what the file declares."""
    found = known_of(output).type
    stated: SizedType | None = with_sizes(output.declared_type, lambda name: None)
    if found is None or stated is None:
        return found or stated
    shape = stated.shape if found.shape is None else found.shape
    if shape and stated.shape and len(shape) == len(stated.shape):
        pairs = zip(shape, stated.shape, strict=True)
        shape = tuple(other if size in (None, UNKNOWN) else size for size, other in pairs)
    return found._replace(dtype=found.dtype or stated.dtype, shape=shape)


def taken_type(connection: Connection) -> Type | None:
    return connection.sink.graph.values[connection.input].declared_type


def port_mismatch(connection: Connection) -> Mismatch | None:
    output = facts_of(connection.source).free.graph.values[connection.output]
    given, taken = with_sizes(given_type(output), _spelt), taken_type(connection)
    if not (kind := _difference(given, taken)):
        return None
    source, sink = connection.names
    message = (
        f"{source} gives {quoted(connection.output)} as {given}, "
        f"but {sink} takes {quoted(connection.input)} as {taken}"
    )
    return Mismatch(connection, kind, message, _HINTS[kind])


def _spelt(size: Size) -> str | None:
    return shortened(str(size), 60) if is_plain(size) else None


def _difference(given: Type | None, taken: Type | None) -> Kind | None:
    if given is None or taken is None:
        return None
    if taken.kind == "optional" != given.kind:
        return _difference(given, taken.element)
    if given.kind != taken.kind or len({given.dtype, taken.dtype} - {None}) > 1:
        return "type"
    if given.shape is None or taken.shape is None:
        return _difference(given.element, taken.element)
    if len(given.shape) != len(taken.shape):
        return "rank"
    return "size" if given.shape_differs(taken) else None
