"""The requests that a configuration lets in, against those that the model can run."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from onnxlint import Context, Error, Value
from onnxlint_triton.config import FREE, Port
from onnxlint_triton.serving import Serving, declared_shape

Sizes = Mapping[str, int | range]


def report_batching(ctx: Context, serving: Serving) -> None:
    if not serving.max_batch_size:
        return
    source = serving.at(serving.config.root.line_of("max_batch_size"))
    shapes = {value: shape for value in _batched(serving) if (shape := serving.loaded_shape(value))}
    fixed = [value for value, shape in shapes.items() if isinstance(shape[0], int)]
    for value in fixed:
        ctx.report(
            value,
            f'{serving.batching}, but "{value.name}" {value.type} has a fixed first axis',
            hint="export it with a free first axis; or set 0, and give all axes in dims",
            group="fixed",
            source=source,
        )
    first = next((value for value in shapes if value.is_input), None)
    sizes = {f"{first.name}[0]": range(1, serving.max_batch_size + 1)} if first else {}
    if first and not fixed and (problem := _breach(serving, sizes)):
        ctx.report(
            first,
            f"{serving.batching}, but {problem}",
            hint="export the model for any batch size, or lower max_batch_size",
            source=source,
        )


def report_mixing(ctx: Context, serving: Serving) -> None:
    config = serving.config
    batchers = config.root.all("dynamic_batching")
    is_added = config.is_completed and not (batchers or config.root.all("sequence_batching"))
    batcher, way_out = "dynamic_batching", "remove dynamic_batching"
    if is_added:
        batcher = "Triton completes this file with dynamic_batching, which"
        way_out = "list the inputs and the outputs, so that Triton adds nothing"
    elif config.is_completed:
        way_out += " and list the inputs and the outputs"
    shapes = (declared_shape(value) for value in _batched(serving) if value.is_input)
    size = next((shape[0] for shape in shapes if shape), None)
    if (batchers or is_added) and serving.max_batch_size > 1 and isinstance(size, str):
        for node, message, hint, is_scale in serving.model.mixing(size):
            ctx.report(
                node,
                f"{batcher} joins requests, but {node.op_type} {message}, so one request "
                "changes the answer to another",
                hint=f"{way_out}; or {hint or 'quantize statically'}",
                severity="warning" if is_scale else None,
                source=serving.at(batchers[0].line if batchers else 1),
            )


def _batched(serving: Serving) -> Iterator[Value]:
    if serving.config.is_completed:
        yield from (*serving.model.fed_inputs, *serving.model.graph.outputs)
    else:
        yield from (value for port, value in serving.pairs() if not serving.has_own_shape(port))


def report_fixed_sizes(ctx: Context, serving: Serving) -> None:
    """Each input is added to those before it, so sizes that fail only together are found too."""
    accepted: dict[str, int] = {}
    for port, value in serving.pairs():
        own = fixed_sizes(serving, port, value) if port.field.name == "input" else {}
        if own.items() <= accepted.items():
            continue
        if problem := _breach(serving, accepted | own):
            ctx.report(
                value,
                f'"{port.name}" has the {port.shape_field} {list(port.shape)}, but {problem}',
                hint="write sizes that the model takes; `onnxlint info` lists what it requires",
                group=problem,
                source=serving.at(port.field.line_of(port.shape_field)),
            )
        else:
            accepted |= own


def fixed_sizes(serving: Serving, port: Port, value: Value) -> dict[str, int]:
    """Those that the file fixes and the model leaves free."""
    given, shape = serving.full_shape(port), declared_shape(value) or ()
    pairs = zip(given, shape, strict=True) if len(given) == len(shape) else ()
    return {
        name or f"{value.name}[{axis}]": size
        for axis, (size, name) in enumerate(pairs)
        if size != FREE and not isinstance(name, int)
    }


def _breach(serving: Serving, sizes: Sizes) -> str | None:
    with suppress(Error):  # What is undecided is no fault.
        if (found := serving.model.counterexample(dims=sizes)) and found.input:
            why = ", ".join(filter(None, [found.requirement.demand, found.requirement.reason]))
            where = ", ".join(f"{name}={size}" for name, size in found.input.items())
            return f"{why}; it fails at {where}"
    return None
