"""From the names of targets to the targets."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path

from onnxlint.api.target import BaseTarget
from onnxlint.errors import UnknownNameError
from onnxlint.host.plugins import BUILT_IN_TARGETS, Plugins
from onnxlint.host.settings import Settings
from onnxlint.phrases import unknown


class Target(BaseTarget):
    """A runtime. Subclass it, and return an instance from `onnxlint_targets`."""

    @staticmethod
    def from_file(path: str | PathLike[str], *, bases: Iterable[BaseTarget] = ()) -> "Target":
        """The target of a target file. It can build on the built-in ones, and on `bases`."""
        [target] = _read_files([Path(path)], {base.name: base for base in bases})
        return target


def _read_files(paths: Iterable[Path], known: Mapping[str, BaseTarget]) -> list[Target]:
    """The plugin that has the built-in tables reads all others too."""
    return list(import_module(BUILT_IN_TARGETS).read_files(paths, known))


def known_targets(plugins: Plugins, settings: Settings) -> dict[str, BaseTarget]:
    """The built-in ones, the plugins', and those of the configuration's `target-files`."""
    of_files = _read_files(settings.config.target_files, plugins.targets)
    return plugins.targets | {target.name: target for target in of_files}


def resolve_targets(names: Sequence[str], plugins: Plugins, settings: Settings) -> list[BaseTarget]:
    """A run with no target and no target file imports none of the tables' code."""
    if not names and not settings.config.target_files:
        return []
    known, found = known_targets(plugins, settings), {}
    for spelt in names:
        name, at, version = (spelt, "", "") if spelt in known else spelt.partition("@")
        if name not in known:
            raise UnknownNameError(unknown("target", name, known))
        target = known[name].at(version) if at else known[name]
        found[name, target.version] = target
    return list(found.values())
