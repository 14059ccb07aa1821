"""Shapes of the attention and embedding operators, ONNX's and ONNX Runtime's."""

from onnxlint.index.types import Dim
from onnxlint.inference import symbols
from onnxlint.inference.shapes.forms import Rule, length, like, size
from onnxlint.inference.site import Site


def _attention(site: Site) -> None:
    """ONNX follows the length of the cache only as a number."""
    keys = site.shape(1) or ()
    if len(keys) not in (3, 4):
        return
    total = symbols.add(size(site, 4, 2, rank=4), keys[-2]) if site.has(4) else keys[-2]
    for output, cache in ((1, 4), (2, 5)):
        source = cache if site.has(cache) else output
        heads, head = size(site, source, 1, rank=4), size(site, source, 3, rank=4)
        site.give([keys[0], heads, total, head], output)
    site.give([keys[0], size(site, 0, 1, rank=4), size(site, 0, -2, rank=len(keys)), total], 3)


def _self_attention(past: int) -> Rule:
    """One matrix of weights projects the input to queries, keys and values."""

    def rule(site: Site) -> None:
        batch, tokens, heads = size(site, 0, 0, 3), size(site, 0, 1, 3), site.attr("num_heads")
        widths = site.attr("qkv_hidden_sizes", None)
        width = widths[-1] if widths else symbols.floor_divide(size(site, 1, 1, rank=2), 3)
        site.give([batch, tokens, width])
        total = size(site, past, 3, rank=5) if site.has(past) else 0
        if not site.attr("past_present_share_buffer"):
            total = symbols.add(total, tokens)
        head = None if widths else symbols.floor_divide(width, heads)
        site.give([2, batch, heads, total, head], 1)

    return rule


def _multi_head_attention(site: Site) -> None:
    query, heads = site.shape(0) or (), site.attr("num_heads")
    batch, tokens = query[:2] if len(query) in (3, 5) else (None, None)
    site.give([batch, tokens, _value_width(site)])
    total = None
    if site.has(6) and not site.has(8):  # With input 8, the cache is a buffer of a fixed length.
        total = symbols.add(size(site, 6, 2, rank=4), size(site, 1, 1, rank=3))
    site.give([batch, heads, total, size(site, 6, 3, rank=4)], 1)
    site.give([batch, heads, total, size(site, 7, 3, rank=4)], 2)
    site.give([batch, heads, tokens, None], 3)


def _value_width(site: Site) -> Dim:
    """The values come by themselves, split into heads or not, or packed with the keys."""
    match site.shape(2) if site.has(2) else site.shape(1 if site.has(1) else 0):
        case (_, _, width) if site.has(2):
            return width
        case (_, heads, _, head) | (_, _, heads, _, head):
            return symbols.multiply(heads, head)
    return None


def _group_query_attention(site: Site) -> None:
    batch, tokens, width = (size(site, 0, axis, rank=3) for axis in range(3))
    heads, shared = site.attr("num_heads"), site.attr("kv_num_heads")
    if not site.has(1):  # The keys and values are packed behind the queries.
        width = symbols.multiply(symbols.floor_divide(width, heads + 2 * shared), heads)
    site.give([batch, tokens, width])
    # The cache grows or is a buffer of a fixed length, as the caller binds it.
    site.give([batch, shared, None, size(site, 3, 3, rank=4)], 1)
    site.give([batch, shared, None, size(site, 4, 3, rank=4)], 2)
    site.give([batch, heads, tokens, None], 3)


def _embedding(site: Site) -> None:
    shape = [size(site, 0, 0, rank=2), size(site, 0, 1, rank=2), size(site, 2, 1, rank=2)]
    site.give(shape, 0)
    site.give(shape[:1], 1)
    site.give(shape, 2)


def _relative_position_bias(site: Site) -> None:
    site.give([1, size(site, 0, 1, rank=2), length(site, 1), length(site, 2)])


RULES: dict[str, Rule] = {
    "Attention": _attention,
    "com.microsoft::Attention": _self_attention(past=4),
    "com.microsoft::QAttention": _self_attention(past=8),
    "com.microsoft::MultiHeadAttention": _multi_head_attention,
    "com.microsoft::GroupQueryAttention": _group_query_attention,
    "com.microsoft::LongformerAttention": like(0),
    "com.microsoft::EmbedLayerNormalization": _embedding,
    "com.microsoft::QEmbedLayerNormalization": _embedding,
    "com.microsoft::RelativePositionBias": _relative_position_bias,
}
