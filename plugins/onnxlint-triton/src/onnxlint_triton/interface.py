"""The checks that Triton's ONNX Runtime backend makes of names, types and dims as it loads."""

from collections.abc import Iterable, Iterator

from onnxlint import Context, Model, Value
from onnxlint_triton.config import DATA_TYPES, FREE, Dims, Port
from onnxlint_triton.serving import Serving


def report_model_name(ctx: Context, serving: Serving) -> None:
    config = serving.config
    if config.given_name not in ("", config.name):
        ctx.report(
            ctx.model,
            f'the name is "{config.given_name}", but the folder is "{config.name}"',
            hint="remove the name, and Triton takes the folder's",
            source=serving.at(config.root.line_of("name")),
        )


def report_names(ctx: Context, serving: Serving) -> None:
    config = serving.config
    inputs = [(port.name, port.field.line_of("name")) for port in config.inputs]
    outputs = [(port.name, port.field.line_of("name")) for port in config.outputs]
    for side, named, values in (
        ("input", [*inputs, *config.supplied], serving.inputs),
        ("output", [*outputs, *config.state_outputs], serving.outputs),
    ):
        spare = [name for name in values if name not in dict(named)]
        for name, line in named:
            if name not in values:
                ctx.report(
                    ctx.model.graph,
                    f'the model has no {side} "{name}"; it has {_listed(values)}',
                    hint=f"the file does not name {_listed(spare)}"
                    if spare
                    else "remove the entry",
                    key=f"{side} {name}",
                    source=serving.at(line),
                )


def report_missing_inputs(ctx: Context, serving: Serving) -> None:
    config = serving.config
    if not (config.inputs or config.batch_inputs):
        return
    ports = {port.name: port for port in config.inputs}
    named = {*ports, *dict(config.supplied)}
    missing = [value for value in serving.model.fed_inputs if value.name not in named]
    # A misspelt name leaves an input out too, and is reported as that.
    for value in missing if len(missing) > len(named - serving.inputs.keys()) else ():
        ctx.report(
            value,
            f'the file leaves out the input "{value.name}" {value.declared_type}: it lists '
            f"{len(named)} of the model's {len(serving.model.fed_inputs)}",
            hint="list every input, or none so that Triton fills them in",
            source=serving.at(config.root.line_of("input")),
        )
    for name in ports.keys() & serving.inputs.keys():
        port, value = ports[name], serving.inputs[name]
        if problem := _optionality_problem(serving, port, value):
            source = serving.at(port.field.line_of("optional"))
            hint = "an input is optional if it has an initializer, and max_batch_size is 0"
            ctx.report(value, f'"{name}" {problem}', hint=hint, source=source)


def _optionality_problem(serving: Serving, port: Port, value: Value) -> str | None:
    if not port.is_optional:
        return "has a default in the model, but is not optional" if value.initializer else None
    if not value.initializer:
        return "is optional, but the model has no default for it"
    return f"is optional, but {serving.batching}" if serving.max_batch_size else None


def report_types(ctx: Context, serving: Serving) -> None:
    _report_non_tensors(ctx, serving)
    for port, value in serving.pairs():
        type_ = value.declared_type
        if not (type_ and type_.kind == "tensor" and type_.dtype):
            continue
        fitting = DATA_TYPES.get(type_.dtype)
        if fitting != port.data_type:
            ctx.report(
                value,
                f'"{port.name}" has the data_type {port.data_type}, but is {type_} in the model',
                hint=f"write {fitting}" if fitting else "Triton has no such type; export another",
                key=port.field.name,
                source=serving.at(port.field.line_of("data_type")),
            )


def _report_non_tensors(ctx: Context, serving: Serving) -> None:
    """The backend looks at every input and output, whether the file lists it or not."""
    lines = {value: port.field.line_of("data_type") for port, value in serving.pairs()}
    for side, values in (("input", serving.inputs), ("output", serving.outputs)):
        for value in values.values():
            if not value.type or value.type.kind == "tensor":
                continue
            is_zipped = value.producer and value.producer.op_type == "ZipMap"
            ctx.report(
                value,
                f'the {side} "{value.name}" is {value.type}, and Triton loads only models whose '
                f"{side}s are all tensors",
                hint='export without ZipMap: in skl2onnx, with options={"zipmap": False}'
                if is_zipped
                else "export it as a tensor",
                key=side,
                source=serving.at(lines.get(value, serving.config.root.line_of(side))),
            )


