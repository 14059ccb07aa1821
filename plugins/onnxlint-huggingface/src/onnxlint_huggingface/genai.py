"""`genai_config.json`, which tells ONNX Runtime GenAI each model's file, names and cache."""

import os
import re
from collections.abc import Sequence

from onnxlint import Context, Model, Value
from onnxlint_huggingface import cache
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


def part_of(model: Model, config: Entry) -> Entry:
    """The section that names the model's file, such as `model.decoder`."""
    for part in config["model"]:
        file = os.path.abspath(config.path.parent / str(part["filename"].value))
        if model.path and file == os.path.abspath(model.path):
            return part
    return Entry()


def report_cache(ctx: Context, part: Entry) -> None:
    template = str(part["inputs"]["past_key_names"].value or _DEFAULT_KEYS)
    pattern = _pattern(template)
    matches = ((pattern.fullmatch(value.name), value) for value in ctx.model.fed_inputs)
    if part and "%d" in template and (keys := {int(m[1]): value for m, value in matches if m}):
        cache.report(ctx, list(cache.mismatches(ctx.model, keys, part)))


def report_names(ctx: Context, part: Entry) -> None:
    model = ctx.model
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
                ctx.report(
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
