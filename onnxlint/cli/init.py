"""`onnxlint init`."""

from pathlib import Path

import click

from onnxlint import atomic
from onnxlint.cli.output import note
from onnxlint.errors import Error
from onnxlint.host.config import OWN_FILE, load_config
from onnxlint.host.trust import trust

_STARTER = """\
# onnxlint's configuration. Paths and patterns are relative to this file.
# `onnxlint rules` lists the rules, and `onnxlint explain RULE` shows a rule's options.
version = 1

# The runtimes that the models must run on; `onnxlint targets` lists them.
# targets = ["onnxruntime"]

# extend-select = ["hygiene"]
# ignore = ["dead-node"]
# exclude = ["tests/broken-models/"]
# fail-on = "warning"

# [rules.missing-metadata]
# keys = ["model_author"]
# severity = "error"
"""


@click.command("init")
def command() -> None:
    """Write a starter .onnxlint.toml in this folder, and trust the folder."""
    path = Path(OWN_FILE)
    existing = path if path.exists() else load_config()[1]
    if existing and existing.absolute().parent == Path.cwd():
        raise Error(f"{existing.name} configures onnxlint here already")
    atomic.write_text(path, _STARTER)
    note(f"Wrote {path}" + (f", which takes the place of {existing} here" if existing else ""))
    try:
        trust(Path.cwd())
    except (Error, OSError) as error:  # As in a container without a home.
        note(f"To load plugins from it, run `onnxlint trust`, which failed just now: {error}")
