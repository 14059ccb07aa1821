"""The `onnxlint` command: which subcommand runs, and how the process ends."""

import gc
import io
import os
import sys
from importlib import import_module
from itertools import pairwise
from typing import NoReturn

import click

from onnxlint import __version__
from onnxlint.cli.output import complain
from onnxlint.errors import Error, UnreadableModelError
from onnxlint.host.blame import explain_exception
from onnxlint.phrases import nearest, unknown

# Each is the function `command` in the module of its name.
COMMANDS = (
    *("check", "fix", "targets", "info", "metadata", "graph", "opset", "lock", "diff"),
    *("rules", "explain", "init", "trust"),
)
_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000
_SWITCHES = ("--isolated", "--no-plugins")
INTERRUPTED = 130  # What shells report for Ctrl-C.


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"onnxlint.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`onnxlint PATH` is `onnxlint check PATH`."""
        if args[:1] == ["help"] and not os.path.lexists("help"):
            args = [*args[1:2], "--help"]
        elif args and args[0] not in (*COMMANDS, "--version", *ctx.help_option_names):
            word = args[0]
            if word.isalpha() and not os.path.lexists(word) and nearest(word, COMMANDS, 0.7):
                raise Error(unknown("command", word, COMMANDS))
            # After a flag that takes a value, a command's name may be that value, as "info" is.
            flagless = [b for a, b in pairwise(args) if a in _SWITCHES or not a.startswith("-")]
            for late in flagless:
                if late in COMMANDS and not os.path.lexists(late):
                    raise Error(f"put {late} first, before its flags and paths")
            args = ["check", *args]
        return super().parse_args(ctx, args)


@click.group(
    "onnxlint",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    subcommand_metavar="[COMMAND] PATH...",
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def onnxlint() -> None:
    """Find every problem in ONNX models at once, without running them.

    `onnxlint model.onnx` is short for `onnxlint check model.onnx`. The exit code is 0 for no
    errors, 1 for findings, and 2 if onnxlint could not do its job.
    """


def run(args: list[str] | None = None) -> int:
    """Runs a command line and returns its exit code. A command returns its own, or `None`."""
    try:
        return onnxlint.main(args, "onnxlint", standalone_mode=False) or 0
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as error:
        error.show()
    except UnreadableModelError as error:
        complain(f"{error}; {error.hint}")
    except Error as error:
        complain(str(error))
    except Exception as error:  # A traceback would exit with 1, which means findings.
        complain(_unforeseen(error))
    return 2


def _unforeseen(error: Exception) -> str:
    try:
        os.getcwd()
    except FileNotFoundError:
        return "the working directory has been deleted; change to another"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"internal error: {explain_exception(error)}"


def main() -> NoReturn:
    # No linear algebra is done, and NumPy starts faster without a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stderr = sys.stderr or io.StringIO()  # If it is closed, `print` would take stdout.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Programs read a pipe as UTF-8, whatever the locale, which on Windows is seldom that.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # Importing makes many objects and no garbage, and the linter frees each model before the next.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        sys.exit(run())
    finally:
        gc.freeze()  # Spares the last collection, which would visit every node of a large model.
