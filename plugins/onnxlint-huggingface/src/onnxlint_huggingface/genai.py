"""`genai_config.json`, which tells ONNX Runtime GenAI each model's file, names and cache."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from onnxlint import Model, Value
from onnxlint_huggingface import cache
from onnxlint_huggingface.complaint import Complaint
from onnxlint_huggingface.entries import Entry

# Under most other keys, the runtime passes over a name that the model lacks.
_NEEDED = {
    *("input_ids", "past_key_names", "past_value_names", "past_names"),
    *("logits", "present_key_names", "present_value_names", "present_names"),
}
# These are fed under the name of their key where the file leaves that key out.
_FED_BY_DEFAULT = {
    *("input_ids", "inputs_embeds", "attention_mask", "position_ids", "cache_indirection"),
    *("past_sequence_length", "current_sequence_length", "total_sequence_length"),
}
_DEFAULT_KEYS = "past_key_values.%d.key"
_PARTS = ("vision", "speech", "embedding", "encoder", "decoder", "joiner")
# What the runtime hands on: from a part's output to another's input, each by its key.
_WIRING = (
    ("vision", "image_features", "embedding", "image_features"),
    ("speech", "audio_features", "embedding", "audio_features"),
    ("embedding", "inputs_embeds", "decoder", "inputs_embeds"),
    ("encoder", "encoder_hidden_states", "decoder", "encoder_hidden_states"),
    ("encoder", "encoder_outputs", "decoder", "encoder_hidden_states"),
    ("encoder", "cross_present_key_names", "decoder", "cross_past_key_names"),
    ("encoder", "cross_present_value_names", "decoder", "cross_past_value_names"),
)
_DEFAULT_NAMES = {
    "cross_present_key_names": "present_key_cross_%d",
    "cross_present_value_names": "present_value_cross_%d",
}


def filenames(config: Entry) -> Iterator[Entry]:
    """The entries that name a model, also those of a decoder that is split into a pipeline."""
    for part in (config["model"][name] for name in _PARTS):
        stages = [stage for step in part["pipeline"] for stage in (step, *step)]
        for section in stages or [part]:
            if isinstance(name := section["filename"].value, str) and name:
                yield section["filename"]


def file_of(filename: Entry) -> Path:
    return Path(os.path.normpath(filename.path.parent / str(filename.value)))


def parts(config: Entry) -> dict[str, Path]:
    named = {name: config["model"][name]["filename"] for name in _PARTS}
    return {name: file_of(filename) for name, filename in named.items() if filename.value}


def wiring(config: Entry) -> Iterator[tuple[str, str, str, str]]:
    """Each part and output, with the part and the input that it feeds."""

    def name_of(part: str, side: str, key: str) -> str:
        name = config["model"][part][side][key].value or _DEFAULT_NAMES.get(key, key)
        return str(name).replace("%d", "*")

    for source, output, sink, input_ in _WIRING:
        yield source, name_of(source, "outputs", output), sink, name_of(sink, "inputs", input_)


def part_of(model: Model, config: Entry) -> Entry:
    """The section that names the model's file, such as `model.decoder`."""
    for part in config["model"]:
        if model.path and os.path.abspath(file_of(part["filename"])) == os.path.abspath(model.path):
            return part
    return Entry()


def cache_mismatches(model: Model, part: Entry, config: Entry) -> list[cache.Mismatch] | None:
    """`config` is `config.json`, which may say that some layers have no cache."""
    template = str(part["inputs"]["past_key_names"].value or _DEFAULT_KEYS)
    pattern = _pattern(template)
    matches = ((pattern.fullmatch(value.name), value) for value in model.fed_inputs)
    if part and "%d" in template and (keys := {int(m[1]): value for m, value in matches if m}):
        return list(cache.mismatches(model, keys, part, config))
    return None


def unknown_names(model: Model, part: Entry) -> Iterator[Complaint]:
    for side, values in (("input", model.graph.inputs), ("output", model.graph.outputs)):
        entries = [each for each in part[f"{side}s"] if isinstance(each.value, str)]
        named = {value for each in entries for value in _matching(each, values)}
        keys = {each.keys[-1] for each in entries}
        spare = [v.name for v in values if v not in named and not v.initializer]
        spare = [name for name in spare if name in keys or name not in _FED_BY_DEFAULT]
        for entry in (each for each in entries if not _matching(each, values)):
            key = entry.keys[-1]
            is_replaced = key == "input_ids" and "inputs_embeds" in keys
            is_needed = key in _NEEDED and not is_replaced
            if is_needed or (side == "input" and any(map(_is_plain, spare))):
                unnamed = ", ".join(f'"{name}"' for name in spare[:3]) + ", ..." * (len(spare) > 3)
                yield Complaint(
                    "unknown-name",
                    model.graph,
                    f'{entry.name} is "{entry.value}", but the model has no such {side}',
                    hint=f"nothing there names its {unnamed}" if spare else "remove the entry",
                    key=entry.name,
                    source=entry.source,
                )


def _is_plain(name: str) -> bool:
    """Those with a layer's number are a cache, which the runtime finds by itself."""
    return not re.search(r"\d", name)


def _pattern(template: str) -> re.Pattern[str]:
    return re.compile(re.escape(template).replace("%d", r"(\d{1,6})", 1))


def _matching(entry: Entry, values: Sequence[Value]) -> list[Value]:
    pattern = _pattern(str(entry.value))
    return [value for value in values if pattern.fullmatch(value.name)]
