"""The tokens that a folder's tokenizer can give."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from onnxlint_huggingface.entries import Entry


class Token(NamedTuple):
    id: int
    text: object
    entry: Entry

    @property
    def source(self) -> tuple[Path, int]:
        is_line = self.entry.path.suffix == ".txt"
        return (self.entry.path, self.id + 1) if is_line else self.entry.source


class Vocabulary:
    def __init__(self, read: Callable[[str], Entry]) -> None:
        tokenizer, settings = read("tokenizer.json"), read("tokenizer_config.json")
        self.table = tokenizer["model"]["vocab"] or read("vocab.json") or read("vocab.txt")
        listed = list(_listed(self.table))
        own = [*listed, *_added(tokenizer["added_tokens"], listed)]
        added = [*_numbered(settings["added_tokens_decoder"]), *_listed(read("added_tokens.json"))]
        self.inserted = list(_inserted(tokenizer))  # Whatever the text is.
        self.tokens = [*own, *added, *self.inserted]
        # `tokenizer.json` is complete, and the files beside it may be another tokenizer's.
        self.ids = {str(token.text): token.id for token in (own if tokenizer else own + added)}
        # The tokens that the settings give a role, such as `eos_token`.
        self.roles = [*_roles(settings)] or [*_roles(read("special_tokens_map.json"))]
        marked = (*tokenizer["added_tokens"], *settings["added_tokens_decoder"])
        self.special = {text_of(entry) for entry in marked if entry["special"].value is True}
        self.special.update(map(text_of, self.roles))


def text_of(token: Entry) -> str:
    return str((token["content"] or token).value)


def _roles(settings: Entry) -> Iterator[Entry]:
    for entry in settings:
        if entry.name.endswith("_token") and isinstance((entry["content"] or entry).value, str):
            yield entry


def _numbered(added: Entry) -> Iterator[Token]:
    for entry in added:
        if (key := str(entry.keys[-1])).isdecimal() and len(key) < 10:
            yield Token(int(key), entry["content"].value, entry)


def _inserted(tokenizer: Entry) -> Iterator[Token]:
    inserted = [(tokenizer["padding"]["pad_id"], tokenizer["padding"]["pad_token"].value)]
    for step in (tokenizer["post_processor"], *tokenizer["post_processor"]["processors"]):
        inserted += ((id_, t["id"].value) for t in step["special_tokens"] for id_ in t["ids"])
        inserted += ((id_, key) for key in ("cls", "sep") for id_ in step[key])
    yield from (Token(id_.number, text, id_) for id_, text in inserted if id_.number is not None)


def _listed(vocabulary: Entry) -> Iterator[Token]:
    """An object gives each token its id. In a list, which may have scores, the position is it."""
    for each in vocabulary:
        if isinstance(key := each.keys[-1], int):
            yield Token(key, next(iter(each), each).value, each)
        elif (id_ := each.number) is not None:
            yield Token(id_, key, each)


def _added(added: Entry, listed: list[Token]) -> Iterator[Token]:
    """Transformers.js takes an id as it is written. Python's library numbers new tokens itself."""
    known = {str(token.text) for token in listed}
    following = len(listed)
    for each in added:
        text, id_ = each["content"].value, each["id"].number
        if id_ is None:
            continue
        if str(text) not in known:
            known.add(str(text))
            id_, following = max(id_, following), following + 1
        yield Token(id_, text, each["id"])
