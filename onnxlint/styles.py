"""Colour for a terminal."""

import os
from collections.abc import Callable
from typing import Any, TextIO

import click

from onnxlint.phrases import printable


def painter(out: TextIO) -> Callable[..., str]:
    """A function that makes text printable, and styles it as `click.style` does if `out` may be."""
    is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    is_styled = is_wanted and out.isatty()

    def paint(text: str, **style: Any) -> str:
        return click.style(printable(text), **style) if is_styled and style else printable(text)

    return paint
