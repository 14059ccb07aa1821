"""From the names of targets to the targets."""

from collections.abc import Sequence

from onnxlint.api.target import Target
from onnxlint.errors import Error
from onnxlint.host.plugins import Plugins
from onnxlint.host.settings import Settings
from onnxlint.phrases import unknown


def resolve_targets(names: Sequence[str], plugins: Plugins, settings: Settings) -> list[Target]:
    for name in names:
        if name not in plugins.targets:
            raise Error(unknown("target", name, plugins.targets))
    return [plugins.targets[name] for name in dict.fromkeys(names)]
