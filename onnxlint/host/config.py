"""Finding and reading the configuration file, and the lines that `--config` adds to it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import reduce
from pathlib import Path
from typing import Any

from onnxlint.errors import Error
from onnxlint.host.settings import CONFIG_VERSION, Config, Layer, Settings
from onnxlint.phrases import listed, quoted
from onnxlint.tables import read_toml, require_version, to_dataclass

OWN_FILE = ".onnxlint.toml"
PYPROJECT = "pyproject.toml"


def load_config(path: Path | None = None, isolated: bool = False) -> tuple[Config, Path | None]:
    """The file at `path`, else the nearest from the working directory upward, and where it is."""
    if path and isolated:
        raise Error("a configuration file cannot be both given and ruled out by --isolated")
    if path:
        table = _own_table(path)
        if table is None:
            raise Error(f"{path} has no [tool.onnxlint] table")
        return _parse(table, path), path
    here = Path.cwd()
    for folder in () if isolated else (here, *here.parents):
        for candidate in (folder / OWN_FILE, folder / PYPROJECT):
            if candidate.is_file() and (table := _own_table(candidate)) is not None:
                return _parse(table, candidate), candidate
    return Config(), None


def file_and_lines(given: Sequence[str]) -> tuple[Path | None, list[str]]:
    """What `--config` was given: the file, and the lines of TOML."""
    lines = [text for text in given if "=" in text and not os.path.lexists(text)]
    files = list(dict.fromkeys(Path(name) for name in given if name not in lines))
    if files[1:]:
        raise Error(f"--config takes one file, and was given {listed(files)}")
    return next(iter(files), None), lines


def with_lines(settings: Settings, lines: Sequence[str]) -> Settings:
    """Lines win over the file and its overrides, later over earlier, and flags over all."""
    table = reduce(_merged, map(_parse_line, lines), dict[str, Any]())
    parsed = to_dataclass(table, Config, "--config", Path.cwd())
    given = {name: getattr(parsed, name) for name in (key.replace("-", "_") for key in table)}
    layer = {field.name: given.pop(field.name) for field in fields(Layer) if field.name in given}
    for name, value in layer.items():
        flag = getattr(settings.flags, name)
        if isinstance(value, Mapping):
            layer[name] = _merged(value, flag)
        elif flag not in (None, ""):
            layer[name] = (*value, *flag) if name in ("extend_select", "ignore", "assume") else flag
    return replace(
        settings,
        config=replace(settings.config, **given),
        flags=replace(settings.flags, **layer),
        needs_trust=settings.needs_trust and "plugins" not in given,
    )


def _parse_line(line: str) -> dict[str, Any]:
    import tomli

    try:
        return tomli.loads(line)
    except (ValueError, RecursionError) as error:
        raise Error(
            f"--config {quoted(line)} is neither a file nor a line of TOML ({error}); text needs "
            """quotes that the shell leaves, as in --config 'rules."a/b".key = "text"'"""
        ) from None


def _merged(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, and any other value replaces."""
    both = (key for key in second if all(isinstance(t.get(key), dict) for t in (first, second)))
    return {**first, **second, **{key: _merged(first[key], second[key]) for key in both}}


def _own_table(path: Path) -> Any:
    document = read_toml(path)
    if isinstance(tool := document.get("tool"), dict) and "onnxlint" in tool:
        return tool["onnxlint"] if path.name == PYPROJECT or len(document) == 1 else document
    return None if path.name == PYPROJECT else document


def _parse(table: Any, path: Path) -> Config:
    if isinstance(table, dict):
        require_version(path, "version", table.get("version", CONFIG_VERSION), CONFIG_VERSION)
    return to_dataclass(table, Config, str(path), path.absolute().parent)
