"""The layers, heads and head size that callers build a decoder's cache from."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from onnxlint import Context, Model, Value
from onnxlint_huggingface import ports
from onnxlint_huggingface.entries import Entry

_LAYERS = (
    *("decoder_layers", "num_decoder_layers", "num_hidden_layers"),
    *("n_layer", "n_layers", "num_layers"),
)
_HEADS = ("decoder_attention_heads", "num_attention_heads", "n_head", "n_heads", "num_heads")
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


class Mismatch(NamedTuple):
    input: Value
    entry: Entry
    message: str


def report_config(ctx: Context, config: Entry) -> None:
    """A network may have several decoders. The model is held against the one it is most like."""
    keys = {c.layer: c.past for c in ctx.model.caches if c.kind == "key" and c.layer is not None}
    parts = [each for each in config if not _NO_DECODER.search(each.name)]
    sections = [each for each in (*parts, config) if each.first(*_LAYERS)]
    if keys and sections:
        report(ctx, min((list(mismatches(ctx.model, keys, each)) for each in sections), key=len))


def report(ctx: Context, found: list[Mismatch]) -> None:
    for value, entry, message in found:
        ctx.report(
            value,
            message,
            hint=f"ship the {entry.path.name} that the model was exported with",
            key=f"{entry.path.name} {entry.name}",
            source=entry.source,
        )


def mismatches(model: Model, keys: Mapping[int, Value], section: Entry) -> Iterator[Mismatch]:
    layers = section.first(*_LAYERS)
    if layers and layers.number != len(keys) and not _is_sparse(section):
        message = f"{layers}, but the model has cache inputs for {len(keys)}"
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


def _is_sparse(section: Entry) -> bool:
    kinds = (str(each.value) for each in section["layer_types"])
    has_others = any("attention" not in kind or "linear" in kind for kind in kinds)
    return has_others or any(section[key].value for key in _SPARSE)


def _sizes(section: Entry) -> Iterator[tuple[int, int, Entry, str]]:
    """Each with its axis, and the entry and the words that it comes from."""
    if any(section[key].value for key in _OWN_HEADS):
        return
    heads = section.first("num_key_value_heads", "num_kv_heads", *_HEADS)
    if heads.number:
        yield 1, heads.number, heads, str(heads)
    size = section.first("head_size", "head_dim", "d_kv", "kv_channels")
    width, queries = section.first("hidden_size", "n_embd", "d_model"), section.first(*_HEADS)
    if size.number:
        yield 3, size.number, size, str(size)
    elif width.number and queries.number:
        each = width.number // queries.number
        yield 3, each, width, f"{width} and {queries}, which makes heads of size {each}"
