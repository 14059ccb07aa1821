"""ONNX Runtime's attention for language models, in which queries share keys and values."""

from onnxlint import AttributeFault, Fault, InferenceContext, Operator, Size
from onnxlint.clauses import (
    Bindings,
    Bound,
    Operands,
    Requires,
    Scalars,
    When,
    check_indices,
    leading,
)
from onnxlint.operators.kit import costs, sums
from onnxlint.operators.kit.heads import BIAS, HEADS, head_size, together
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, left_open, whole
from onnxlint.operators.kit.results import surely


def _require_groups(op: InferenceContext) -> None:
    heads, shared = op.attr("num_heads"), op.attr("kv_num_heads")
    if heads % shared:
        message = f"has num_heads = {heads}, which kv_num_heads = {shared} does not divide"
        raise AttributeFault(message, "make num_heads a multiple of kv_num_heads")


def _require_table_fits(op: InferenceContext, head: Dim) -> None:
    """A rotary table has a column for each pair that it rotates."""
    if (position := op.position("cos_cache")) is None:
        return
    pairs = (op.shape(position) or [UNKNOWN])[-1]
    if not op.require_at_most(2 * pairs, head, 0, position):
        raise Fault(
            f"has {pairs} columns in cos_cache ({op.describe(position)}), which may be at most "
            f"half as wide as a head of {head}",
            f"keep the first {head // 2} columns of cos_cache and sin_cache",
        )


def _grouped(op: InferenceContext) -> Bindings:
    """Without a key, the keys and the values are packed behind the queries."""
    heads = op.attr("num_heads") + (0 if op.has(1) else 2 * op.attr("kv_num_heads"))
    head = head_size(op, op.size(0, -1), heads)
    if op.attr("do_rotary", 0):
        _require_table_fits(op, head)
    is_packed = op.dtype(3) in (None, "int8", "uint8") and op.attr("kv_cache_bit_width", 0) == 4
    total = op.position("total_sequence_length")
    return {
        "head_size": Bound(head, 0),
        # A layer that shares another's cache adds no keys, which shows only in a number.
        "new_keys": Bound(op.size(0, 1) if surely(1, op.size(1, 1)) else UNKNOWN, 0),
        "cached_size": Bound(UNKNOWN if is_packed else head, 0),
        "total": Bound(UNKNOWN if total is None else whole(op, total), total),
    }


_GROUPS: list[Step] = [
    HEADS,
    _require_groups,
    When(
        lambda op: op.attr("do_rotary", 0),
        Requires("cos_cache", "sin_cache", reason="for do_rotary"),
    ),
    Operands(cos_cache="positions pairs", sin_cache="positions pairs"),
]
_GROUP_QUERY: list[Step] = [
    *_GROUPS,
    together("key", "value"),
    together("past_key", "past_value"),
    Operands(query="_ _ _"),
    Operands(
        _grouped,
        query="batch length _",
        key="batch new_keys kv_num_heads*head_size",
        value="batch new_keys kv_num_heads*head_size",
        past_key="batch kv_num_heads past cached_size",
        past_value="batch kv_num_heads past cached_size",
        attention_bias=BIAS,
        head_sink="num_heads",
        q_norm_weight="head_size",
        k_norm_weight="head_size",
        key_total_sequence_lengths="batch",
    ),
    Scalars("total_sequence_length"),
]


def _a_length_for_each_row(op: InferenceContext) -> None:
    """Builders give it as a vector or as a column."""
    lengths, batch = costs.volume(op.shape(5)), op.size(0, 0)
    if not op.require_equal(lengths, batch, 0, 5):
        message = f"needs {batch} values in {op.label('seqlens_k')}, for {op.describe(0)}"
        raise Fault(message, "give seqlens_k one value for each row of the batch")


def _tables_have_each_position(op: InferenceContext) -> None:
    rows, total = op.size(7, 0), whole(op, 6)
    for needed in (total, op.size(0, 1)):  # A total that is fed is still no less than the length.
        if not op.require_at_most(needed, rows, 6, 7, because="for the rows of {7}"):
            message = f"attends to {needed} positions, but {op.label('cos_cache')} has {rows} rows"
            raise Fault(message, "export with longer rotary tables")


