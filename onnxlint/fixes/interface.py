"""The unsafe repairs, which change what callers of the model see."""

import re
from collections.abc import Callable, Iterator

from onnxlint.analysis.declared_sizes import Dimension, is_anonymous, is_stand_in
from onnxlint.fixes import edits
from onnxlint.fixes.repair import Changed, Job, Note
from onnxlint.index.graph import Value
from onnxlint.index.model import Model
from onnxlint.phrases import quoted
from onnxlint.reading.strings import text


def unlist_weights(job: Job) -> Iterator[Note]:
    weights = job.subjects(Value)
    names = {value.name for value in weights}
    edits.remove_where(job.model.proto.graph.input, lambda info: text(info.name) in names)
    return (Changed(value.location, "removed the weight from the inputs") for value in weights)


def name_placeholders(job: Job) -> Iterator[Note]:
    return _name_sizes(job, is_stand_in)


def name_anonymous_sizes(job: Job) -> Iterator[Note]:
    return _name_sizes(job, is_anonymous)


def _name_sizes(job: Job, needs_name: Callable[[Dimension], bool]) -> Iterator[Note]:
    """Equal names promise equal sizes, so a name is shared only where inference proves that."""
    model, reported = job.model, job.subjects(Value)
    # The outputs wait for the next round, in which inference has the inputs' new names.
    inputs = [value for value in reported if value.is_input]
    values = {value.name: value for value in inputs or reported}
    namer, of_inputs = edits.Namer(_declared_names(model)), model.size_names
    chosen: dict[tuple[str, int], str] = {}  # An input may also be an output.
    for info in (*model.proto.graph.input, *model.proto.graph.output):
        if (value := values.get(text(info.name))) is None:
            continue
        dims = info.type.tensor_type.shape.dim
        shape = value.type.shape if value.type else None
        for axis, dim in enumerate(dims):
            if not needs_name(dim):
                continue
            if (name := chosen.get((value.name, axis))) is None:
                size = shape[axis] if shape and len(shape) == len(dims) else None
                name = str(size) if size in of_inputs else namer.fresh(_stem(value, axis))
                chosen[value.name, axis] = name
                yield Changed(value.location, f"named axis {axis} {quoted(name)}")
            dim.dim_param = name


def _stem(value: Value, axis: int) -> str:
    """ONNX wants an identifier of C."""
    return re.sub(r"\W+|^(?=\d)", "_", f"{value.name}_dim{axis}", flags=re.ASCII)


def _declared_names(model: Model) -> Iterator[str]:
    for graph in model.stored_graphs:
        for value in graph.values.values():
            shape = value.declared_type.shape if value.declared_type else None
            yield from (size for size in shape or () if isinstance(size, str))
