"""ONNX Runtime's attention and embedding operators.

Their demands follow from what they compute. What only one provider or release refuses is in that
target's table.
"""

from onnxlint import InferenceContext, Operator
from onnxlint.operators.clauses.conditions import When
from onnxlint.operators.clauses.patterns import Operands
from onnxlint.operators.kit import costs
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, rank, size_of, whole
from onnxlint.operators.kit.results import like


def _has_plain_heads(op: InferenceContext) -> bool:
    """Queries and keys are neither packed together nor split into heads."""
    return rank(op) == rank(op, 1) == 3


def _self_attention(past: int) -> Step:
    """One matrix of weights projects the input to queries, keys and values."""

    def step(op: InferenceContext) -> None:
        batch, tokens, heads = size_of(op, 0, 0, 3), size_of(op, 0, 1, 3), op.attr("num_heads")
        widths = op.attr("qkv_hidden_sizes", None)
        width = widths[-1] if widths else size_of(op, 1, 1, rank=2) // 3
        op.output(0, None, [batch, tokens, width])
        total = size_of(op, past, 3, rank=5) if op.has(past) else 0
        if not op.attr("past_present_share_buffer"):
            total = total + tokens
        head = UNKNOWN if widths else width // heads
        op.output(1, None, [2, batch, heads, total, head])

    return step


def _multi_head_attention(op: InferenceContext) -> None:
    query, heads = op.shape(0) or (), op.attr("num_heads")
    batch, tokens = query[:2] if len(query) in (3, 5) else (UNKNOWN, UNKNOWN)
    op.output(0, None, [batch, tokens, _value_width(op)])
    total: Dim = UNKNOWN
    if op.has(6) and not op.has(8):  # With input 8, the cache is a buffer of a fixed length.
        total = size_of(op, 6, 2, rank=4) + size_of(op, 1, 1, rank=3)
    op.output(1, None, [batch, heads, total, size_of(op, 6, 3, rank=4)])
    op.output(2, None, [batch, heads, total, size_of(op, 7, 3, rank=4)])
    op.output(3, None, [batch, heads, tokens, UNKNOWN])


def _value_width(op: InferenceContext) -> Dim:
    """The values come by themselves, split into heads or not, or packed with the keys."""
    match op.shape(2) if op.has(2) else op.shape(1 if op.has(1) else 0):
        case (_, _, width) if op.has(2):
            return width
        case (_, heads, _, head) | (_, _, heads, _, head):
            return heads * head
    return UNKNOWN


def _group_query_attention(op: InferenceContext) -> None:
    batch, tokens, width = (size_of(op, 0, axis, rank=3) for axis in range(3))
    heads, shared = op.attr("num_heads"), op.attr("kv_num_heads")
    if not op.has(1):  # The keys and values are packed behind the queries.
        width = width // (heads + 2 * shared) * heads
    op.output(0, None, [batch, tokens, width])
    # The cache grows or is a buffer of a fixed length, as the caller binds it.
    op.output(1, None, [batch, shared, UNKNOWN, size_of(op, 3, 3, rank=4)])
    op.output(2, None, [batch, shared, UNKNOWN, size_of(op, 4, 3, rank=4)])
    op.output(3, None, [batch, heads, tokens, UNKNOWN])


def _multi_head_macs(op: InferenceContext) -> Dim:
    keys = size_of(op, 1, 2, rank=4) if rank(op, 1) == 4 else size_of(op, 1, 1, rank=3)
    past = size_of(op, 6, 2, rank=4) if op.has(6) else 0
    return UNKNOWN if op.has(8) or rank(op) != 3 else costs.attending(op, keys + past)


def _group_query_macs(op: InferenceContext) -> Dim:
    """Input 6 holds the length of the keys, cached ones included."""
    windowed = op.attr("local_window_size", -1) > 0
    keys = UNKNOWN if windowed else whole(op, 6)
    return costs.attending(op, keys, costs.volume(op.inferred(0)))


def _embedding(op: InferenceContext) -> None:
    shape = [size_of(op, 0, 0, rank=2), size_of(op, 0, 1, rank=2), size_of(op, 2, 1, rank=2)]
    op.output(0, None, shape)
    op.output(1, None, shape[:1])
    op.output(2, None, shape)


def _relative_position_bias(op: InferenceContext) -> None:
    op.output(0, None, [1, size_of(op, 0, 1, rank=2), whole(op, 1), whole(op, 2)])


attention = Operator(
    "com.microsoft::Attention",
    Operands(input="... features", weights="features columns", bias="columns"),
    result=_self_attention(past=4),
    roles={"weighed": [1, 2]},
    macs=costs.self_attention(past=4),
)
quantized_attention = Operator(
    "com.microsoft::QAttention",
    Operands(input="... features", weight="features columns", bias="columns"),
    result=_self_attention(past=8),
    roles={"scale": [3, 4], "weighed": [2]},
    macs=costs.self_attention(past=8),
)
multi_head = Operator(
    "com.microsoft::MultiHeadAttention",
    When(
        _has_plain_heads,
        Operands(query="batch length hidden", key="batch keys hidden", value="batch keys _"),
        Operands(query="batch length _", attention_bias="batch? num_heads? length _"),
        When(lambda op: not op.has(6), Operands(key="_ keys _", attention_bias="... keys")),
    ),
    result=_multi_head_attention,
    roles={"weighed": [3]},
    macs=_multi_head_macs,
)
group_query = Operator(
    "com.microsoft::GroupQueryAttention", result=_group_query_attention, macs=_group_query_macs
)
longformer = Operator("com.microsoft::LongformerAttention", result=like(0), roles={"weighed": [2]})
packed = Operator("com.microsoft::PackedAttention", roles={"weighed": [1, 2]})
rotary_embedding = Operator("com.microsoft::RotaryEmbedding", result=like(0))
embedding = Operator(
    "com.microsoft::EmbedLayerNormalization",
    Operands(input_ids="batch length", segment_ids="batch length", mask="batch length"),
    Operands(
        word_embedding="words hidden",
        position_embedding="positions hidden",
        segment_embedding="segments hidden",
        gamma="hidden",
        beta="hidden",
    ),
    result=_embedding,
    roles={"weighed": range(9)},
)
quantized_embedding = Operator("com.microsoft::QEmbedLayerNormalization", result=_embedding)
position_bias = Operator("com.microsoft::RelativePositionBias", result=_relative_position_bias)
