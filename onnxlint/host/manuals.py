"""A rule's manual as users read it, in `explain` and in the rule reference."""

import json
from collections.abc import Mapping
from typing import Any

from onnxlint.api.rule import Rule
from onnxlint.tables import kebab


def facts(rule: Rule) -> str:
    """Such as `error, family validity, on by default`."""
    parts = [
        rule.severity,
        f"family {rule.family}",
        f"{'on' if rule.default else 'off'} by default",
    ]
    if rule.aliases:
        parts.append(f"formerly {', '.join(rule.aliases)}")
    return ", ".join(parts)


def option_defaults(rule: Rule) -> dict[str, Any]:
    """As plain JSON data, under the names that a configuration uses."""
    written = json.dumps(rule.options, default=_plain)
    return {kebab(name): default for name, default in json.loads(written).items()}


def body(rule: Rule) -> str:
    """The docstring and the options, in Markdown."""
    options = [
        f"`{name}` ({'unset' if default is None else f'`{json.dumps(default)}`'})"
        for name, default in option_defaults(rule).items()
    ]
    return rule.manual.text + (
        f"\n\nOptions and their defaults: {', '.join(options)}." if options else ""
    )


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return sorted(value) if isinstance(value, set | frozenset) else str(value)
