"""The inputs to run a model on: their sizes, and how far those are the model's own word."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from onnxlint import Model, Value

BATCH_SIZES = (1, 3)
OTHER_SIZE = 64  # Survives the halvings of an image network, and is a short sequence.
MOST_ELEMENTS = 2**27

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = {name: name for name in ("bool", "float16", *_INTEGERS)}
_DTYPES |= {"float": "float32", "double": "float64", "string": "object"}


class Feed(NamedTuple):
    name: str
    dtype: str  # NumPy's name.
    shape: tuple[int, ...]


class Plan(NamedTuple):
    runs: list[list[Feed]]
    obstacle: str = ""  # Why there are no runs.
    guesses_sizes: bool = False  # An open size is not a batch, so it may have rules of its own.
    varies_guess: bool = False  # Such a size differs between the runs.


def fed_inputs(model: Model) -> list[Value]:
    return [value for value in model.graph.inputs if not value.initializer]


def plan_runs(model: Model) -> Plan:
    """An open size that comes first in an input takes each of `BATCH_SIZES`."""
    inputs = []
    for value in fed_inputs(model):
        type_ = value.type
        if type_ and type_.kind == "optional":
            continue
        if not type_ or type_.kind != "tensor" or type_.dtype not in _DTYPES or type_.shape is None:
            return Plan([], f'no data can be generated for the input "{value.name}" {type_}')
        named = [f"?{axis}" if size is None else size for axis, size in enumerate(type_.shape)]
        inputs.append((value.name, _DTYPES[type_.dtype], named))

    open_sizes = {size for *_, shape in inputs for size in shape if not isinstance(size, int)}
    leading = open_sizes & {shape[0] for *_, shape in inputs if shape}
    batches = {shape[0] for *_, shape in inputs if _starts_with_batch(shape)}
    runs = []
    for batch in BATCH_SIZES if leading else BATCH_SIZES[:1]:
        chosen = {size: batch if size in leading else OTHER_SIZE for size in open_sizes}
        runs.append(
            [
                Feed(name, dtype, tuple(s if isinstance(s, int) else chosen[s] for s in shape))
                for name, dtype, shape in inputs
            ]
        )
    if sum(math.prod(feed.shape) for feed in runs[-1]) > MOST_ELEMENTS:
        return Plan([], f"its inputs would have more than {MOST_ELEMENTS:,} elements")
    return Plan(runs, "", bool(open_sizes - batches), bool(leading - batches))


def _starts_with_batch(shape: Sequence[int | str]) -> bool:
    name = str(shape[0]).lower() if shape else ""
    # The N of a vector is as likely its length.
    return "batch" in name or (name in ("n", "b", "bs") and len(shape) > 1)
