"""Write docs/rules.md from the docstrings of the built-in rules."""

from itertools import groupby
from pathlib import Path

from onnxlint.host import manuals
from onnxlint.host.plugins import Plugins

REFERENCE = Path(__file__).parent.parent / "docs" / "rules.md"

INTRODUCTION = """\
# Rules

<!-- Written by scripts/write_rule_reference.py from the rules' docstrings. -->

| Severity | Means |
|---|---|
| `error` | `onnx.checker`'s full check rejects the model, or it cannot load or run, or your \
configuration forbids it. |
| `warning` | It runs, and is probably not what its author meant. |
| `info` | Hygiene. |

A family's name selects all of its rules. `onnxlint explain RULE` prints the same text as this page.
"""


def reference() -> str:
    rules = sorted(Plugins(installed=False).rules.values(), key=lambda rule: rule.family)
    families = {name: list(members) for name, members in groupby(rules, lambda rule: rule.family)}
    lines = [INTRODUCTION, "| Family | Rules |", "|---|---|"]
    for family, members in families.items():
        links = ", ".join(f"[{rule.name}](#{rule.name})" for rule in members)
        lines.append(f"| `{family}` | {links} |")
    for family, members in families.items():
        lines.append(f"\n## {family}")
        for rule in members:
            lines.append(f"\n### {rule.name}\n\n*{manuals.facts(rule)}*\n\n{manuals.body(rule)}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
