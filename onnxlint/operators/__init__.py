"""The built-in operators, a file for each family. `clauses` and `kit` hold what families share."""

import re
from collections import defaultdict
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
    members = (
        each
        for family in _families().get(name, ())
        for each in vars(import_module(family)).values()
    )
    return [each for each in members if isinstance(each, Operator)]


@cache
def _families() -> dict[str, set[str]]:
    found = defaultdict(set)
    for path in Path(__file__).parent.glob("[!_]*.py"):
        for name in re.findall(r'"((?:[\w.]+::)?[A-Z]\w*)"', path.read_text("utf-8")):
            found[name].add(f"{__name__}.{path.stem}")
    return found
