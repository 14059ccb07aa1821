"""What each release of ONNX Runtime registers for the CPU, replayed from the differences."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from onnxlint.targets.format import Kernel, Names

# Written by scripts/dump_onnxruntime_releases.py.
DATA = Path(__file__).with_name("onnxruntime_releases.json")


class ReleaseSchema(NamedTuple):
    """An operator version as one release has it. ONNX has since amended some."""

    since_version: int
    deprecated: bool
    inputs: Sequence[str]  # The type variable of each.
    outputs: Sequence[str]
    counts: Sequence[int]  # The fewest and the most inputs, then outputs.
    required: Sequence[str]  # Attributes.
    optional: Sequence[str]
    types: Mapping[str, Names]


def series() -> list[str]:
    """Such as 1.20, oldest first."""
    return list(_document()["releases"])


def patches() -> list[str]:
    """Such as 1.16.0: those that differ from the last patch of their series."""
    return list(_document()["patches"])


def later(release: str) -> list[str]:
    """What an upgrade can reach, oldest first."""
    own = series_of(release)
    last_patch = [_entry(own)["wheel"]] if release != own else []
    return last_patch + series()[series().index(own) + 1 :]


def ir_max(release: str) -> int:
    return int(_entry(release)["ir-max"])


def opsets(release: str) -> dict[str, str]:
    ceilings = _entry(release)["opsets"]
    return {domain: f"1-{most}" for domain, most in ceilings.items()}


@cache
def kernels(release: str, operator: str) -> tuple[Kernel, ...]:
    rows = _replay(release, "kernels", operator)
    return tuple(Kernel(opsets=opsets, types=_types(numbers)) for opsets, numbers in rows)


@cache
def schemas(release: str, operator: str) -> tuple[ReleaseSchema, ...]:
    rows = sorted(_replay(release, "schemas", operator), key=lambda row: row[0])
    return tuple(ReleaseSchema._make([*row[:-1], _types(row[-1])]) for row in rows)


def schema_at(release: str, operator: str, opset: int) -> ReleaseSchema | None:
    history = reversed(schemas(release, operator))
    return next((each for each in history if each.since_version <= opset), None)


def _replay(wanted: str, part: str, operator: str) -> list[Any]:
    rows: list[Any] = []
    for release in dict.fromkeys([*series()[: series().index(series_of(wanted)) + 1], wanted]):
        changes = _entry(release)
        removed = changes[f"{part}-removed"].get(operator, ())
        rows = [row for row in rows if row not in removed]
        rows += changes[f"{part}-added"].get(operator, ())
    return rows


def _entry(release: str) -> Any:
    return _document()["patches"].get(release) or _document()["releases"][release]


def series_of(release: str) -> str:
    return ".".join(release.split(".")[:2])


def _types(numbers: Mapping[str, int]) -> dict[str, Names]:
    sets = _document()["type-sets"]
    return {variable: tuple(sets[number].split()) for variable, number in numbers.items()}


@cache
def _document() -> Any:
    return json.loads(DATA.read_bytes())
