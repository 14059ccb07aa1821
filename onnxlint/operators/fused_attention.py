"""ONNX Runtime's attention and embedding operators.

Their demands follow from what they compute. What only one provider or release refuses is in that
target's table.
"""

from onnxlint import AttributeFault, Fault, InferenceContext, Operator
from onnxlint.clauses import (
    UNBOUNDED,
    Bindings,
    Bound,
    Lengths,
    Operands,
    Requires,
    Rows,
    RowsContext,
    Scalars,
    When,
    along,
    among,
    check_indices,
    joined,
    leading,
)
from onnxlint.operators.kit import costs, sums
from onnxlint.operators.kit.heads import BIAS, HEADS, head_size, together
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, left_open, one_of, whole
from onnxlint.operators.kit.results import like


def _projected(op: InferenceContext) -> Bindings:
    """The weights have the columns of the queries, the keys and the values side by side."""
    columns, heads = op.size(1, 1), op.attr("num_heads")
    if widths := op.attr("qkv_hidden_sizes", None):
        is_shared_out = op.require_equal(sum(widths), columns, 1)
        if not is_shared_out or widths[0] != widths[1] or any(each % heads for each in widths):
            raise AttributeFault(
                f"has {op.label('qkv_hidden_sizes')}, which must share out the columns of "
                f"{op.describe(1)} in {heads} whole heads each, queries and keys alike",
                "correct qkv_hidden_sizes or num_heads",
            )
        head = widths[0] // heads
    else:
        Operands(weights="_ 3*hidden", weight="_ 3*hidden")(op)
        head = head_size(op, columns // 3, heads, 1)
    past = op.position("past")
    total = op.size(0, 1) + (0 if past is None else op.size(past, 3, rank=5))
    is_buffer = op.attr("past_present_share_buffer")
    return {"head_size": Bound(head, 1), "total": Bound(UNKNOWN if is_buffer else total, 0)}


def _mask_of_lengths(name: str, most_per_row: int) -> Step:
    """A vector has each row's end, and perhaps its start; or the offsets of packed rows."""

    def step(op: InferenceContext) -> None:
        position, batch = op.position(name), op.size(0, 0)
        if position is None or op.rank(position) != 1:
            return
        length = op.size(position, 0)
        if not op.require(one_of(length, batch, most_per_row * batch, 3 * batch + 2)):
            message = f"has {length} values in {op.label(name)}, for a batch of {batch}"
            raise Fault(message, "give it one length for each row, or the shape [batch, keys]")

    return step


_PROJECTION: list[Step] = [
    HEADS,
    Operands(
        input="... features", weights="features columns", weight="features columns", bias="columns"
    ),
    Lengths(qkv_hidden_sizes=lambda _: (3, "for the queries, the keys and the values")),
]
_SELF_ATTENTION: list[Step] = [
    *_PROJECTION,
    Operands(
        _projected,
        input="batch length _",
        past="2 batch num_heads _ head_size",
        mask_index="_ | batch? 1 | batch total | batch length total | batch 1 _ _",
        attention_bias=BIAS,
    ),
    _mask_of_lengths("mask_index", 2),
    When(lambda op: op.attr("past_present_share_buffer"), left_open),
]


def _separate(op: InferenceContext) -> Bindings:
    """Queries, keys and values come projected, each by itself or packed together."""
    heads, width = op.attr("num_heads"), op.size(0, 2, rank=3)
    head = head_size(op, width, heads) if op.has(1) else op.size(0, 4, rank=5)
    keys = op.size(1, 2 if op.rank(1) == 4 else 1) if op.has(1) else op.size(0, 1)
    past = op.position("past_key")
    total = keys + (0 if past is None else op.size(past, 2, rank=4))
    # With this input, the cache is a buffer of a fixed length.
    is_buffer = op.has("past_sequence_length") or not (op.rank(1) or op.rank() == 5)
    widths = 2 * heads * head + _value_width(op) if op.rank(2) == 3 else UNKNOWN
    return {
        "head_size": Bound(head, 0),
        "total": Bound(UNKNOWN if is_buffer else total, 1 if op.has(1) else 0),
        "projected_size": Bound(widths),
    }


_SEPARATE: list[Step] = [
    HEADS,
    Operands(query="_ _ _ | _ _ num_heads 3 _"),
    When(lambda op: op.rank(1) in (3, 4), Requires("value", reason="beside key")),
    When(lambda op: op.has(2), Requires("key", reason="beside value")),
    When(lambda op: op.rank(1) == 4, Operands(key="*shape", value="*shape")),
    together("past_key", "past_value"),
    Operands(
        _separate,
        query="batch length ...",
        key="batch keys num_heads*head_size | batch num_heads keys head_size"
        " | batch keys num_heads 2 head_size",
        value="batch keys num_heads*v_head_size | batch num_heads keys v_head_size",
        past_key="batch num_heads past head_size",
        past_value="batch num_heads past head_size | batch num_heads past v_head_size",
        bias="projected_size",
        key_padding_mask="_ | batch total | batch length total",
        mask_index="batch total",
        attention_bias=BIAS,
    ),
    _mask_of_lengths("key_padding_mask", 1),
    When(lambda op: op.has("past_sequence_length"), left_open),
]


def _self_attention(past: int) -> Step:
    """One matrix of weights projects the input to queries, keys and values."""

    def step(op: InferenceContext) -> None:
        batch, tokens, heads = op.size(0, 0, 3), op.size(0, 1, 3), op.attr("num_heads")
        widths = op.attr("qkv_hidden_sizes", None)
        width = widths[-1] if widths else op.size(1, 1, rank=2) // 3
        op.output(0, None, [batch, tokens, width])
        total = op.size(past, 3, rank=5) if op.has(past) else 0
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
        total = op.size(6, 2, rank=4) + op.size(1, 1, rank=3)
    op.output(1, None, [batch, heads, total, op.size(6, 3, rank=4)])
    op.output(2, None, [batch, heads, total, op.size(7, 3, rank=4)])
    op.output(3, None, [batch, heads, tokens, UNKNOWN])


def _value_width(op: InferenceContext) -> Dim:
    """The values come by themselves, split into heads or not, or packed with the keys."""
    match op.shape(2) if op.has(2) else op.shape(1 if op.has(1) else 0):
        case (_, _, width) if op.has(2):
            return width
        case (_, heads, _, head) | (_, _, heads, _, head):
            return heads * head
    return UNKNOWN


def _multi_head_macs(op: InferenceContext) -> Dim:
    keys = op.size(1, 2, rank=4) if op.rank(1) == 4 else op.size(1, 1, rank=3)
    past = op.size(6, 2, rank=4) if op.has(6) else 0
    return UNKNOWN if op.has(8) or op.rank() != 3 else costs.attending(op, keys + past)


_QUANTIZED = ("word_embedding", "position_embedding", "segment_embedding", "gamma", "beta")


def _embedding_demands(suffix: str) -> list[Step]:
    ids = dict.fromkeys(("input_ids", "segment_ids", "mask"), "batch length")
    stored = {
        f"word_embedding{suffix}": "words hidden",
        f"position_embedding{suffix}": "positions hidden",
        "segment_embedding": "segments hidden",
        f"gamma{suffix}": "hidden",
        f"beta{suffix}": "hidden",
    }
    return [
        Operands(**ids, position_ids="batch? length ..."),
        Operands(**stored),
        _tables_have_rows,
    ]


def _tables_have_rows(op: InferenceContext) -> None:
    """Unlike Gather, it takes no index that counts from the end."""
    for name, table in (("input_ids", 2), ("segment_ids", 4), ("position_ids", 3)):
        check_indices(op, name, 0, of=table, from_end=False)
    length, rows = op.size(0, 1), op.size(3, 0)
    if not op.has("position_ids") and not op.require_at_most(
        length, rows, 0, 3, because=along(0, of=3)
    ):
        message = f"embeds {length} tokens, but has only {rows} positions in {op.describe(3)}"
        raise Fault(message, "feed fewer tokens, or export with a longer table")


def _embedding(op: InferenceContext) -> None:
    shape = [op.size(0, 0, rank=2), op.size(0, 1, rank=2), op.size(2, 1, rank=2)]
    op.output(0, None, shape)
    op.output(1, None, shape[:1])
    op.output(2, None, shape)


def _relative_position_bias(op: InferenceContext) -> None:
    op.output(0, None, [1, op.size(0, 1, rank=2), whole(op, 1), whole(op, 2)])


def _without_past(op: RowsContext) -> Rows | None:
    """Its cache has the keys and the values on a first axis, ahead of the batch."""
    wanted = {0: 0, 3: 0, 4: 1, 5: 0}
    return joined(op, lambda at, axis: int(op.position == 1) if wanted.get(at) == axis else None)


attention = Operator(
    "com.microsoft::Attention",
    *_SELF_ATTENTION,
    result=_self_attention(past=4),
    roles={"weighed": [1, 2]},
    macs=costs.self_attention(past=4),
    values=UNBOUNDED,
    axes=_without_past,
)
quantized_attention = Operator(
    "com.microsoft::QAttention",
    *_SELF_ATTENTION,
    Scalars("input_scale", "input_zero_point"),
    Operands(weight="_ columns", weight_scale="| columns?", weight_zero_point="| columns?"),
    result=_self_attention(past=8),
    roles={"scale": [3, 4], "weighed": [2]},
    macs=costs.self_attention(past=8),
    values=UNBOUNDED,
)
multi_head = Operator(
    "com.microsoft::MultiHeadAttention",
    *_SEPARATE,
    result=_multi_head_attention,
    roles={"weighed": [3]},
    macs=_multi_head_macs,
    values=sums.attended(0, 1, 2, 7, bias=3),
    axes=leading(*range(8)),
)
decoder_self = Operator(
    "com.microsoft::DecoderMaskedSelfAttention",
    *_SELF_ATTENTION,
    macs=costs.uncounted,
    partial=True,
)
decoder_multi_head = Operator(
    "com.microsoft::DecoderMaskedMultiHeadAttention", *_SEPARATE, macs=costs.uncounted, partial=True
)
packed_multi_head = Operator(
    "com.microsoft::PackedMultiHeadAttention",
    HEADS,
    Operands(
        query="tokens num_heads*head_size | tokens num_heads 3 head_size",
        key="tokens num_heads*head_size",
        value="tokens num_heads*v_head_size",
        token_offset="batch length",
        attention_bias="batch? num_heads? length length",
    ),
    macs=costs.uncounted,
    partial=True,
)
longformer = Operator(
    "com.microsoft::LongformerAttention",
    HEADS,
    Operands(input="batch length num_heads*head_size", mask="batch length"),
    result=like(0),
    roles={"weighed": [2]},
    macs=costs.uncounted,
    partial=True,
)
decoder = Operator(
    "com.microsoft::DecoderAttention",
    HEADS,
    Operands(query="_ _ num_heads*head_size"),
    Operands(
        query="length batch hidden",
        key="keys batch hidden",
        q_weight="hidden hidden",
        kv_weight="hidden 2*hidden",
        bias="3*hidden",
    ),
    result=like(0),
    macs=costs.uncounted,
    partial=True,
)
packed = Operator(
    "com.microsoft::PackedAttention",
    *_PROJECTION,
    _projected,
    roles={"weighed": [1, 2]},
    macs=costs.uncounted,
    partial=True,
)
embedding = Operator(
    "com.microsoft::EmbedLayerNormalization",
    *_embedding_demands(""),
    result=_embedding,
    roles={"weighed": range(9)},
    values=UNBOUNDED,
    axes=leading(0, 1, 7, 8),
)
quantized_embedding = Operator(
    "com.microsoft::QEmbedLayerNormalization",
    *_embedding_demands("_quant"),
    Scalars(*(f"{table}_{part}" for table in _QUANTIZED for part in ("scale", "zero_point"))),
    result=_embedding,
    roles={"scale": range(8, 13)},
    values=UNBOUNDED,
)
position_bias = Operator(
    "com.microsoft::RelativePositionBias",
    result=_relative_position_bias,
    partial=True,
    values=among(0),
)
padding = Operator(["com.microsoft::RemovePadding", "com.microsoft::RestorePadding"], partial=True)
