"""From the names of targets to the targets."""

from collections.abc import Sequence

from onnxlint.api.target import Target
from onnxlint.host.plugins import Plugins
from onnxlint.host.settings import Settings


def known_targets(plugins: Plugins, settings: Settings) -> dict[str, Target]:
    """The built-in ones, the plugins', and those of the configuration's `target-files`."""
    from onnxlint.targets.catalog import with_files

    return with_files(plugins.targets, settings.config.target_files)


def resolve_targets(names: Sequence[str], plugins: Plugins, settings: Settings) -> list[Target]:
    """A run with no target and no target file imports none of the tables' code."""
    if not names and not settings.config.target_files:
        return []
    from onnxlint.targets.catalog import find

    known = known_targets(plugins, settings)
    found = (find(known, name) for name in names)
    return list({id(target): target for target in found}.values())
