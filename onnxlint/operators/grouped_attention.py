"""ONNX Runtime's attention for language models, in which queries share keys and values."""

from onnxlint import AttributeFault, Fault, InferenceContext, Operator
from onnxlint.clauses import Bindings, Bound, Operands, Requires, Scalars, When
from onnxlint.operators.kit import costs
from onnxlint.operators.kit.heads import BIAS, HEADS, head_size, together
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, whole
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
    if not op.require_at_most(total, rows, 6, 7, because="for the rows of {7}"):
        message = f"attends to {total} positions, but {op.label('cos_cache')} has {rows} rows"
        raise Fault(message, "export with longer rotary tables")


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
    When(
        lambda op: op.attr("do_rotary", 0) and not (op.has(9) or op.has(16)),
        _tables_have_each_position,
    ),
    result=_group_query_attention,
    macs=_group_query_macs,
)
sparse = Operator("com.microsoft::SparseAttention", *_GROUP_QUERY, macs=costs.uncounted)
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
)
