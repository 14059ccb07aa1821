"""`onnxlint trust`."""

from pathlib import Path

import click

from onnxlint.cli.output import note
from onnxlint.host.trust import trust


@click.command("trust")
@click.argument("folder", default=".", type=click.Path(True, file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Let the configuration in FOLDER, by default this one, load the plugins that it names."""
    trust(folder)
    note(f"Trusted {folder.resolve()}")
