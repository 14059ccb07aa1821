"""Ids that the embedding lacks, and more tokens than the model takes."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from onnxlint import Context, Error, Model, Value
from onnxlint_huggingface import ports
from onnxlint_huggingface.entries import Entry
from onnxlint_huggingface.folder import Folder

_SPECIAL = ("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id")


class Token(NamedTuple):
    id: int
    text: object
    entry: Entry

    @property
    def source(self) -> tuple[Path, int]:
        is_line = self.entry.path.suffix == ".txt"
        return (self.entry.path, self.id + 1) if is_line else self.entry.source


class Embedding(NamedTuple):
    """The table that an input's ids are looked up in."""

    input: Value
    rows: int
    reason: str
    others: set[int]  # The sizes of the network's other vocabularies.

    def lacks(self, id_: int) -> bool:
        """An id that fits another vocabulary is meant for another model of the folder."""
        return not -self.rows <= id_ < max([self.rows, *self.others])

    def __str__(self) -> str:
        limit = f'"{self.input.name}" takes ids up to {self.rows - 1}'
        return f"{limit}, {self.reason}" if self.reason else limit


def embeddings(model: Model, folder: Folder) -> Iterator[Embedding]:
    declared = vocabulary_sizes(folder["config.json"])
    for name in ("input_ids", "decoder_input_ids"):
        value = ports.find_input(model, name)
        try:
            found = value and model.counterexample(values={name: range(2**31)})
        except Error:
            continue
        if value and found and (rows := (found.input or {}).get(name)):
            own = declared & {rows, rows - 1}  # Some tables have a row more, for padding.
            yield Embedding(value, rows, found.requirement.reason, declared - own if own else set())


def vocabulary_sizes(config: Entry) -> set[int]:
    entries = (each for section in (config, *config) for each in section)
    named = (e for e in entries if e.name.endswith("vocab_size") and "type_vocab" not in e.name)
    return {each.number for each in named if each.number}


def report_tokenizer(ctx: Context, folder: Folder, embedding: Embedding) -> None:
    lacking = {t.id: t for t in reversed([t for t in _tokens(folder) if embedding.lacks(t.id)])}
    if not lacking:
        return
    first = lacking[min(lacking)]
    more = f", and {len(lacking) - 1:,} more up to {max(lacking)}" if len(lacking) > 1 else ""
    token = json.dumps(str(first.text)[:40], ensure_ascii=False)
    ctx.report(
        embedding.input,
        f"the tokenizer gives the id {first.id} for {token}{more}, but {embedding}",
        hint="ship the model's own tokenizer, or call `resize_token_embeddings` and export again",
        key="tokenizer",
        source=first.source,
        figure=len(lacking),
    )


def _tokens(folder: Folder) -> Iterator[Token]:
    tokenizer = folder["tokenizer.json"]
    vocabulary = tokenizer["model"]["vocab"] or folder["vocab.json"] or folder["vocab.txt"]
    yield from _listed(vocabulary)
    yield from _added(tokenizer["added_tokens"], vocabulary)
    for each in folder["tokenizer_config.json"]["added_tokens_decoder"]:
        if (key := str(each.keys[-1])).isdecimal() and len(key) < 10:
            yield Token(int(key), each["content"].value, each)
    yield from _listed(folder["added_tokens.json"])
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


def _added(added: Entry, vocabulary: Entry) -> Iterator[Token]:
    """Transformers.js takes an id as it is written. Python's library numbers new tokens itself."""
    known = {str(token.text) for token in _listed(vocabulary)} if len(added) else set()
    following = len(vocabulary)
    for each in added:
        text, id_ = each["content"].value, each["id"].number
        if id_ is None:
            continue
        if str(text) not in known:
            known.add(str(text))
            id_, following = max(id_, following), following + 1
        yield Token(id_, text, each["id"])


def report_special_ids(ctx: Context, folder: Folder, embedding: Embedding) -> None:
    config = folder["config.json"]
    is_decoder = ports.follows_an_encoder(ctx.model) or embedding.input.name != "input_ids"
    sections = [config, config["text_config"], config["decoder" if is_decoder else "encoder"]]
    keys: tuple[str, ...] = _SPECIAL
    if is_decoder or not config["is_encoder_decoder"].value:
        sections += (folder["generation_config.json"], folder["genai_config.json"]["model"])
    else:
        keys = _SPECIAL[:-1]
    for entry in (section[key] for section in sections for key in keys):
        ids = (each for each in (entry, *entry) if embedding.lacks(each.number or 0))
        if found := next(ids, None):
            ctx.report(
                embedding.input,
                f"{found}, but {embedding}",
                hint="set it to the id that the tokenizer has for that token",
                key=f"{entry.path.name} {entry.name}",
                source=found.source,
            )


def report_lengths(ctx: Context, folder: Folder) -> None:
    model, tokenizer = ctx.model, folder["tokenizer.json"]
    value = ports.find_input(model, "input_ids")
    # The tokenizer's limit is for what the encoder reads.
    if not (value and (shape := ports.shape_of(value))) or ports.follows_an_encoder(model):
        return
    fixed = shape[-1] if isinstance(shape[-1], int) else None
    if fixed and model.caches:  # It is fed in steps.
        return
    for entry in (
        folder["tokenizer_config.json"]["model_max_length"],
        folder["sentence_bert_config.json"]["max_seq_length"],
        tokenizer["truncation"]["max_length"],
        tokenizer["padding"]["strategy"]["Fixed"],
    ):
        length = entry.number or 0
        if length > (fixed or 0) and (why := _too_long(model, value, length)):
            ctx.report(
                value,
                f"{entry}, but {why}",
                hint="lower it to what the model takes, or export a model for longer inputs",
                key=entry.name,
                source=entry.source,
                figure=length - (fixed or _longest(model, value, length)),
            )


def _longest(model: Model, ids: Value, refused: int) -> int:
    return bisect_left(range(1, refused), True, key=lambda n: bool(_too_long(model, ids, n)))


def _too_long(model: Model, ids: Value, length: int) -> str | None:
    """A decoder's limit may show only in its mask, which is as long, or in its positions."""
    for value in filter(None, (ids, ports.find_input(model, "attention_mask"))):
        rank = len(ports.shape_of(value))
        if rank and (why := ports.refusal(model, value, {rank - 1: length})):
            return why
    with suppress(Error):  # What is undecided is no fault.
        if ports.find_input(model, "position_ids"):
            found = model.counterexample(values={"position_ids": range(length)})
            if found and (rows := (found.input or {}).get("position_ids")):
                limit = f'"position_ids" takes {rows} positions'
                return ", ".join(filter(None, [limit, found.requirement.reason]))
    return None
