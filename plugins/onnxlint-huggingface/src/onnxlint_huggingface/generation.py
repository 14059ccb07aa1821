"""The ids and the length that a model's settings have it generate with."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from onnxlint import Model, Value
from onnxlint_huggingface import ports, tokens
from onnxlint_huggingface.complaint import Complaint
from onnxlint_huggingface.entries import Entry
from onnxlint_huggingface.folder import Folder
from onnxlint_huggingface.tokens import Embedding

_GENERATOR = re.compile("CausalLM|LMHead|Generation")
_GENERATION_IDS = (
    *("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"),
    *("forced_bos_token_id", "forced_eos_token_id", "forced_decoder_ids"),
    *("lang_to_id", "task_to_id", "no_timestamps_token_id", "prev_sot_token_id"),
    *("bad_words_ids", "force_words_ids", "sequence_bias"),
)
# Generation passes over one of these that the model lacks, and suppresses nothing in its place.
_SUPPRESSED = ("suppress_tokens", "begin_suppress_tokens")


def generates(model: Model, config: Entry) -> bool:
    if (
        model.caches
        or ports.follows_an_encoder(model)
        or ports.find_input(model, "decoder_input_ids")
    ):
        return True
    heads = [str(head.value) for head in config["architectures"]]
    is_generator = not heads or any(map(_GENERATOR.search, heads))
    return is_generator and bool(ports.find_output(model, "logits"))


def lacking_ids(model: Model, folder: Folder, embedding: Embedding) -> Iterator[Complaint]:
    """One for each file."""
    for entries in _settings(model, folder, embedding):
        lacking = [
            (entry, id_)
            for entry in entries
            for id_ in _ids(entry)
            if embedding.lacks(id_.number or 0)
        ]
        if not lacking:
            continue
        entry, first = lacking[0]
        count = len({id_.number for _, id_ in lacking})
        said = str(first) if first is entry else f"{entry.name} holds {first.value}"
        more = f"; the file has {count - 1:,} more such id{'s' * (count > 2)}"
        yield Complaint(
            "id-out-of-range",
            embedding.input,
            f"{said}, but {embedding}{more * (count > 1)}",
            f"ship the {entry.path.name} that the model was exported with"
            if count > 1
            else "set it to the id that the tokenizer has for that token",
            first.source,
            f"{entry.path.name} {entry.name}",
            count,
            "warning" if entry.name in _SUPPRESSED else None,
        )


def _settings(model: Model, folder: Folder, embedding: Embedding) -> Iterator[list[Entry]]:
    """The entries of each file whose ids may be fed to this input."""
    config = folder["config.json"]
    is_decoder = ports.follows_an_encoder(model) or embedding.input.name != "input_ids"
    is_encoder = bool(config["is_encoder_decoder"].value) and not is_decoder
    # Configurations keep their class's defaults for ids that only generation would use.
    keys = _GENERATION_IDS if generates(model, config) and not is_encoder else ("pad_token_id",)
    sections = (config, config["text_config"], config["decoder" if is_decoder else "encoder"])
    yield [section[key] for section in sections for key in keys]
    if not is_encoder:
        yield [folder["generation_config.json"][key] for key in _GENERATION_IDS + _SUPPRESSED]
        yield [folder["genai_config.json"]["model"][key] for key in _GENERATION_IDS]


def _ids(entry: Entry) -> list[Entry]:
    found = [entry]
    if entry.keys[-1] == "forced_decoder_ids":  # Pairs of a position and an id.
        found = [member for pair in entry for member in list(pair)[1:]]
    elif entry.keys[-1] == "sequence_bias":  # Pairs of some ids and a score.
        found = [member for pair in entry for member in list(pair)[:1]]
    while any(map(len, found)):
        found = [member for held in found for member in (held if len(held) else [held])]
    return found


def excessive_length(model: Model, folder: Folder) -> Iterator[Complaint]:
    settings, config = folder["generation_config.json"], folder["config.json"]
    entry = settings.first("max_new_tokens", "max_length")  # The first overrules the second.
    ids = ports.find_input(model, "decoder_input_ids") or ports.find_input(model, "input_ids")
    if not (entry.number and ids and generates(model, config)):
        return
    # The last token is never fed, and new ones follow a prompt of at least one.
    fed = entry.number - (entry.name == "max_length")
    if fed > 1 and (why := _refusal(model, ids, fed)):
        yield Complaint(
            "max-length-too-large",
            ids,
            f"{entry}, but {why}",
            "lower it to what the model takes, or export a model with more positions",
            entry.source,
            entry.name,
            fed - bisect_left(range(2, fed), True, key=lambda n: bool(_refusal(model, ids, n))) - 1,
        )


def _refusal(model: Model, ids: Value, length: int) -> str | None:
    """A fixed size is no limit here: such a model is fed in steps, or through a window."""
    shape = ports.shape_of(ids)
    pasts = (c.past for c in model.caches if c.kind == "key")
    past = next((v for v in pasts if len(ports.shape_of(v)) == 4), None)
    grows = past and not isinstance(ports.shape_of(past)[2], int)
    if past and grows and (why := ports.refusal(model, past, {2: length - 1})):
        return why
    if not shape or isinstance(shape[-1], int):
        return None
    # One that takes only a token at a time refuses any longer input, and is sound.
    if tokens.too_long(model, ids, 2):
        return None
    return tokens.too_long(model, ids, length)
