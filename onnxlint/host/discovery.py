"""From the paths that a user gives to the model files that they mean."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from onnxlint.errors import Error
from onnxlint.host.patterns import PathPatterns
from onnxlint.interface.contract_file import CONTRACT_SUFFIX, contract_path, read_contract
from onnxlint.phrases import listed, nearest
from onnxlint.reading.model_file import STANDARD_INPUT, read_model

_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
# Not .json or .pbtxt, which hold a model far more rarely than they lie beside one.
_MODEL_SUFFIXES = {".onnx", ".onnxjson", ".onnxtext", ".onnxtxt", ".ort", ".pb", ".textproto"}
_DATA_FILE = r"(.+)\.onnx[._]data(_\d+)?"  # Transformers.js numbers the later shards.
_NOTHING = PathPatterns((), Path())


def find_models(
    paths: Sequence[Path], exclude: Sequence[str], root: Path, orphans: bool = False
) -> list[Path]:
    """Each file once, in the order given. A file that is named is never excluded.

    With `orphans`, contracts without a model follow: those in the folders, and those beside a
    named model that has none, since it may be the one that was renamed.
    """
    excluded = PathPatterns(exclude, root)
    models: list[Path] = []
    contracts: list[Path] = []
    unlocked_in = set()
    for path in paths:
        require_existing(path)
        if os.path.isdir(path):
            for file in search(path, excluded, lambda name: _is_model(name) or is_contract(name)):
                (contracts if is_contract(file) else models).append(file)
        else:
            models.append(path)
            if os.path.isfile(path) and not os.path.lexists(contract_path(path)):
                unlocked_in.add(path.parent)
    if not models:
        besides = " that the configuration does not exclude" if exclude else ""
        raise Error(
            f"found no .onnx file in {listed(paths)}{besides}" if paths else "no path was given"
        )
    if orphans:
        for folder in sorted(unlocked_in):
            contracts += search(folder, excluded, is_contract, depth=0, strict=False)
        models += filter(_is_orphan, contracts)
    found: dict[str, Path] = {}
    for path in models:
        found.setdefault(os.path.abspath(path), path)
    return list(found.values())


def affected_models(changed: Sequence[Path], exclude: Sequence[str], root: Path) -> list[Path]:
    """The models among these files, and those that the others may ship with. There may be none."""
    excluded = PathPatterns(exclude, root)
    models: list[Path] = []
    for path in changed:
        is_model = path.suffix.lower() in _MODEL_SUFFIXES or not os.path.isfile(path)
        models += [path] if is_model else _models_beside(path, excluded)
    return find_models(models, exclude, root, orphans=True) if models else []


def _models_beside(companion: Path, excluded: PathPatterns) -> list[Path]:
    """A file that is named after a model is that one's alone."""
    if is_contract(companion):
        owners = [companion] if _is_orphan(companion) else models_of(companion)
        return [path for path in owners if not excluded.match(path)]
    near = list(search(companion.parent, excluded, depth=1))
    if not near and companion.name == "config.pbtxt":  # A Triton ensemble runs its siblings.
        return list(search(companion.parent.parent, excluded, depth=2))
    owner = re.fullmatch(_DATA_FILE, companion.name)
    return [p for p in near if not owner or p.with_suffix("") == companion.with_name(owner[1])]


