"""Writing a file so that a full disk or a kill leaves the old one whole."""

import os
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from onnxlint.errors import Error

_DESCRIPTORS = r"/dev/fd|/proc/\d+(/task/\d+)?/fd"


@contextmanager
def replacing(
    path: Path, like: Path | None = None, source: Path | None = None
) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends without an exception.

    It has the owner and the permissions of the old file. A new one has those of `like`, and is
    closed to whoever may not read the `source` of its content.
    """
    with _blamed_on(path):
        if shared := _shared_stream(path):
            with shared:
                yield shared
            return
        final = Path(os.path.realpath(path))
        if is_read_only(final):
            raise Error(f"will not overwrite {path}, which is read-only")
        final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".onnxlint-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                _set_rights(draft, like or final, None if final.exists() else source)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode("utf-8", "backslashreplace"))


def is_read_only(path: Path) -> bool:
    """Renaming would replace it all the same, and so would root."""
    return os.path.exists(path) and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def would_replace_content(path: Path) -> bool:
    """Not if the file is new or empty, or is a stream, which is only added to."""
    with _blamed_on(path):
        if not (path.is_file() and path.stat().st_size):
            return False
        with _shared_stream(path) or nullcontext() as shared:
            return shared is None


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


def _set_rights(draft: Path, like: Path, source: Path | None) -> None:
    """Before any byte is written, so that what is private is never readable by others."""
    wanted = (like if like.exists() else draft).stat()
    if hasattr(os, "chown"):
        with suppress(OSError):  # They may not be ours to give; the group more often is.
            os.chown(draft, -1, wanted.st_gid)
            os.chown(draft, wanted.st_uid, -1)
    mode, group = stat.S_IMODE(wanted.st_mode), draft.stat().st_gid
    for limit in (wanted, source.stat()) if source else (wanted,):
        if not limit.st_mode & stat.S_IROTH:
            admits_group = limit.st_gid == group and limit.st_mode & stat.S_IRGRP
            mode &= ~stat.S_IRWXO if admits_group else stat.S_IRWXU
    if mode != stat.S_IMODE(draft.stat().st_mode):  # Some file systems refuse any change.
        draft.chmod(mode)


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
