"""A rule's manual as users read it, in `explain` and in the rule reference."""

import dataclasses
import json
import re
from collections.abc import Mapping
from enum import Enum
from typing import Any

from onnxlint.api.rule import Rule
from onnxlint.tables import kebab


def facts(rule: Rule) -> str:
    """Such as `error, family validity, on by default`."""
    state = "on" if rule.default else "off"
    parts = [rule.severity, f"family {rule.family}", f"{state} by default"]
    if fix := rule.manual.fix:
        parts.append(fix.mark)
    if rule.aliases:
        parts.append(f"formerly {', '.join(rule.aliases)}")
    return ", ".join(parts)


def option_defaults(rule: Rule) -> dict[str, Any]:
    """As plain JSON data, under the names that a configuration uses."""
    written = json.dumps(rule.options, default=_plain, skipkeys=True)
    return {kebab(name): default for name, default in json.loads(written).items()}


def body(rule: Rule) -> str:
    """The docstring, the repair and the options, in Markdown."""
    options = [
        f"`{name}` ({'unset' if default is None else f'`{json.dumps(default)}`'})"
        for name, default in option_defaults(rule).items()
    ]
    paragraphs = [rule.manual.text]
    if fix := rule.manual.fix:
        command = "onnxlint fix --unsafe" if fix.unsafe else "onnxlint fix"
        paragraphs.append(f"`{command}` {fix.text[0].lower()}{fix.text[1:]}")
    if options:
        paragraphs.append(f"Options and their defaults: {', '.join(options)}.")
    return "\n\n".join(paragraphs)


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {kebab(name): field for name, field in vars(value).items()}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, re.Pattern):
        return str(value.pattern)
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)
