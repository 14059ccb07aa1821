"""Saying on one line what went wrong in someone's code, and where."""

import inspect
import sys
import traceback
from collections.abc import Callable

from onnxlint.errors import Error

# What a plugin calls, or is called by. The plugin's own line is the one that helps its author.
_LIBRARIES = {"onnxlint", "onnx", "numpy", "google", "pluggy", *sys.stdlib_module_names}


def explain_exception(error: BaseException) -> str:
    if isinstance(error, Error):
        return str(error)
    described = f"{type(error).__name__}: {error}"
    frames = [
        (frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    culprit = next((package for package, *_ in frames if package not in _LIBRARIES), "onnxlint")
    places = [f"{file}:{line}" for package, file, line in frames if package == culprit]
    is_placed = places and not isinstance(error, SyntaxError)  # Which names its own place.
    return f"{described} ({places[-1]})" if is_placed else described


def definition_of(function: Callable[..., object]) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else repr(function)
