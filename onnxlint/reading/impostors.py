"""Recognising what a file is when it is not the model that its name promises."""

import re

from onnxlint.errors import PointerError, UnreadableModelError

HEAD_BYTES = 1024
LFS_POINTER = b"version https://git-lfs.github.com/spec/"

_EXPORT = "load it in its own framework and export it to ONNX"
_UNPACK = "unpack it and lint the model inside"
_DOWNLOAD = "download it again from the link to the raw file, signed in if the site needs that"
_BLANK = rb"(?:\xef\xbb\xbf)?\s*"

# Pattern at the start of the file, what it is, what to do.
_SIGNATURES = (
    (rb"\Z", "empty", "export or download the model again"),
    (
        _BLANK + re.escape(LFS_POINTER),
        "a Git LFS pointer, not the model it stands for",
        "run `git lfs pull`; with actions/checkout, set `lfs: true`",
    ),
    (_BLANK + rb"(?i:<(?:!doctype|html|head|body|\?xml|!--))", "a web page", _DOWNLOAD),
    (rb"PK\x03\x04.*(?:data\.pkl|\.pt2|/data/)", "a PyTorch checkpoint (a zip archive)", _EXPORT),
    (rb"PK\x03\x04", "a zip archive", f"{_UNPACK}; if it is a checkpoint, {_EXPORT}"),
    (rb"\x80[\x02-\x05]", "a Python pickle, such as a PyTorch checkpoint", _EXPORT),
    (rb"\x1f\x8b", "compressed with gzip", _UNPACK),
    (rb"BZh|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|.{257}ustar", "an archive", _UNPACK),
    (
        rb".{4}ORTM",
        "in ONNX Runtime's .ort format, not ONNX",
        "lint the .onnx file that it was converted from",
    ),
    (rb".{4}TFL3", "a TensorFlow Lite model", "convert it to ONNX"),
    (rb"\x89HDF", "an HDF5 file, such as a Keras model", _EXPORT),
    (rb"GGUF", "a GGUF model", _EXPORT),
    (rb".{4}\0{4}\{\"", "a safetensors checkpoint", _EXPORT),
    (
        _BLANK + rb"<\s*(?:ir_version|opset_import)",
        "in ONNX's text syntax, not the binary format",
        "name it .onnxtxt, or save it with `onnx.save`",
    ),
    (
        _BLANK + rb"\{\s*\"",
        "JSON, not a binary model",
        f"if it is a model, name it .onnxjson; if it is a server's reply, {_DOWNLOAD}",
    ),
    (
        rb"\xff\xfe",
        "UTF-16 text, which is what PowerShell's `>` makes of binary output",
        "download or copy it again without redirection",
    ),
    (rb"[\t\n\r -~]+\Z", "plain text, not a binary model", _DOWNLOAD),
)


def identify(head: bytes) -> UnreadableModelError | None:
    """The error that says what a file is, from its first bytes, if they give it away."""
    for pattern, description, hint in _SIGNATURES:
        if re.match(pattern, head, re.DOTALL):
            kind = PointerError if LFS_POINTER in head else UnreadableModelError
            return kind(f"the file is {description}", hint)
    return None
