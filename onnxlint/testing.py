"""For the tests of a plugin."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from onnx import ModelProto

from onnxlint.api.result import Diagnostic
from onnxlint.api.rule import Rule
from onnxlint.api.target import BaseTarget
from onnxlint.host import findings
from onnxlint.host.linter import FILE_FAMILY, IN_MEMORY
from onnxlint.host.loading import Loader, ModelSource
from onnxlint.host.one_pass import RuleTable
from onnxlint.host.plugins import Plugins
from onnxlint.host.selection import activate, typed_options
from onnxlint.host.settings import Settings
from onnxlint.host.targets import resolve_targets
from onnxlint.index.model import Model
from onnxlint.inference.record import Operator
from onnxlint.ranges import Declared, Written
from onnxlint.reading.model_file import parse_text

__all__ = ["check", "infer"]


def check(
    rule: Rule | str,
    model: ModelSource,
    *,
    options: Mapping[str, Any] | None = None,
    targets: Iterable[BaseTarget | str] = (),
    dims: Mapping[str, Written] | None = None,
    values: Mapping[str, Written] | None = None,
    assume: Iterable[str] = (),
    operators: Iterable[Operator] = (),
) -> list[Diagnostic]:
    """The findings of one rule, with no configuration. What the rule raises is raised.

    `rule` may be the name of a built-in or installed rule. `model` is a path, a `ModelProto`, or a
    model in ONNX's text syntax. `options` are checked as those of a configuration file are.
    """
    if isinstance(rule, str):
        rule = Plugins().rule(rule)
    active = activate(rule, typed_options(rule, options or {}, rule.name, Path()))
    runtimes = [
        resolve_targets([target], Plugins(), Settings())[0] if isinstance(target, str) else target
        for target in targets
    ]
    model, loader = _parsed(model), _loader(operators, Declared.of(dims, values, assume))
    load = loader.load_or_stand_in if rule.family == FILE_FAMILY else loader.load
    [run] = RuleTable([active]).run(load(model), runtimes)
    if run.error:
        raise run.error
    name = IN_MEMORY if isinstance(model, ModelProto) else Path(model).as_posix()
    return findings.Folder(name, name).fold(findings.places(run))


def infer(
    model: ModelSource, *, operators: Iterable[Operator] = (), dims: Mapping[str, int] | None = None
) -> Model:
    """The index of a model, given as for `check`, with its types inferred through `operators`."""
    return _loader(operators, Declared.of(dims)).load(_parsed(model))


def _parsed(model: ModelSource) -> ModelSource:
    return parse_text(model) if isinstance(model, str) and "=>" in model else model


def _loader(operators: Iterable[Operator], declared: Declared) -> Loader:
    given = {name: record for record in operators for name in record.names}
    others = Plugins().operator
    return Loader(lambda name: given.get(name) or others(name), declared)
