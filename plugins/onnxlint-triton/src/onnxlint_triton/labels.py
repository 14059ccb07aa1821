"""A label file against the output that it names the classes of."""

import math
import os
from contextlib import suppress
from pathlib import Path

from onnxlint import Context
from onnxlint_triton.config import FREE, Port, read_text
from onnxlint_triton.pbtxt import InvalidError
from onnxlint_triton.serving import Serving


def report_absent_labels(ctx: Context, serving: Serving) -> None:
    for port, value in serving.pairs():
        if port.label_filename and not _label_file(serving, port):
            ctx.report(
                value,
                f'label_filename is "{port.label_filename}", but the folder of config.pbtxt holds '
                "no such file",
                hint="put the file there, or remove the entry",
                source=serving.at(port.field.line_of("label_filename")),
            )


def report_labels(ctx: Context, serving: Serving) -> None:
    for port, value in serving.pairs():
        if not (path := _label_file(serving, port)):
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
                    f'{path.name} has {counts[0]} line{"s" * (counts[0] != 1)}, but "{port.name}" '
                    f"{value.type} has {max(shape)} classes",
                    hint="write one line for each class, in the order of the output",
                    source=serving.at(port.field.line_of("label_filename")),
                    figure=abs(max(shape) - counts[0]),
                )


def _label_file(serving: Serving, port: Port) -> Path | None:
    """Triton appends the name to the model's folder, and refuses one that leads out of it."""
    name = Path(os.path.normpath(port.label_filename.lstrip("/")))
    path = serving.config.path.parent / name
    return path if os.pardir not in name.parts and os.path.isfile(path) else None


def _lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0
