"""Writing a file so that a full disk or a kill leaves the old one whole."""

import os
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from onnxlint.errors import Error

_DESCRIPTORS = r"/dev/fd|/proc/\d+(/task/\d+)?/fd"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends without an exception."""
    with _blamed_on(path):
        if shared := _shared_stream(path):
            with shared:
                yield shared
            return
        final = Path(os.path.realpath(path))
        final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".onnxlint-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if final.exists():
                shutil.copymode(final, draft)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode("utf-8", "backslashreplace"))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other runs of onnxlint waiting, from reading `path` until it is written again."""
    from filelock import FileLock

    final = Path(os.path.realpath(path))
    lock = final.with_name(f".onnxlint-{zlib.crc32(os.fsencode(final.name)):08x}.lock")
    with _blamed_on(path):
        held = FileLock(lock).acquire()
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses. Elsewhere, who waits for it makes a new one.
                lock.unlink()


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from error


def _shared_stream(path: Path) -> BinaryIO | None:
    """For a device, a pipe or a file that is open as a stream: others write there too."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    named = _descriptor(path)
    for number in (1, 2) if named is None else (named,):
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(number)):
                # Opening it again would start at another offset, or empty it.
                return os.fdopen(os.dup(number), "wb")
    return None if named is None and path.is_file() else path.open("ab")


def _descriptor(path: Path) -> int | None:
    """The number in /dev/fd/3, also behind links, as /dev/stdout is one."""
    while not (path.name.isdigit() and re.fullmatch(_DESCRIPTORS, os.path.realpath(path.parent))):
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)
