"""For the tests of a plugin."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from onnx import ModelProto

from onnxlint.api.result import Diagnostic
from onnxlint.api.rule import Rule
from onnxlint.api.target import Target
from onnxlint.host import findings
from onnxlint.host.linter import FILE_FAMILY, IN_MEMORY
from onnxlint.host.loading import ModelSource, load_model, load_or_stand_in
from onnxlint.host.one_pass import run_rules
from onnxlint.host.plugins import Plugins
from onnxlint.host.selection import activate, typed_options
from onnxlint.host.settings import Settings
from onnxlint.host.targets import resolve_targets
from onnxlint.reading.model_file import parse_text

__all__ = ["check"]


def check(
    rule: Rule | str,
    model: ModelSource,
    *,
    options: Mapping[str, Any] | None = None,
    targets: Iterable[Target | str] = (),
    dims: Mapping[str, int] | None = None,
) -> list[Diagnostic]:
    """The findings of one rule, with no configuration. What the rule raises is raised.

    `rule` may be the name of a built-in or installed rule. `model` is a path, a `ModelProto`, or a
    model in ONNX's text syntax. `options` are checked as those of a configuration file are.
    """
    if isinstance(rule, str):
        rule = Plugins().rule(rule)
    active = activate(rule, typed_options(rule, options or {}, rule.name, Path()))
    runtimes = [
        resolve_targets([each], Plugins(), Settings())[0] if isinstance(each, str) else each
        for each in targets
    ]
    if isinstance(model, str) and "=>" in model:
        model = parse_text(model)
    load = load_or_stand_in if rule.family == FILE_FAMILY else load_model
    [run] = run_rules(load(model, dims or {}), [active], runtimes)
    if run.error:
        raise run.error
    name = IN_MEMORY if isinstance(model, ModelProto) else Path(model).as_posix()
    return findings.Folder(name, name).fold(findings.places(rule.name, run.severity, run.reports))
