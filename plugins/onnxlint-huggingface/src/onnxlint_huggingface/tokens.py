"""Ids that the embedding lacks, and more tokens than the model takes."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from onnxlint import Error, Model, Value
from onnxlint_huggingface import ports
from onnxlint_huggingface.complaint import Complaint
from onnxlint_huggingface.entries import Entry
from onnxlint_huggingface.folder import Folder
from onnxlint_huggingface.vocabulary import Vocabulary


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


def lacking_tokens(vocabulary: Vocabulary, embedding: Embedding) -> Iterator[Complaint]:
    lacking = {t.id: t for t in reversed(vocabulary.tokens) if embedding.lacks(t.id)}
    if not lacking:
        return
    inserted = {token.id for token in vocabulary.inserted}
    is_met = any(
        t.id in inserted or str(t.text) not in vocabulary.special for t in lacking.values()
    )
    first = lacking[min(lacking)]
    more = f", and {len(lacking) - 1:,} more up to {max(lacking)}" if len(lacking) > 1 else ""
    token = json.dumps(str(first.text)[:40], ensure_ascii=False)
    cure = "ship the model's own tokenizer, or call `resize_token_embeddings` and export again"
    yield Complaint(
        "id-out-of-range",
        embedding.input,
        f"the tokenizer gives the id {first.id} for {token}{more}, but {embedding}",
        cure if is_met else f"a special token fails only where it is used; if it is, {cure}",
        first.source,
        "tokenizer" if is_met else "special tokens",
        len(lacking),
        None if is_met else "warning",
    )


def excessive_lengths(model: Model, folder: Folder) -> Iterator[Complaint]:
    tokenizer = folder["tokenizer.json"]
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
        if length > (fixed or 0) and (why := too_long(model, value, length)):
            yield Complaint(
                "max-length-too-large",
                value,
                f"{entry}, but {why}",
                hint="lower it to what the model takes, or export a model for longer inputs",
                key=entry.name,
                source=entry.source,
                figure=length - (fixed or longest(model, value, length)),
            )


def longest(model: Model, ids: Value, refused: int) -> int:
    return bisect_left(range(1, refused), True, key=lambda n: bool(too_long(model, ids, n)))


def too_long(model: Model, ids: Value, length: int) -> str | None:
    """A decoder's limit may show only in its mask, which is as long, or in its positions."""
    mask = ports.find_input(model, ids.name.replace("input_ids", "attention_mask"))
    for value in filter(None, (ids, mask)):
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
