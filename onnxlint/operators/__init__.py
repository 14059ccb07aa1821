"""The built-in operators, a file for each family. `clauses` and `kit` hold what families share."""

from functools import cache
from importlib import import_module
from pathlib import Path

from onnxlint import Operator
from onnxlint.opsets.names import split_qualified
from onnxlint.opsets.registry import is_defined


def onnxlint_operators(name: str) -> list[Operator]:
    """Imports only the families that spell this name out, so that a run loads what it uses."""
    if not is_defined(*split_qualified(name)):  # It came with a later onnx than the installed one.
        return []
    spelt = f'"{name}"'.encode()
    families = (import_module(family) for family, source in _sources().items() if spelt in source)
    members = (each for family in families for each in vars(family).values())
    return [each for each in members if isinstance(each, Operator)]


@cache
def _sources() -> dict[str, bytes]:
    paths = Path(__file__).parent.glob("[!_]*.py")
    return {f"{__name__}.{path.stem}": path.read_bytes() for path in paths}
