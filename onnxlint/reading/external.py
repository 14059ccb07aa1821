"""Finding a tensor's external data, inside the model's folder and nowhere else."""

import ntpath
import os
from pathlib import Path
from typing import NamedTuple

import onnx

from onnxlint.errors import Error
from onnxlint.phrases import quoted
from onnxlint.reading.impostors import LFS_POINTER
from onnxlint.reading.span import Span
from onnxlint.reading.strings import text


class DataError(Error):
    """A tensor's data cannot be read. The message continues a sentence about the tensor."""

    def __init__(self, message: str, hint: str, side_file: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint
        self.side_file = side_file  # Set if the fault is this file's, and so shared by its tensors.


class External(NamedTuple):
    """Where a tensor says that its data is. `location` is relative to the model's folder."""

    location: str
    offset: int = 0
    length: int | None = None


class SideFile(NamedTuple):
    path: Path
    size: int


def external_of(proto: onnx.TensorProto) -> External:
    entries = {text(entry.key): text(entry.value) for entry in proto.external_data}
    if not entries.get("location"):
        raise DataError("is marked as external, but names no file", "save the model again")
    numbers = {}
    for key in ("offset", "length"):
        if (value := entries.get(key)) is not None:
            if not (value.isascii() and value.isdigit() and len(value) < 20):
                raise DataError(
                    f"has the external {key} {quoted(value)}, which is not a count of bytes",
                    "save the model again",
                )
            numbers[key] = int(value)
    return External(entries["location"], numbers.get("offset", 0), numbers.get("length"))


class SideFiles:
    """The external data files of one model. Each is examined once."""

    def __init__(self, model_path: Path) -> None:
        self._model_path = model_path
        # A program may change its folder before it asks for a weight.
        self._start = "" if model_path.is_absolute() else os.getcwd()
        self._examined: dict[str, SideFile | DataError] = {}

    def file(self, location: str) -> SideFile:
        if location not in self._examined:
            try:
                self._examined[location] = self._examine(location)
            except DataError as error:
                self._examined[location] = error
        if isinstance(found := self._examined[location], DataError):
            raise found.with_traceback(None)
        return found

    def span(self, external: External, needed: int) -> Span:
        path, size = self.file(external.location)
        end = external.offset + needed
        if end > size:
            raise DataError(
                f"needs {quoted(external.location)} up to byte {end:,}, but it ends at {size:,}",
                "copy or download the data file again; it must come from the same export",
                external.location,
            )
        return Span(path, external.offset, needed)

    def _examine(self, location: str) -> SideFile:
        def fault(problem: str, hint: str) -> DataError:
            return DataError(f"is stored in {quoted(location)}, which {problem}", hint, location)

        beside = "put the data beside the model and save it with a relative location"
        # Windows' rules are the stricter, and a model should mean the same on every system.
        # But "w:0" is how TensorFlow names a tensor, and is a drive on Windows alone.
        first, *_ = ntpath.normpath(location).split("\\")
        is_drive = ntpath.splitdrive(first) == (first, "") or os.path.splitdrive(location)[0]
        if is_drive or first == "..":
            raise fault("is outside the model's folder", beside)
        if location.endswith(("/", "/.")):
            raise fault("names a folder", "end the location with the file's name")
        model = Path(self._start, self._model_path)
        folder = model.parent
        try:
            path = Path(os.path.realpath(folder / location, strict=True))
            homes = (folder.resolve(), model.resolve().parent, *_blob_folders(model))
            if not any(path.is_relative_to(home) for home in homes):
                raise fault("is a link that leads out of the model's folder", beside)
            if not path.is_file():
                raise fault("is not a regular file", beside)
            with path.open("rb") as stream:
                if stream.read(len(LFS_POINTER)) == LFS_POINTER:
                    raise fault("is a Git LFS pointer", "run `git lfs pull`")
            return SideFile(path, path.stat().st_size)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            raise fault(
                "does not exist", "copy the data file along with the model, under this name"
            ) from None
        except OSError as error:
            raise fault(f"cannot be read: {error.strerror}", beside) from None


def _blob_folders(model: Path) -> list[Path]:
    """Where a model in the Hugging Face cache may have its data, as ONNX Runtime sees it.

    Each file of a snapshot is a link to a blob: the repository's own, or one that all share.
    """
    for folder in model.parent.resolve().parents:
        if folder.name == "snapshots" and "--" in (repository := folder.parent).name:
            stores = [repository / "blobs", repository.parent / "blobs"]
            if any(map(model.resolve().is_relative_to, stores)):
                return stores
    return []
