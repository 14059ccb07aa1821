"""The layers, heads and head size that callers build a decoder's cache from."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from onnxlint import Model, Value
from onnxlint.phrases import listed
from onnxlint_huggingface import ports
from onnxlint_huggingface.complaint import Complaint
from onnxlint_huggingface.entries import Entry

_LAYERS = (
    *("decoder_layers", "num_decoder_layers", "decoder_num_hidden_layers", "num_hidden_layers"),
    *("n_layer", "n_layers", "num_layers"),
)
_HEADS = (
    *("decoder_attention_heads", "decoder_num_attention_heads", "num_attention_heads"),
    *("n_head", "n_heads", "num_heads"),
)
_KEY_HEADS = ("decoder_num_key_value_heads", "num_key_value_heads", "num_kv_heads")
# With any of these, only some layers have keys and values.
_SPARSE = (
    *("num_kv_shared_layers", "full_attn_idxs", "attn_layer_indices", "attn_layer_period"),
    *("block_types", "hybrid_override_pattern", "cross_attention_layers"),
)
# With any of these, the heads follow from a formula of that one architecture.
_OWN_HEADS = (
    *("multi_query", "multi_query_attention", "new_decoder_architecture", "kv_lora_rank"),
    *("attn_config", "num_key_value_heads_per_layer"),
)
_NO_DECODER = re.compile("encoder|vision|audio")
_OTHER_STATE = re.compile(r"past.*(conv|ssm|recurrent)")


class Mismatch(NamedTuple):
    input: Value
    entry: Entry
    message: str


def config_mismatches(model: Model, config: Entry) -> list[Mismatch] | None:
    """Against the decoder that the model is most like. `None` if there is nothing to compare."""
    keys = {c.layer: c.past for c in model.caches if c.kind == "key" and c.layer is not None}
    parts = [part for part in config if not _NO_DECODER.search(part.name)]
    sections = [section for section in (*parts, config) if section.first(*_LAYERS)]
    # An encoder that streams has a cache too, with sizes of its own.
    is_encoder = ports.find_input(model, *ports.MEDIA) or _NO_DECODER.search(_stem(model))
    if not (keys and sections) or (is_encoder and not ports.find_output(model, "logits")):
        return None
    return min((list(mismatches(model, keys, section, config)) for section in sections), key=len)


def _stem(model: Model) -> str:
    return model.path.stem if model.path else ""


def complaints(found: list[Mismatch] | None) -> Iterator[Complaint]:
    """One for the file, however many of its entries differ."""
    if not found:
        return
    (value, entry, message), *others = found
    more = f"; {listed(other.entry.name for other in others)} cannot be right either"
    yield Complaint(
        "cache-mismatch",
        value,
        message + more * bool(others),
        f"ship the {entry.path.name} that the model was exported with",
        entry.source,
        f"{entry.path.name} {entry.name}",
    )


def mismatches(
    model: Model, keys: Mapping[int, Value], section: Entry, config: Entry
) -> Iterator[Mismatch]:
    layers = section.first(*_LAYERS)
    is_sparse = _is_hybrid(model, keys) or any(map(_is_sparse, (section, config, *config)))
    if layers.number is not None and layers.number != len(keys):
        if not is_sparse:
            message = f"{layers}, but the model has cache inputs for {len(keys)}"
            yield Mismatch(keys[max(keys)], layers, message)
        elif max(keys) >= layers.number:
            message = f"{layers}, but the model has a cache input for layer {max(keys)}"
            yield Mismatch(keys[max(keys)], layers, message)
    # Of [batch, heads, length, head size], which is the layout that these callers build.
    shapes = {ports.shape_of(keys[layer]): keys[layer] for layer in sorted(keys, reverse=True)}
    values = [v for shape, v in shapes.items() if len(shape) == 4 and not _is_length_first(shape)]
    for axis, size, entry, told in _sizes(section) if values else ():
        # Layers may differ, and then the configuration describes the usual one.
        if all(refusals := [ports.refusal(model, value, {axis: size}) for value in values]):
            yield Mismatch(values[0], entry, f"{told}, but {refusals[0]}")


def _is_length_first(shape: tuple[int | str | None, ...]) -> bool:
    return not isinstance(shape[1], int) and isinstance(shape[2], int)


def _is_hybrid(model: Model, keys: Mapping[int, Value]) -> bool:
    """Layers of another kind leave gaps among the keys, or have a state of their own."""
    has_gaps = max(keys) >= len(keys)
    return has_gaps or any(_OTHER_STATE.match(value.name) for value in model.fed_inputs)


def _is_sparse(section: Entry) -> bool:
    kinds = (str(each.value) for each in section["layer_types"])
    has_others = any("attention" not in kind or "linear" in kind for kind in kinds)
    return has_others or any(section[key].value for key in _SPARSE)


def _sizes(section: Entry) -> Iterator[tuple[int, int, Entry, str]]:
    """Each with its axis, and the entry and the words that it comes from."""
    if any(section[key].value for key in _OWN_HEADS):
        return
    heads = section.first(*_KEY_HEADS, *_HEADS)
    if heads.number:
        yield 1, heads.number, heads, str(heads)
    if section["pad_head_dim_to_multiple_of"].value:  # Exporters cache it padded or not.
        return
    size = section.first("head_size", "head_dim", "d_kv", "kv_channels")
    width, queries = section.first("hidden_size", "n_embd", "d_model"), section.first(*_HEADS)
    if size.number:
        yield 3, size.number, size, str(size)
    elif width.number and queries.number:
        each = width.number // queries.number
        yield 3, each, width, f"{width} and {queries}, which makes heads of size {each}"