def models_under(
    top: Path, root: Path, files: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Iterator[Path]:
    """The models of any format that a configuration in `root` is for, or that match `files`."""
    excluded = PathPatterns(exclude, root)
    matching = PathPatterns(files, root)
    patterns = [pattern.replace("\\", "/").lstrip("/") for pattern in files]
    suffixes = _MODEL_SUFFIXES | {Path(pattern).suffix.lower() for pattern in patterns} - {""}

    def may_be_model(name: str) -> bool:
        is_named = any(name == os.path.basename(pattern) for pattern in patterns)
        return is_named or os.path.splitext(name)[1].lower() in suffixes

    # A pattern can name a hidden folder, which a search from above passes over.
    starts = (root / re.split(r"[*?[]", pattern)[0] for pattern in patterns)
    named = (start if os.path.isdir(start) else start.parent for start in starts)
    for folder in dict.fromkeys([*named, top]):
        found = search(folder, excluded, may_be_model, strict=False)
        yield from filter(matching.match, found) if files else found


def is_contract(name: str | Path) -> bool:
    return str(name).endswith(CONTRACT_SUFFIX)


def models_of(contract: Path) -> list[Path]:
    """The models that this contract is for: it is named after them, whatever their format."""
    stem = contract.name.removesuffix(CONTRACT_SUFFIX)
    files = search(contract.parent, _NOTHING, lambda name: Path(name).stem == stem, 0, strict=False)
    return [path for path in files if _is_model(path.name) or _holds_model(path)]


def _holds_model(path: Path) -> bool:
    try:
        return bool(read_model(path).proto.graph.output)
    except Error:
        return path.suffix.lower() in (".onnxjson", ".onnxtext", ".onnxtxt")


def _is_orphan(contract: Path) -> bool:
    """Other programs' files have this suffix too."""
    stem = str(contract).removesuffix(CONTRACT_SUFFIX)
    if os.path.lexists(f"{stem}.onnx") or models_of(contract):
        return False
    try:
        read_contract(contract)
    except Error:
        return False
    return True


def require_existing(path: Path) -> Path:
    if str(path) == STANDARD_INPUT or os.path.lexists(path):
        return path
    _, folders, files = next(os.walk(path.parent), ("", [], []))
    match = nearest(path.name, [*folders, *files], cutoff=0.8)
    raise Error(
        f"{path} does not exist" + (f"; did you mean {path.parent / match}?" if match else "")
    )


def _is_model(name: str) -> bool:
    # macOS leaves a "._" file of attributes beside each file on foreign disks.
    return name.lower().endswith(".onnx") and not name.startswith("._")


def _may_be_lost_folder(path: Path) -> bool:
    """A link that leads nowhere has only its name to go by: `v1.2` may be one, `a.json` is not."""
    return not path.suffix[1:2].isalpha() and os.path.islink(path) and not os.path.exists(path)


def search(
    top: Path,
    excluded: PathPatterns,
    wanted: Callable[[str], bool] = _is_model,
    depth: int | None = None,
    strict: bool = True,
) -> Iterator[Path]:
    """If it is `strict`, a folder that cannot be listed is an error, as is a lost link to one."""
    followed: set[Path] = set()

    def refuse(error: OSError) -> None:
        raise Error(f"cannot search {error.filename}: {error.strerror}")

    def is_searched(folder: Path) -> bool:
        return not (
            folder.name.startswith(".")
            or depth == 0
            # A folder named like a model holds one with its weights, and counts as that model.
            or (depth and len(folder.relative_to(top).parts) > depth + _is_model(folder.name))
            or any(os.path.exists(folder / mark) for mark in _MARKS_OF_AN_ENVIRONMENT)
            or excluded.match(folder, is_folder=True)
            or (os.path.islink(folder) and not leads_on(folder))
        )

    def leads_on(link: Path) -> bool:
        """Each link is followed once, and none back to a folder that the search came through."""
        place, target = link.parent.resolve() / link.name, os.path.realpath(link)
        passed = link.parents[: len(link.relative_to(top).parts)]
        if place in followed or any(folder.resolve().is_relative_to(target) for folder in passed):
            return False
        followed.add(place)
        return True

    for parent, folders, names in os.walk(
        top, onerror=refuse if strict else None, followlinks=True
    ):
        folders[:] = [name for name in sorted(folders) if is_searched(Path(parent, name))]
        for path in (Path(parent, name) for name in sorted(names) if strict and not wanted(name)):
            if _may_be_lost_folder(path) and is_searched(path):
                raise Error(f"cannot search {path}: the link leads nowhere; mend it, or exclude it")
        for path in (Path(parent, name) for name in sorted(filter(wanted, names))):
            # Opening a pipe would wait for a writer. A broken link is kept, to be reported.
            is_special = not os.path.isfile(path) and os.path.exists(path)
            if not is_special and not excluded.match(path):
                yield path
