"""A model under its configuration, as Triton's ONNX Runtime backend sees the two."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from onnx import checker, shape_inference

from onnxlint import Context, Model, Value
from onnxlint_triton.config import CONFIG, FREE, Config, Dims, Port, is_version, read_config
from onnxlint_triton.pbtxt import InvalidError

DEFAULT_MAX_BATCH_SIZE = 4

Shape = tuple[int | str | None, ...]


class Serving:
    def __init__(self, model: Model, config: Config) -> None:
        self.model, self.config = model, config
        self.inputs = {v.name: v for v in (*model.fed_inputs, *model.overridable_weights)}
        self.outputs = {value.name: value for value in model.graph.outputs}
        self.max_batch_size = config.max_batch_size
        if not self.max_batch_size and config.is_completed and self._can_batch():
            self.max_batch_size = DEFAULT_MAX_BATCH_SIZE
        for port in () if self.max_batch_size else (*config.inputs, *config.outputs):
            if not port.shape:
                problem = "reshape cannot be empty while max_batch_size is 0"
                raise InvalidError(port.field.line_of("reshape"), problem)

    @property
    def batching(self) -> str:
        if self.max_batch_size == self.config.max_batch_size:
            return f"max_batch_size is {self.max_batch_size}"
        return f"Triton completes this file with a max_batch_size of {self.max_batch_size}"

    def pairs(self) -> Iterator[tuple[Port, Value]]:
        """The entries whose name the model has."""
        config = self.config
        for ports, values in ((config.inputs, self.inputs), (config.outputs, self.outputs)):
            yield from ((port, values[port.name]) for port in ports if port.name in values)

    def full_shape(self, port: Port) -> Dims:
        if port.is_ragged:
            return (FREE,)
        return (FREE, *port.shape) if self.max_batch_size else port.shape

    def has_own_shape(self, port: Port) -> bool:
        """Whether the server joins or splits its requests otherwise than along a batch axis."""
        is_split = port.field.name == "output" and port.name in dict(self.config.batch_outputs)
        return port.is_ragged or is_split

    def loaded_shape(self, value: Value) -> Shape | None:
        """The declared shape, with the numbers that ONNX Runtime is sure to infer for an output."""
        declared, inferred = declared_shape(value), value.type and value.type.shape
        if value.is_input or not (declared and inferred) or len(declared) != len(inferred):
            return declared
        shape = list(declared)
        for axis, size in enumerate(inferred):
            is_news = isinstance(size, int) and not isinstance(declared[axis], int)
            if is_news and self._sizes_by_onnx.get((value.name, axis)) == size:
                shape[axis] = size
        return tuple(shape)

    @cached_property
    def _sizes_by_onnx(self) -> dict[tuple[str, int], int]:
        """ONNX Runtime runs onnx's inference as it loads, which finds less than onnxlint's."""
        try:
            outputs = shape_inference.infer_shapes(self.model.proto).graph.output
        except (shape_inference.InferenceError, checker.ValidationError, ValueError):
            return {}
        return {
            (output.name, axis): size.dim_value
            for output in outputs
            for axis, size in enumerate(output.type.tensor_type.shape.dim)
            if size.HasField("dim_value")
        }

    def at(self, line: int) -> tuple[Path, int]:
        return self.config.path, line

    def _can_batch(self) -> bool:
        values = (*self.model.fed_inputs, *self.model.graph.outputs)
        shapes = (value.type and value.type.shape for value in values)
        return all(shape and not isinstance(shape[0], int) for shape in shapes)


def declared_shape(value: Value) -> Shape | None:
    return value.declared_type.shape if value.declared_type else None


def find_serving(ctx: Context) -> Serving | tuple[Path, InvalidError] | None:
    made = ctx.cached(_slot)
    if not made:
        made.append(_read(ctx))
    return made[0]


def _slot(model: Model) -> list[Serving | tuple[Path, InvalidError] | None]:
    return []


def _read(ctx: Context) -> Serving | tuple[Path, InvalidError] | None:
    if ctx.model.path is None:
        return None
    artifact, name = Path(os.path.abspath(ctx.model.path)), CONFIG
    # A model with external weights may be a folder of any name, NAME/1/FOLDER/model.onnx.
    if artifact.name == "model.onnx" and not is_version(artifact.parent.name):
        artifact, name = artifact.parent, f"../{name}"
    if not (path := ctx.beside(name)):
        return None
    try:
        if not (config := read_config(path, artifact)):
            return None
        # The sizes of `--dim` are this run's, and Triton does not know them.
        return Serving(ctx.load(ctx.model.proto) if ctx.model.declared.dims else ctx.model, config)
    except InvalidError as error:
        return path, error
