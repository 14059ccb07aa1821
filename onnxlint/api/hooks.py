"""The pluggy hooks. All are for registration: the host does the dispatching."""

from collections.abc import Iterable

import pluggy

from onnxlint.api.reporter import Reporter
from onnxlint.api.rule import Rule
from onnxlint.api.target import BaseTarget
from onnxlint.inference.record import Operator

hookspec = pluggy.HookspecMarker("onnxlint")
hookimpl = pluggy.HookimplMarker("onnxlint")


@hookspec
def onnxlint_rules() -> Iterable[Rule]:  # type: ignore[empty-body]
    """Rules besides those at the plugin module's top level."""


@hookspec
def onnxlint_operators(name: str) -> Iterable[Operator]:  # type: ignore[empty-body]
    """Operators besides those at its top level. Take `name` to be asked only when one is needed."""


@hookspec
def onnxlint_reporters() -> Iterable[Reporter]:  # type: ignore[empty-body]
    """Formats for `--format` and `--output`."""


@hookspec
def onnxlint_targets() -> Iterable[BaseTarget]:  # type: ignore[empty-body]
    """Runtimes for `--target`."""
