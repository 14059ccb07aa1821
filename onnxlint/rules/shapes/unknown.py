"""Inputs and outputs whose type or shape the model does not state."""

import re
from collections.abc import Callable, Iterator, Sequence

from onnx import TensorShapeProto, TypeProto

from onnxlint import Context, FixContext, Model, Value, dtypes, rule
from onnxlint.opsets import is_later_ir, is_placeholder
from onnxlint.phrases import listed, quoted
from onnxlint.reading.strings import text
from onnxlint.rules import edits
from onnxlint.rules.producers import fitted

Dimension = TensorShapeProto.Dimension


@rule("unknown-input-shape", on=Model, family="shapes", severity="error")
def unknown_input_shape(model: Model, ctx: Context) -> None:
    """An input of the model has no type, no element type or no rank.

    ONNX requires all three of the main graph's inputs, though each size may be dynamic. Without
    them nothing downstream can be checked.
    """
    for value, info in zip(model.graph.inputs, model.proto.graph.input[:], strict=True):
        if lack := _lack(info.type, model):
            hint = 'declare it in full, such as float["batch", 3]; a scalar has the empty shape'
            ctx.report(value, f"the input {quoted(value.name)} has {lack}", hint=hint)


@rule("unknown-output-shape", on=Model, family="shapes", severity="error")
def unknown_output_shape(model: Model, ctx: Context) -> None:
    """An output of the model has no type, no element type or no rank.

    ONNX requires all three of the main graph's outputs, though each size may be dynamic.
    """
    for value, info in zip(model.graph.outputs, model.proto.graph.output[:], strict=True):
        if value.definitions and (lack := _lack(info.type, model)):
            is_known = value.type and value.type.dtype and value.type.shape is not None
            hint = f"declare it as {value.type}" if is_known else "declare its type and rank"
            ctx.report(value, f"the output {quoted(value.name)} has {lack}", hint=hint)


@rule("anonymous-size", on=Model, family="shapes", severity="warning")
def anonymous_size(model: Model, ctx: Context, *, first_axis: bool = False) -> None:
    """An input or output has a size that is neither a number nor a name.

    A name tells callers which sizes go together, and lets runtimes and `--dim` fix them. An unnamed
    first axis is the usual way to say "any number of rows", and counts only with `first-axis`.
    """
    for value, dims in ctx.cached(_interface):
        axes = [axis for axis, dim in enumerate(dims) if _is_anonymous(dim)]
        if axes and (first_axis or axes != [0]):
            message = f"{_called(value)} has no size or name for {_axes(axes)}"
            ctx.report(value, message, hint=_how_to_name(model), group="all")


@anonymous_size.fix(unsafe=True)
def name_anonymous_sizes(values: Sequence[Value], ctx: FixContext) -> None:
    """Gives each such size a name."""
    _name_sizes(values, ctx, _is_anonymous)


@rule("placeholder-size", on=Model, family="shapes", severity="warning")
def placeholder_size(model: Model, ctx: Context) -> None:
    """An input or output has a stand-in such as -1, 0, `?` or `None` for a dynamic size.

    ONNX has no such convention. Tools take -1 and 0 as real sizes, and a repeated `?` as a promise
    that those sizes are equal. If a tensor is really empty, suppress this.
    """
    for value, dims in ctx.cached(_interface):
        found = {
            axis: quoted(text(dim.dim_param)) if dim.dim_param else str(dim.dim_value)
            for axis, dim in enumerate(dims)
            if _is_stand_in(dim)
        }
        if found:
            written = listed(dict.fromkeys(found.values()))
            message = f"{_called(value)} has the placeholder {written} for {_axes(list(found))}"
            ctx.report(value, message, hint=_how_to_name(model), group="all")


@placeholder_size.fix(unsafe=True, order=edits.STRUCTURE)
def name_placeholders(values: Sequence[Value], ctx: FixContext) -> None:
    """Gives each such size a name."""
    _name_sizes(values, ctx, _is_stand_in)


