"""From the names of targets to the targets."""

from collections.abc import Sequence

from onnxlint.api.target import Target, read_target_files
from onnxlint.errors import UnknownNameError
from onnxlint.host.plugins import Plugins
from onnxlint.host.settings import Settings
from onnxlint.phrases import unknown


def known_targets(plugins: Plugins, settings: Settings) -> dict[str, Target]:
    """The built-in ones, the plugins', and those of the configuration's `target-files`."""
    of_files = read_target_files(settings.config.target_files, plugins.targets)
    return plugins.targets | {target.name: target for target in of_files}


def resolve_targets(names: Sequence[str], plugins: Plugins, settings: Settings) -> list[Target]:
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
