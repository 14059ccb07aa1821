"""Reading a model in any of ONNX's formats, leaving a binary file's weights where they are."""

import os
import stat
import sys
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path

import onnx
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError

from onnxlint import limits
from onnxlint.errors import Error, LimitError, UnreadableModelError
from onnxlint.phrases import shortened
from onnxlint.reading import impostors, wire
from onnxlint.reading.external import SideFiles
from onnxlint.reading.span import FileBytes
from onnxlint.reading.strings import text

STANDARD_INPUT = "-"
_IR_VERSION_TAG = b"\x08"  # Every writer puts this field first.


@dataclass(eq=False, repr=False)
class ModelFile:
    """A parsed model, and the way back to the data that its proto lacks."""

    proto: onnx.ModelProto
    path: Path | None = None  # None for a pipe or a proto, which have no folder.
    size: int | None = None  # In bytes, if it was read from the binary format.
    source: Path | bytes = b""  # What the cutter's offsets refer to.
    cutter: wire.Cutter = field(default_factory=wire.Cutter)
    side_files: SideFiles | None = None
    unreadable: UnreadableModelError | None = None  # Set if the proto is an empty stand-in.


def read_model(source: str | os.PathLike[str] | onnx.ModelProto) -> ModelFile:
    """Raises `UnreadableModelError` for what is no model, `Error` for what cannot be opened."""
    if isinstance(source, onnx.ModelProto):
        return ModelFile(source)
    name = os.fspath(source)
    if name == STANDARD_INPUT and sys.stdin is None:
        raise Error("standard input is closed")
    try:
        if name == STANDARD_INPUT:
            return _from_bytes(sys.stdin.buffer.read())
        return _read(Path(name))
    except OSError as error:
        raise Error(f"cannot read {name}: {error.strerror}") from error


def text_format_of(path: Path) -> str | None:
    """The text format that a file's name calls for; `None` for the binary one."""
    name = onnx.serialization.registry.get_format_from_file_extension(path.suffix.lower())
    return None if name == "protobuf" else name


def parse_text(content: str, format_name: str = "onnxtxt") -> onnx.ModelProto:
    """Parses one of ONNX's text formats: `onnxtxt`, `textproto` or `json`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # onnx calls its text syntax experimental.
            return onnx.load_model_from_string(content, format_name)
    except (RecursionError, DecodeError):
        raise too_deep() from None
    except (
        onnx.parser.ParseError,
        text_format.ParseError,
        json_format.ParseError,
        ValueError,
        IndexError,
        RuntimeError,
    ) as error:
        reason = error.args[0] if isinstance(error.args[0], bytes) else str(error)
        # The parser quotes the whole line, which could crowd out what it has to say.
        said = " ".join(shortened(line.strip(), 120) for line in text(reason).splitlines()[:3])
        raise UnreadableModelError(
            f"the file is not a valid {format_name} model: {said}",
            "correct the text; a binary model should be named .onnx",
        ) from None


def _read(path: Path) -> ModelFile:
    with path.open("rb") as stream:
        status = os.fstat(stream.fileno())
        if not stat.S_ISREG(status.st_mode):
            return _from_bytes(stream.read())
        side_files = SideFiles(path)
        if format_name := text_format_of(path):
            proto = _parse_text_file(stream.read(), format_name)
            return ModelFile(proto, path, side_files=side_files)
        if status.st_size < wire.LARGE:  # Nothing in it would stay on disk.
            return replace(_from_bytes(stream.read()), path=path, side_files=side_files)
        cutter, content = wire.Cutter(), FileBytes(stream)
        proto = _parse_binary(content, cutter)
    return ModelFile(proto, path, len(content), Path(os.path.realpath(path)), cutter, side_files)


def _from_bytes(content: bytes) -> ModelFile:
    cutter = wire.Cutter()
    return ModelFile(_parse_binary(content, cutter), None, len(content), content, cutter)


def _parse_text_file(content: bytes, format_name: str) -> onnx.ModelProto:
    if not content or content.startswith(impostors.LFS_POINTER):
        raise impostors.identify(content) or _no_graph()
    try:
        proto = parse_text(content.decode("utf-8-sig"), format_name)
    except UnicodeDecodeError as error:
        raise UnreadableModelError(
            f"the file is named as a {format_name} model, but byte {error.start:,} is not UTF-8",
            "save it as UTF-8; a binary model should be named .onnx",
        ) from None
    if not proto.HasField("graph"):
        raise _no_graph()
    return proto


def _parse_binary(buffer: wire.Buffer, cutter: wire.Cutter) -> onnx.ModelProto:
    head = buffer[: impostors.HEAD_BYTES]
    starts_as_model = head.startswith(_IR_VERSION_TAG)
    try:
        proto = onnx.ModelProto.FromString(cutter.skeleton(buffer))
    except (wire.MalformedError, DecodeError) as error:
        if impostor := impostors.identify(head):
            raise impostor from None
        if not starts_as_model:
            raise _not_onnx() from None
        raise _damaged(error, len(buffer)) from None
    if not proto.HasField("graph"):
        raise impostors.identify(head) or (_no_graph() if starts_as_model else _not_onnx())
    return proto


def _damaged(error: Exception, size: int) -> UnreadableModelError:
    if isinstance(error, wire.TooDeepError) or "MaxDepth" in str(error):
        return too_deep()
    if isinstance(error, wire.TruncatedError):
        return UnreadableModelError(
            f"the file is cut short: it ends after {size:,} bytes, in a field that runs to byte "
            f"{error.needed:,}",
            "download or export it again, and check for a full disk",
        )
    return UnreadableModelError(
        "the file starts like an ONNX model, but its content is damaged",
        "download it again; if Git converted its line endings, add `*.onnx binary` to "
        ".gitattributes",
    )


def too_deep() -> LimitError:
    return LimitError(
        f"the model nests deeper than protobuf's limit of {limits.MESSAGE_DEPTH} messages, "
        "which is about 30 levels of subgraphs",
        "flatten the control flow; runtimes cannot read this file either",
    )


def _no_graph() -> UnreadableModelError:
    return UnreadableModelError("the file holds no graph", "export or download the model again")


def _not_onnx() -> UnreadableModelError:
    return UnreadableModelError(
        "the file is not an ONNX model", "check that this is the file that the exporter wrote"
    )
