"""A tokenizer of another model, which lacks the special tokens that the settings name."""

from collections.abc import Iterator, Sequence

from onnxlint import Model
from onnxlint.phrases import listed, quoted
from onnxlint_huggingface import generation, ports
from onnxlint_huggingface.complaint import Complaint, whole
from onnxlint_huggingface.entries import Entry
from onnxlint_huggingface.folder import Folder
from onnxlint_huggingface.tokens import vocabulary_sizes
from onnxlint_huggingface.vocabulary import text_of

TOKENIZER_FILES = {
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.json", "vocab.txt"),
}


def foreign_tokenizer(models: Sequence[Model], folder: Folder) -> Iterator[Complaint]:
    vocabulary, config = folder.vocabulary, folder["config.json"]
    if not vocabulary.ids or not any(map(_reads_tokens, models)):
        return
    tokenizer, count = vocabulary.table.path, len(vocabulary.ids)
    widths = {_choices(model, config) for model in models} - {0}
    # Tables are rounded up, and older tokenizers of Whisper leave out its timestamps.
    is_own = any(0.95 * size <= count <= 1.01 * size for size in widths or vocabulary_sizes(config))
    evidence = _lacking_languages(folder) or _lacking_roles(folder)
    if not (evidence or is_own):
        evidence = _lacking_ends(folder, max(widths, default=0))
    if not evidence:
        return
    entry, lacked = evidence
    blamed = entry.path if is_own else tokenizer
    yield Complaint(
        "foreign-tokenizer",
        whole(blamed),
        f"{entry.path.name} is another model's: it names {lacked}, which {tokenizer.name} lacks"
        if is_own
        else f"{tokenizer.name} is another model's: its {count:,} tokens lack {lacked}, which "
        f"{entry.path.name} names",
        f"ship the {blamed.name if is_own else 'tokenizer'} that the model was exported with",
        entry.source if is_own else (tokenizer, 1),
    )


def _reads_tokens(model: Model) -> bool:
    return bool(ports.find_input(model, "input_ids", "decoder_input_ids"))


def _choices(model: Model, config: Entry) -> int:
    """How many tokens a model chooses among, or 0 if they may be codes for sound or images."""
    is_text = _reads_tokens(model) and len(vocabulary_sizes(config)) <= 1
    logits = ports.find_output(model, "logits")
    return (is_text and generation.generates(model, config) and ports.last_size(logits)) or 0


def _lacking_languages(folder: Folder) -> tuple[Entry, str] | None:
    """Most of them, since a fine-tuned model may add a language to the settings alone."""
    languages = folder["generation_config.json"]["lang_to_id"]
    names = [name for entry in languages if isinstance(name := entry.keys[-1], str)]
    lacking = [name for name in names if name not in folder.vocabulary.ids]
    return (languages, _some(lacking)) if 2 * len(lacking) > len(names) else None


def _lacking_roles(folder: Folder) -> tuple[Entry, str] | None:
    """All of them, since Transformers adds one that is missing as it loads the tokenizer."""
    roles = [role for role in folder.vocabulary.roles if text_of(role)]
    texts = [text_of(role) for role in roles]
    if folder["tokenizer.json"] and roles[1:] and folder.vocabulary.ids.keys().isdisjoint(texts):
        return roles[0], _some(list(dict.fromkeys(texts)))
    return None


def _lacking_ends(folder: Folder, choices: int) -> tuple[Entry, str] | None:
    """The ids that start and end what the model writes. One past its table is its file's fault."""
    files = folder["generation_config.json"], folder["config.json"]
    keys = "eos_token_id", "decoder_start_token_id"
    entries = [id_ for file in files for key in keys for id_ in (file[key], *file[key])]
    named = [id_ for id_ in entries if id_.number is not None and 0 <= id_.number < choices]
    if named and set(folder.vocabulary.ids.values()).isdisjoint(id_.number for id_ in named):
        return named[0], f"the {named[0].name} {named[0].value}"
    return None


def _some(texts: list[str]) -> str:
    more = [f"{len(texts) - 2:,} more"] if len(texts) > 3 else []
    return listed([*map(quoted, texts[: 2 if more else 3]), *more])
