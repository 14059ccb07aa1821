"""The files of a Hugging Face folder."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from onnxlint_huggingface.entries import Entry
from onnxlint_huggingface.vocabulary import Vocabulary

MOST_BYTES = 256 * 2**20
DENOISERS = ("unet", "transformer")
# The folders of a diffusion pipeline, in the order that their models run.
COMPONENTS = (
    *("text_encoder", "text_encoder_2", "text_encoder_3", "vae_encoder", *DENOISERS),
    *("vae_decoder", "safety_checker"),
)
_OWN_FILES = (
    *("generation_config.json", "genai_config.json", "preprocessor_config.json", "tokenizer.json"),
    *("tokenizer_config.json", "added_tokens.json", "special_tokens_map.json"),
    "sentence_bert_config.json",
)
# Other programs' files have these names too.
_COMMON_FILES = ("config.json", "processor_config.json")
_OLDER_VOCABULARIES = ("vocab.json", "vocab.txt")
_OWN_KEYS = ('"model_type"', '"architectures"', '"transformers_version"', '"processor_class"')


class Fault(NamedTuple):
    message: str
    path: Path
    line: int = 1
    hint: str = "correct the file, or save it again with `save_pretrained`"
    text: str = ""


class Folder:
    """`folder[name]` is a file's contents, and is absent for a file that is missing or at fault."""

    def __init__(self, directory: Path) -> None:
        """`directory` holds the models. The files of its parent are theirs only from `onnx/`."""
        self.directory, self.parent = directory, Path(os.path.normpath(directory / os.pardir))
        self._is_nested = os.path.basename(os.path.abspath(directory)) == "onnx"
        self.faults: list[Fault] = []
        names = [*_COMMON_FILES, *_OWN_FILES]
        if not self._find("tokenizer.json"):
            names += _OLDER_VOCABULARIES
        paths = {name: self._find(name) for name in names}
        paths["model_index.json"] = _existing(self.parent / "model_index.json")
        self._files = {name: self._read(path) for name, path in paths.items() if path}

    def __getitem__(self, name: str) -> Entry:
        return self._files.get(name, Entry())

    @property
    def is_recognized(self) -> bool:
        """Whether its files show that they are Hugging Face's, even those that do not parse."""
        texts = [self["config.json"].text, *(fault.text for fault in self.faults)]
        has_own_key = any(key in text for text in texts for key in _OWN_KEYS)
        return has_own_key or not self._files.keys().isdisjoint([*_OWN_FILES, "model_index.json"])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.__getitem__)

    def _find(self, name: str) -> Path | None:
        above = _existing(self.parent / name) if self._is_nested else None
        return _existing(self.directory / name) or above

    def _read(self, path: Path) -> Entry:
        found = _load(path)
        if isinstance(found, Fault):
            self.faults.append(found)
            return Entry()
        return found


def files_in(directory: Path) -> list[Path]:
    """Links are not followed: in Hugging Face's cache they lead away from the other files."""
    names = next(os.walk(directory), ("", [], []))[2]
    return [directory / name for name in sorted(names) if not name.startswith(".")]


def short_name(file: Path) -> str:
    """The models of a diffusion pipeline all have one name, so their folders tell them apart."""
    home = os.path.basename(os.path.abspath(file.parent))
    return f"{home}/{file.name}" if home in COMPONENTS else file.name


def _existing(path: Path) -> Path | None:
    return path if os.path.isfile(path) else None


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
        return Fault(f"{name} is not JSON at {place}: {error.msg}", path, error.lineno, text=text)
    except (ValueError, RecursionError):
        return Fault(f"{name} is nested too deeply, or holds too long a number", path)
    if not isinstance(value, dict):
        return Fault(f"{name} holds no JSON object", path)
    return Entry(value, path, text)
