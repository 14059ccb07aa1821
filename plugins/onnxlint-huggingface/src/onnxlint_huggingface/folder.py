"""The files of a Hugging Face folder, each read once for a model."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from onnxlint import Context, Model
from onnxlint_huggingface.entries import Entry

MOST_BYTES = 256 * 2**20
FILES = (
    *("config.json", "generation_config.json", "genai_config.json", "preprocessor_config.json"),
    *("tokenizer.json", "tokenizer_config.json", "added_tokens.json", "sentence_bert_config.json"),
)


class Fault(NamedTuple):
    message: str
    path: Path
    line: int = 1
    hint: str = "correct the file, or save it again with `save_pretrained`"


class Folder:
    """`folder[name]` is a file's contents, and is absent for a file that is missing or at fault."""

    def __init__(self, ctx: Context) -> None:
        self.faults: list[Fault] = []
        self._files = {name: self._read(ctx, name) for name in FILES}
        if not ctx.beside("tokenizer.json"):  # It replaces the older files.
            self._files |= {name: self._read(ctx, name) for name in ("vocab.json", "vocab.txt")}

    @staticmethod
    def of(ctx: Context) -> "Folder":
        made = ctx.cached(_slot)
        if not made:
            made.append(Folder(ctx))
        return made[0]

    def __getitem__(self, name: str) -> Entry:
        return self._files.get(name, Entry())

    def _read(self, ctx: Context, name: str) -> Entry:
        path = ctx.beside(name)
        if not (path and ctx.model.path and _ships_with(path, ctx.model.path)):
            return Entry()
        found = _load(path)
        if isinstance(found, Fault):
            self.faults.append(found)
            return Entry()
        return found


def _slot(model: Model) -> list[Folder]:
    return []


def _ships_with(file: Path, model: Path) -> bool:
    """The files of a parent are a model's own only if it lies in `onnx/`."""
    home, folder = (Path(os.path.abspath(each)).parent for each in (file, model))
    return home == folder or folder.name == "onnx"


def _load(path: Path) -> Entry | Fault:
    name = path.name
    try:
        if path.stat().st_size > MOST_BYTES:
            return Fault(f"{name} is past the limit of {MOST_BYTES >> 20} MiB", path)
        text = path.read_text("utf-8-sig")
        if text.startswith("version https://git-lfs"):
            return Fault(f"{name} is a Git LFS pointer", path, hint="run `git lfs pull`")
        if path.suffix == ".txt":
            return Entry(text.removesuffix("\n").split("\n"), path)
        value = json.loads(text)
    except OSError as error:
        return Fault(f"{name} cannot be read: {error.strerror}", path)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        return Fault(f"{name} is not UTF-8", path, line, "save it as UTF-8")
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        return Fault(f"{name} is not JSON at {place}: {error.msg}", path, error.lineno)
    except (ValueError, RecursionError):
        return Fault(f"{name} is nested too deeply, or holds too long a number", path)
    if not isinstance(value, dict):
        return Fault(f"{name} holds no JSON object", path)
    return Entry(value, path, text)