@rule("dynamic-size", on=Model, family="shapes", severity="error")
def dynamic_size(
    model: Model, ctx: Context, *, static: bool = False, allowed: Sequence[str] | None = None
) -> None:
    """An input or output has a dynamic size that the configuration does not allow.

    Any is allowed until you set `static = true`, which allows none, or list the `allowed` names.

    ```toml
    [rules.dynamic-size]
    allowed = ["batch"]
    ```
    """
    if not static and allowed is None:
        return
    names = [] if allowed is None else list(allowed)
    hint = "export with fixed sizes" + (f", or name it {listed(names, 'or')}" if names else "")
    for value, _ in ctx.cached(_interface):
        shape = value.declared_type.shape if value.declared_type else None
        axes = [
            axis
            for axis, dim in enumerate(shape or ())
            if not isinstance(dim, int) and dim not in names
        ]
        if axes:
            message = f"{_called(value)} {value.declared_type} is dynamic in {_axes(axes)}"
            ctx.report(value, message, hint=hint)


def _how_to_name(model: Model) -> str:
    return fitted(
        model,
        'name each dynamic size, such as "length"',
        pytorch="in PyTorch, through `dynamic_shapes`",
        classical="give the name or the number in `initial_types`, in the place of `None`",
    )


def _lack(declared: TypeProto, model: Model) -> str | None:
    field = declared.WhichOneof("value")
    if field is None:
        return "no type"
    content = getattr(declared, field)
    if field in ("tensor_type", "sparse_tensor_type"):
        is_later = content.elem_type > 0 and is_later_ir(model.ir_version)
        if content.elem_type not in dtypes.NAMES and not is_later:
            return "no valid element type"
        return None if content.HasField("shape") else "no shape, not even a rank"
    if field == "map_type":
        is_whole = content.key_type in dtypes.NAMES and content.HasField("value_type")
    else:
        is_whole = content.name if field == "opaque_type" else content.HasField("elem_type")
    return None if is_whole else f"an incomplete {field.removesuffix('_type')} type"


def _interface(model: Model) -> list[tuple[Value, Sequence[Dimension]]]:
    """The tensors that callers see, with their declared sizes."""
    graph, proto = model.graph, model.proto.graph
    pairs = zip((*graph.inputs, *graph.outputs), (*proto.input[:], *proto.output[:]), strict=True)
    return [(v, info.type.tensor_type.shape.dim[:]) for v, info in pairs if not v.initializer]


def _called(value: Value) -> str:
    return f"the {'input' if value.is_input else 'output'} {quoted(value.name)}"


def _axes(axes: Sequence[int]) -> str:
    return f"{'axes' if len(axes) > 1 else 'axis'} {listed(axes)}"


def _is_anonymous(dim: Dimension) -> bool:
    """Whether it has neither a number nor a name."""
    return not dim.HasField("dim_value") and not dim.dim_param


def _is_stand_in(dim: Dimension) -> bool:
    """A placeholder such as -1, or a zero: an input or output is hardly ever meant to be empty."""
    return is_placeholder(dim.dim_value, dim.dim_param) or (
        dim.HasField("dim_value") and dim.dim_value == 0
    )


def _name_sizes(
    reported: Sequence[Value], ctx: FixContext, needs_name: Callable[[Dimension], bool]
) -> None:
    """Equal names promise equal sizes, so a name is shared only where inference proves that."""
    model = ctx.model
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
                ctx.changed(value, f"named axis {axis} {quoted(name)}")
            dim.dim_param = name


def _stem(value: Value, axis: int) -> str:
    """ONNX wants an identifier of C."""
    return re.sub(r"\W+|^(?=\d)", "_", f"{value.name}_dim{axis}", flags=re.ASCII)


def _declared_names(model: Model) -> Iterator[str]:
    for graph in model.stored_graphs:
        for value in graph.values.values():
            shape = value.declared_type.shape if value.declared_type else None
            yield from (size for size in shape or () if isinstance(size, str))
