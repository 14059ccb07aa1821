"""A label file against the output that it names the classes of."""

import math
import os
from contextlib import suppress

from onnxlint import Context
from onnxlint_triton.config import FREE, read_text
from onnxlint_triton.pbtxt import InvalidError
from onnxlint_triton.serving import Serving


def report_labels(ctx: Context, serving: Serving) -> None:
    for port, value in serving.pairs():
        name = os.path.normpath(port.label_filename)
        path = serving.config.path.parent / name
        # Triton too reads no file outside the model's folder.
        if os.path.isabs(name) or name.startswith(os.pardir) or not os.path.isfile(path):
            continue
        shape = port.shape
        known = (value.type.shape if value.type else None) or ()
        if shape[-1:] == (FREE,) and known and isinstance(known[-1], int):
            shape = (*shape[:-1], known[-1])
        if not shape or shape[-1] == FREE:
            continue
        # Triton counts through all elements of a result. Clients also label one axis with it.
        fitting = {math.prod(shape), *shape}
        with suppress(InvalidError):
            text = read_text(path)
            counts = [_lines(text.rstrip()), _lines(text.removesuffix("\n"))]
            if fitting.isdisjoint(counts):
                ctx.report(
                    value,
                    f'{name} has {counts[0]} line{"s" * (counts[0] != 1)}, but "{port.name}" '
                    f"{value.type} has {max(shape)} classes",
                    hint="write one line for each class, in the order of the output",
                    source=serving.at(port.field.line_of("label_filename")),
                    figure=abs(max(shape) - counts[0]),
                )


def _lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0
