"""`onnxlint lock`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from onnxlint.cli import options
from onnxlint.cli.output import complain, note
from onnxlint.errors import Error, UnreadableModelError
from onnxlint.host.discovery import find_models, models_of
from onnxlint.host.linter import load_plugins
from onnxlint.host.loading import Loader
from onnxlint.interface import contract_file
from onnxlint.interface.compatibility import interface_changes
from onnxlint.interface.ports import interface_of
from onnxlint.phrases import listed, quoted


@click.command("lock")
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="MODEL...")
@click.option(
    "--metadata",
    "keys",
    multiple=True,
    metavar="KEY",
    help="Also pin this metadata entry, from now on. Repeatable.",
)
@options.config_options
def command(paths: Sequence[Path], keys: Sequence[str], **flags: Any) -> int:
    """Record each model's inputs, outputs and requirements, so that `check` reports a break."""
    settings = options.settings_from(**flags)
    loader = Loader(load_plugins(settings).operator)
    code = 0
    for path in find_models(paths, settings.config.exclude, settings.root):
        try:
            _lock(path, loader, keys)
        except Error as error:
            hint = f"; {error.hint}" if isinstance(error, UnreadableModelError) else ""
            complain(f"{path}: {error}{hint}")
            code = 2
    return code


def _lock(path: Path, loader: Loader, keys: Sequence[str]) -> None:
    model = loader.load(path)
    if model.path is None:
        raise Error("a contract is kept beside its model, so the model must be a file")
    if absent := [key for key in keys if key not in model.metadata]:
        present = listed(map(quoted, model.metadata)) or "none"
        raise Error(f"there is no metadata key {quoted(absent[0])} to pin; the model has {present}")
    contract = contract_file.contract_path(path)
    is_new = not os.path.lexists(contract) or (contract.is_file() and not contract.stat().st_size)
    locked = None if is_new else contract_file.read_contract(contract)
    pinned = {*keys, *(locked.metadata if locked else ())}
    interface = interface_of(model, pinned)
    for other in models_of(contract):
        with suppress(UnreadableModelError):
            if other.name != path.name and interface_of(loader.load(other), pinned) != interface:
                raise Error(f"{other.name} differs, and would share {contract.name}; rename one")
    if locked == interface:
        note(f"Kept {contract}, which is up to date")
        return
    contract_file.write_contract(contract, interface)
    note(f"Wrote {contract}")
    for change in interface_changes(locked, interface) if locked else ():
        note(f"  {'breaking: ' if change.breaking else ''}{change.message}")
