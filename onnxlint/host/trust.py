"""The folders whose configuration may load Python: a downloaded model's folder can hold one."""

import json
import os
import shlex
from pathlib import Path

import click

from onnxlint import atomic
from onnxlint.errors import Error
from onnxlint.tables import require_version

VERSION = 1
_VARIABLES = ("CI", "PRE_COMMIT")  # There a repository's own code runs in any case.


def require_trusted(config: Path) -> None:
    """Only the very folder counts: a download may well lie below a trusted one."""
    if any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in _VARIABLES):
        return
    if os.path.realpath(config.parent) not in _folders(_record()):
        raise Error(
            f"{config} names plugins, which run Python; if you trust its folder, run "
            f"`onnxlint trust {shlex.quote(str(config.parent))}`, or else pass --isolated"
        )


def trust(folder: Path) -> None:
    record = _record()
    record.parent.mkdir(parents=True, exist_ok=True)
    with atomic.locked(record):
        folders = sorted({*_folders(record), os.path.realpath(folder)})
        document = {"version": VERSION, "folders": folders}
        atomic.write_text(record, json.dumps(document, indent=2) + "\n")


def _record() -> Path:
    folder = Path(click.get_app_dir("onnxlint"))
    # A relative one would be looked for in the very folder that is in doubt.
    return (folder if folder.is_absolute() else Path.home() / ".config/onnxlint") / "trusted.json"


def _folders(record: Path) -> list[str]:
    try:
        document = json.loads(record.read_bytes())
        require_version(record, "version", document["version"], VERSION)
        if not isinstance(document["folders"], list):
            raise TypeError
        return list(map(os.fspath, document["folders"]))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise Error(f"cannot read {record}: {error.strerror}") from None
    except (ValueError, RecursionError, KeyError, TypeError):
        raise Error(f"{record} is no list of trusted folders; correct it, or delete it") from None
