"""`onnxlint rules`."""

from collections.abc import Mapping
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
@options.text_or_json_option
@options.config_options
def command(format_name: str, **flags: Any) -> None:
    """List the rules, as the configuration has them."""
    linter = Linter(options.settings_from(**flags))
    active = {each.rule.name: each.severity for each in linter.plan(None).table.rules}
    rows: list[dict[str, Any]] = [
        {
            "name": rule.name,
            "family": rule.family,
            "severity": active.get(rule.name, rule.severity),
            "default": rule.default,
            "enabled": rule.name in active,
            "aliases": rule.aliases,
            "fix": (fix := rule.manual.fix) and ("unsafe" if fix.unsafe else "safe"),
            "summary": rule.manual.summary,
            "options": manuals.option_defaults(rule),
        }
        for rule in sorted(linter.plugins.rules.values(), key=lambda rule: rule.family)
    ]
    if format_name == "json":
        show_json({"rules": rows})
    else:
        show(_table(rows, linter.plugins.rules))


def _table(rows: list[dict[str, Any]], rules: Mapping[str, Rule]) -> str:
    width = max(len(row["name"]) for row in rows)
    lines = []
    for family, members in groupby(rows, key=lambda row: row["family"]):
        lines.append(family)
        for row in members:
            state = "on" if row["enabled"] else "off"
            fix = f" ({manual.mark})" if (manual := rules[row["name"]].manual.fix) else ""
            lines.append(
                f"  {row['name']:{width}}  {row['severity']:7}  {state:3}  {row['summary']}{fix}"
            )
        lines.append("")
    return "\n".join(map(printable, [*lines, "`onnxlint explain RULE` says more."]))
