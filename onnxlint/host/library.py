"""`lint` and `load`: what the command line does, for programs."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from onnx import ModelProto

from onnxlint.api.result import Result
from onnxlint.errors import Error
from onnxlint.host.config import load_config
from onnxlint.host.discovery import find_models
from onnxlint.host.linter import Linter
from onnxlint.host.loading import InputNames, Loader, ModelSource, require_known
from onnxlint.host.plugins import Plugins
from onnxlint.host.run import assemble, lint_files
from onnxlint.host.settings import Layer, Settings
from onnxlint.index.model import Model
from onnxlint.ranges import Written, as_text
from onnxlint.tables import to_dataclass

StrPath = str | os.PathLike[str]


def lint(
    models: ModelSource | Iterable[StrPath],
    *,
    select: Iterable[str] | None = None,
    extend_select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    targets: Iterable[str] | None = None,
    dims: Mapping[str, Written] | None = None,
    values: Mapping[str, Written] | None = None,
    assume: Iterable[str] = (),
    options: Mapping[str, Mapping[str, Any]] | None = None,
    config: StrPath | None = None,
    isolated: bool = False,
    plugins: bool | Iterable[StrPath] = True,
    baseline: StrPath | None = None,
    jobs: int = 1,
) -> Result:
    """Lints files, folders or one `ModelProto`. The keywords mean what the flags do.

    `options` gives rules their options and severity, as `[rules.NAME]` does. `plugins` is `False`,
    or names files and modules to load besides the installed and configured ones. Raises `Error` if
    the run cannot start; what goes wrong with one file is in the result's `failures`.
    """
    found, config_path = load_config(Path(config) if config else None, isolated)
    flags = _layer(
        select=_names(select),
        extend_select=_names(extend_select),
        ignore=_names(ignore),
        targets=_names(targets),
        dims=_as_texts(dims),
        values=_as_texts(values),
        assume=_listed(assume),
        rules=options,
    )
    settings = Settings(
        config=found,
        config_path=config_path,
        needs_trust=not config,
        flags=flags,
        use_plugins=bool(plugins),
        more_plugins=_named(plugins),
        baseline=Path(baseline) if baseline else None,
    )
    if jobs < 1:
        raise Error(f"jobs must be at least 1, not {jobs}")
    linter = Linter(settings)
    if isinstance(models, ModelProto):
        return assemble(linter, [linter.lint(models)])
    paths = [models] if isinstance(models, str | bytes | os.PathLike) else list(models)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise TypeError("lint() takes paths, or one ModelProto")
    files = find_models(list(map(Path, paths)), found.exclude, settings.root, orphans=True)
    return lint_files(linter, files, jobs)


def load(
    model: ModelSource,
    *,
    dims: Mapping[str, Written] | None = None,
    values: Mapping[str, Written] | None = None,
    assume: Iterable[str] = (),
    plugins: bool | Iterable[StrPath] = True,
) -> Model:
    """The index of a file or a `ModelProto`, with types inferred and weights left on disk.

    A size with one value in `dims` is bound. An invalid model loads; what is none raises `Error`.
    """
    declared = _layer(
        dims=_as_texts(dims), values=_as_texts(values), assume=_listed(assume)
    ).declared
    operators = Plugins(_named(plugins), installed=bool(plugins)).operator
    loaded = Loader(operators, declared).load(model)
    require_known(declared, [InputNames.of(loaded)])
    return loaded


def _named(plugins: bool | Iterable[StrPath]) -> tuple[str, ...]:
    """A file is found from the working directory, wherever the configuration is."""
    given = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    names = list(map(str, given)) if isinstance(given, Iterable) else []
    return tuple(os.path.abspath(name) if name.endswith(".py") else name for name in names)


def _as_texts(given: Mapping[str, Written] | None) -> dict[str, object]:
    """A configuration has no `range`."""
    items = (given or {}).items()
    return {name: as_text(sizes) if isinstance(sizes, range) else sizes for name, sizes in items}


def _layer(**given: object) -> Layer:
    table = {key: value for key, value in given.items() if value is not None}
    return to_dataclass(table, Layer, "options", Path())


def _listed(given: Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _names(given: Iterable[str] | None) -> list[str] | None:
    if isinstance(given, str):
        return given.replace(",", " ").split()
    return None if given is None else list(given)
