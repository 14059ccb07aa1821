"""`onnxlint rules`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import click

from onnxlint.api.rule import Rule
from onnxlint.cli import options
from onnxlint.cli.output import show, show_json
from onnxlint.host import manuals
from onnxlint.host.linter import Linter
from onnxlint.phrases import printable


@click.command("rules")
@options.format_option("text", "json")
@options.config_options
def command(format_name: str, **flags: Any) -> None:
    """List the rules, as the configuration has them."""
    linter = Linter(options.settings_from(**flags))
    selected = {active.rule.name: active.severity for active in linter.plan(None).table.rules}
    rules = sorted(linter.plugins.rules.values(), key=lambda rule: rule.family)
    if format_name == "json":
        show_json({"rules": [_entry(rule, selected) for rule in rules]})
    else:
        show("\n".join(map(printable, _lines(rules, selected))))


def _entry(rule: Rule, selected: Mapping[str, str]) -> dict[str, Any]:
    return {
        "name": rule.name,
        "family": rule.family,
        "severity": selected.get(rule.name, rule.severity),
        "default": rule.default,
        "enabled": rule.name in selected,
        "aliases": rule.aliases,
        "fix": (fix := rule.manual.fix) and ("unsafe" if fix.unsafe else "safe"),
        "summary": rule.manual.summary,
        "options": manuals.option_defaults(rule),
    }


def _lines(rules: Sequence[Rule], selected: Mapping[str, str]) -> Iterator[str]:
    width = max(len(rule.name) for rule in rules)
    for family, members in groupby(rules, key=lambda rule: rule.family):
        yield family
        for rule in members:
            severity = selected.get(rule.name, rule.severity)
            state = "on" if rule.name in selected else "off"
            fix = f" ({rule.manual.fix.mark})" if rule.manual.fix else ""
            yield f"  {rule.name:{width}}  {severity:7}  {state:3}  {rule.manual.summary}{fix}"
        yield ""
    yield "`onnxlint explain RULE` says more."
