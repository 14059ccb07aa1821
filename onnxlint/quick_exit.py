"""Ending the process without taking onnx and NumPy apart, which a short run would notice."""

import atexit
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn


def after(run: Callable[[], int]) -> NoReturn:
    """Exits with the code that `run` returns. The exit handlers that it has added still run."""
    codes: list[int] = []
    atexit.register(_exit, codes)  # The first to be added is the last to run.
    codes.append(run())
    sys.exit(codes[0])


def rule_out() -> None:
    """For when another's code is loaded: it may leave a file for Python to flush and close."""
    atexit.unregister(_exit)


def _exit(codes: list[int]) -> None:
    with suppress(OSError):  # Python then tries again, and says what is wrong.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if codes:
            os._exit(codes[0])