def describes(serving: Serving, port: Port, value: Value) -> bool:
    """Whether the entry has the model's type and shape."""
    data_type = DATA_TYPES.get((value.type and value.type.dtype) or "")
    return data_type == port.data_type and _refused(serving, port, value) is None


def _refused(serving: Serving, port: Port, value: Value) -> list[set[int]] | None:
    """What the entry may say on each axis, if it says something else."""
    if serving.has_own_shape(port) and not port.is_ragged:
        return None
    allowed, skipped = _allowed(serving, value, _is_exact(port)), _skipped(serving, port)
    given = serving.full_shape(port)[skipped:]
    return None if allowed is None or _fits(port, given, allowed, skipped) else allowed


def _is_exact(port: Port) -> bool:
    return port.field.name == "output" or port.is_ragged


def _skipped(serving: Serving, port: Port) -> int:
    """A first axis that cannot be a batch is for `triton/cannot-batch`."""
    return 1 if serving.max_batch_size and not port.is_ragged else 0


def report_dims(ctx: Context, serving: Serving) -> None:
    for port, value in serving.pairs():
        if (allowed := _refused(serving, port, value)) is None:
            continue
        is_exact, skipped = _is_exact(port), _skipped(serving, port)
        shown = value.type if is_exact else value.declared_type
        batch = f" after the batch axis, as {serving.batching}" if skipped else ""
        right = [min(sizes, key=lambda size: size == FREE) if sizes else FREE for sizes in allowed]
        ctx.report(
            value,
            f'"{port.name}" has the {port.shape_field} {list(port.shape)}{batch}, but is {shown} '
            "in the model",
            hint=_advice(port, right[skipped:], is_scalar=not allowed),
            key=port.field.name,
            source=serving.at(port.field.line_of(port.shape_field)),
        )


def _fits(port: Port, given: Dims, allowed: list[set[int]], skipped: int) -> bool:
    if not allowed:  # A scalar.
        return not port.is_ragged and all(size == 1 for size in port.shape)
    return len(given) == len(allowed[skipped:]) and all(
        not sizes or size in sizes for size, sizes in zip(given, allowed[skipped:], strict=True)
    )


def _advice(port: Port, right: list[int], is_scalar: bool) -> str:
    if port.is_ragged:
        return "a ragged input needs one free axis in the model"
    if is_scalar:
        return "write dims: [1]"
    if not right:
        return "write dims: [1] and reshape: { shape: [] }"
    return f"write {right}"


def _allowed(serving: Serving, value: Value, is_exact: bool) -> list[set[int]] | None:
    """What the file may say on each axis; none for anything. An output's free axis must be -1."""
    declared = serving.loaded_shape(value)
    if declared is None:
        return None
    inferred = value.type.shape if value.type else None
    if inferred is None or len(inferred) != len(declared):
        inferred = declared
    return list(_axes(serving.model, zip(declared, inferred, strict=True), is_exact))


def _axes(
    model: Model, axes: Iterable[tuple[object, object]], is_exact: bool
) -> Iterator[set[int]]:
    """Triton sees what ONNX Runtime infers, which may be more or less than onnxlint does."""
    is_standard = all(domain == "" for domain, _ in model.by_operator)
    for declared, inferred in axes:
        if isinstance(declared, int):
            yield {declared}
        elif is_exact and isinstance(inferred, int):
            yield {inferred, FREE}
        elif is_exact and (is_standard or inferred in model.size_names):
            yield {FREE}
        else:
            yield set()


def _listed(names: Iterable[str], most: int = 5) -> str:
    shown = [f'"{name}"' for name in names]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most)) or "none"
