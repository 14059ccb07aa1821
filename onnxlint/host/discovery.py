"""From the paths that a user gives to the model files that they mean."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from onnxlint.errors import Error
from onnxlint.host.patterns import PathPatterns
from onnxlint.phrases import listed, nearest
from onnxlint.reading.model_file import STANDARD_INPUT

_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
# Not .json or .pbtxt, which hold a model far more rarely than they lie beside one.
_MODEL_SUFFIXES = {".onnx", ".onnxjson", ".onnxtext", ".onnxtxt", ".ort", ".pb", ".textproto"}
_NAMED_AFTER = r"(.+)\.(?:onnx[._]data|contract\.json)"


def find_models(paths: Sequence[Path], exclude: Sequence[str], root: Path) -> list[Path]:
    """Each file once, in the order given. A file that is named is never excluded."""
    excluded = PathPatterns(exclude, root) if exclude else None
    found: dict[str, Path] = {}
    for path in paths:
        require_existing(path)
        for file in search(path, excluded) if os.path.isdir(path) else [path]:
            found.setdefault(os.path.abspath(file), file)
    if not found:
        besides = " that the configuration does not exclude" if exclude else ""
        raise Error(
            f"found no .onnx file in {listed(paths)}{besides}" if paths else "no path was given"
        )
    return list(found.values())


def affected_models(changed: Sequence[Path], exclude: Sequence[str], root: Path) -> list[Path]:
    """The models among these files, and those that the others may ship with. There may be none."""
    excluded = PathPatterns(exclude, root) if exclude else None
    models: list[Path] = []
    for path in changed:
        is_model = path.suffix.lower() in _MODEL_SUFFIXES or not os.path.isfile(path)
        models += [path] if is_model else _models_beside(path, excluded)
    return find_models(models, exclude, root) if models else []


def _models_beside(companion: Path, excluded: PathPatterns | None) -> list[Path]:
    """A file that is named after a model is that one's alone."""
    near = list(search(companion.parent, excluded, depth=1))
    owner = re.fullmatch(_NAMED_AFTER, companion.name)
    return [p for p in near if not owner or p.with_suffix("") == companion.with_name(owner[1])]


def require_existing(path: Path) -> None:
    if str(path) == STANDARD_INPUT or os.path.lexists(path):
        return
    _, folders, files = next(os.walk(path.parent), ("", [], []))
    match = nearest(path.name, [*folders, *files], cutoff=0.8)
    raise Error(
        f"{path} does not exist" + (f"; did you mean {path.parent / match}?" if match else "")
    )


def _is_model(name: str) -> bool:
    # macOS leaves a "._" file of attributes beside each file on foreign disks.
    return name.lower().endswith(".onnx") and not name.startswith("._")


def search(
    top: Path,
    excluded: PathPatterns | None = None,
    wanted: Callable[[str], bool] = _is_model,
    depth: int | None = None,
) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise Error(f"cannot search {error.filename}: {error.strerror}")

    def is_searched(folder: Path) -> bool:
        return not (
            folder.name.startswith(".")
            # A folder named like a model holds one with its weights, and counts as that model.
            or (depth and len(folder.relative_to(top).parts) > depth + _is_model(folder.name))
            or any(os.path.exists(folder / mark) for mark in _MARKS_OF_AN_ENVIRONMENT)
            or (excluded and excluded.match(folder, is_folder=True))
        )

    for parent, folders, names in os.walk(top, onerror=refuse):
        folders[:] = [name for name in sorted(folders) if is_searched(Path(parent, name))]
        for path in (Path(parent, name) for name in sorted(names) if wanted(name)):
            # Opening a pipe would wait for a writer. A broken link is kept, to be reported.
            is_special = not os.path.isfile(path) and os.path.exists(path)
            if not is_special and not (excluded and excluded.match(path)):
                yield path
