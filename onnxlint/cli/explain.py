"""`onnxlint explain`."""

from typing import Any

import click

from onnxlint.cli import options
from onnxlint.cli.output import show
from onnxlint.host import manuals
from onnxlint.host.linter import load_plugins


@click.command("explain")
@click.argument("name", metavar="RULE", shell_complete=options.completing(lambda p: p.rules))
@options.config_options
def command(name: str, **flags: Any) -> None:
    """Show a rule's manual and its options."""
    rule = load_plugins(options.settings_from(**flags)).rule(name)
    show(f"{rule.name}: {manuals.facts(rule)}\n\n{manuals.body(rule)}")
