"""What a model's inputs take, and which part of its folder's network the model is."""

from collections.abc import Mapping
from contextlib import suppress

from onnxlint import Error, Model, Value

MEDIA = ("pixel_values", "input_features", "input_values")


def find_input(model: Model, *names: str) -> Value | None:
    return next((value for value in model.fed_inputs if value.name in names), None)


def find_output(model: Model, *names: str) -> Value | None:
    return next((value for value in model.graph.outputs if value.name in names), None)


def last_size(value: Value | None) -> int | None:
    """A width or a vocabulary, if it is fixed."""
    shape = value and value.type and value.type.shape
    return shape[-1] if shape and isinstance(shape[-1], int) else None


def shape_of(value: Value) -> tuple[int | str | None, ...]:
    return (value.declared_type and value.declared_type.shape) or ()


def refusal(model: Model, value: Value, sizes: Mapping[int, int]) -> str | None:
    """Why the input cannot have these sizes on these axes, if it cannot."""
    shape, free = shape_of(value), {}
    for axis, size in sizes.items():
        if not isinstance(shape[axis], int):
            free[f"{value.name}[{axis}]"] = size
        elif shape[axis] != size:
            return f'"{value.name}" is {value.declared_type}'
    with suppress(Error):  # What is undecided is no fault.
        if free and (found := model.counterexample(dims=free)) and found.input:
            return ", ".join(filter(None, [found.requirement.demand, found.requirement.reason]))
    return None


def follows_an_encoder(model: Model) -> bool:
    """Whether it is the decoder of an encoder and decoder, exported by itself."""
    takes_states = any(value.name.startswith("encoder_") for value in model.fed_inputs)
    return takes_states or any(cache.is_of_encoder for cache in model.caches)


def dtype_of(value: Value | None) -> str | None:
    return value.type.dtype if value and value.type else None