def _total_fits_cache(op: InferenceContext) -> None:
    """The cache grows by the new keys, or is a buffer that has room for them."""
    total, new = whole(op, 6), op.size(1 if op.has(1) else 0, 1)
    past = op.size(3, 2) if op.has(3) else 0
    has_room = Size.at_most(new, total) & Size.at_most(total, past)
    if not op.require(Size.equal(total, past + new) | has_room, because="to fit its cache"):
        raise Fault(
            f"has a total_sequence_length of {total}, with {past} cached keys and {new} new ones",
            "make it their sum, or give the cache room for all of them",
        )


def _rows_continue_by_one_token(op: InferenceContext) -> None:
    batch, length, total = op.size(0, 0), op.size(0, 1), whole(op, 6)
    is_plain = Size.at_most(batch, 1) | Size.at_most(length, 1) | Size.equal(length, total)
    if not op.require(is_plain, because="to add several tokens to a cache"):
        raise Fault(
            f"adds {length} tokens to a cache, which it can do for one row, not for {batch}",
            "feed one row or one token at a time",
        )


def _a_position_for_each_token(op: InferenceContext) -> None:
    Operands(query="batch ...", position_ids="batch _ ...")(op)
    if not op.require_at_most(op.size(0, 1), op.size(9, 1), 0, 9):
        message = f"has too few positions in {op.label('position_ids')} for {op.describe(0)}"
        raise Fault(message, "give each token a position")
    if op.attr("do_rotary", 0):
        check_indices(op, "position_ids", 0, of=7, from_end=False)


def _is_extended(op: InferenceContext) -> bool:
    """Its cache slides, or its rows have lengths of their own."""
    return bool(op.attr("sliding_window_cache", 0)) or op.has(16)


def _group_query_attention(op: InferenceContext) -> None:
    batch, tokens, width = (op.size(0, axis, rank=3) for axis in range(3))
    heads, shared = op.attr("num_heads"), op.attr("kv_num_heads")
    if not op.has(1):  # The keys and values are packed behind the queries.
        width = width // (heads + 2 * shared) * heads
    op.output(0, None, [batch, tokens, width])
    # The cache grows or is a buffer of a fixed length, as the caller binds it.
    op.output(1, None, [batch, shared, UNKNOWN, op.size(3, 3, rank=4)])
    op.output(2, None, [batch, shared, UNKNOWN, op.size(4, 3, rank=4)])
    op.output(3, None, [batch, heads, tokens, UNKNOWN])


def _group_query_macs(op: InferenceContext) -> Dim:
    """Input 6 holds the length of the keys, cached ones included."""
    windowed = op.attr("local_window_size", -1) > 0
    keys = UNKNOWN if windowed else whole(op, 6)
    return costs.attending(op, keys, costs.volume(op.inferred(0)))


group_query = Operator(
    "com.microsoft::GroupQueryAttention",
    *_GROUP_QUERY,
    _a_length_for_each_row,
    When(_is_extended, left_open),
    When(lambda op: op.has(7) and not op.has(16), _tables_have_each_position),
    When(lambda op: not _is_extended(op), _total_fits_cache, _rows_continue_by_one_token),
    When(lambda op: op.has(9), _a_position_for_each_token),
    result=_group_query_attention,
    macs=_group_query_macs,
    values=sums.attended(0, 2, 4),
    axes=leading(0, 1, 2, 3, 4, 5, 9, 10),
)
sparse = Operator(
    "com.microsoft::SparseAttention", *_GROUP_QUERY, macs=costs.uncounted, partial=True
)
paged = Operator(
    "com.microsoft::PagedAttention",
    When(
        lambda op: op.attr("kv_cache_layout", "") != "LATENT",
        *_GROUPS,
        Operands(
            _grouped,
            query="tokens _",
            key="tokens kv_num_heads*head_size",
            key_cache="blocks block_size kv_num_heads _",
            value_cache="blocks block_size kv_num_heads _",
            past_seqlens="batch",
            block_table="batch _",
        ),
    ),
    macs=costs.uncounted,
    partial=True,
)
