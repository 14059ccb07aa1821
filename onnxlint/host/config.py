"""Finding and reading the configuration file."""

from pathlib import Path
from typing import Any

from onnxlint.errors import Error
from onnxlint.host.settings import CONFIG_VERSION, Config
from onnxlint.tables import read_toml, require_version, to_dataclass

OWN_FILE = ".onnxlint.toml"
PYPROJECT = "pyproject.toml"


def load_config(path: Path | None = None, isolated: bool = False) -> tuple[Config, Path | None]:
    """The file at `path`, else the nearest from the working directory upward, and where it is.

    It is never looked for beside a model, because it can name Python to run.
    """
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


def _own_table(path: Path) -> Any:
    document = read_toml(path)
    if isinstance(tool := document.get("tool"), dict) and "onnxlint" in tool:
        return tool["onnxlint"] if path.name == PYPROJECT or len(document) == 1 else document
    return None if path.name == PYPROJECT else document


def _parse(table: Any, path: Path) -> Config:
    if isinstance(table, dict):
        require_version(path, "version", table.get("version", CONFIG_VERSION), CONFIG_VERSION)
    return to_dataclass(table, Config, str(path), path.absolute().parent)
