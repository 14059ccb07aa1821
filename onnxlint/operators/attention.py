"""ONNX's attention, its position encoding and its cache."""

from onnxlint import AttributeFault, Fault, IndexFault, InferenceContext, Operator, RankFault
from onnxlint.clauses import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    UNBOUNDED,
    Axes,
    Bindings,
    Bound,
    Bounds,
    BroadcastsTo,
    Choices,
    Interval,
    Operands,
    Requires,
    Tolerated,
    When,
    among,
    check_indices,
    first_outside,
    leading,
)
from onnxlint.operators.kit import costs, sums
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Shape

_HEADS = Bounds(q_num_heads=POSITIVE, kv_num_heads=POSITIVE)

_PAST = {
    "past_key": "batch kv_num_heads past_length head_size",
    "past_value": "batch kv_num_heads past_length v_head_size",
}


def _stated_heads(op: InferenceContext) -> Bindings:
    """Where heads have an axis of their own, runtimes ignore a count that is not positive."""
    return {name: Bound(UNKNOWN) for name in _HEADS.names if op.attr(name, 0) < 1}


def _heads_share_evenly(op: InferenceContext) -> None:
    packed = op.rank() == 3
    queries = op.attr("q_num_heads") if packed else op.size(0, 1)
    keys = op.attr("kv_num_heads") if packed else op.size(1, 1)
    if queries and keys and not op.require_equal(queries % keys, 0, 0, 1):
        raise Fault(
            f"has {queries} heads in {op.describe(0)}, which the {keys} in {op.describe(1)} "
            "cannot share evenly",
            "make the number of query heads a multiple of the number of key heads",
        )


def _scores(op: InferenceContext) -> Shape | None:
    """What the mask broadcasts to. From opset 24 on it may be shorter than the keys."""
    heads = op.attr("q_num_heads") if op.rank() == 3 else op.size(0, 1)
    length = _key_length(op) if op.version < 24 else UNKNOWN
    return op.size(0, 0), heads, op.size(0, -2), length


def _key_length(op: InferenceContext) -> Dim:
    return op.size(1, -2) + (op.size(4, 2) if op.has(4) else 0)


def _mask_not_longer(op: InferenceContext) -> None:
    mask, keys = op.size(3, -1), _key_length(op)
    if op.has(3) and op.rank(3) and not op.require_at_most(mask, keys, 1, 3):
        raise Fault(
            f"has a mask for {mask} keys in {op.describe(3)}, but {keys} keys in "
            f"{op.describe(1, 4)}",
            "the mask's last axis covers the past keys and the new ones",
            disputed={mask, keys},
        )


def _valid_key_counts(op: InferenceContext) -> None:
    Bounds(nonpad_kv_seqlen=Interval(0, _key_length(op)))(op)


def _rotated_half(op: InferenceContext) -> Bindings:
    hidden, heads = op.size(0, -1), op.attr("num_heads") if op.rank() == 3 else 1
    head_size = hidden // heads
    rotated = op.attr("rotary_embedding_dim") or head_size
    if not op.require_at_most(rotated, head_size, 0):
        raise AttributeFault(
            f"has rotary_embedding_dim = {rotated}, but the heads of {op.describe(0)} have size "
            f"{head_size}",
            "rotate at most a whole head",
        )
    source = None if op.attr("rotary_embedding_dim") else 0
    return {"rotated_pairs": Bound(rotated // 2, source)}


def _rotary(cache: str) -> Operands:
    return Operands(
        _rotated_half,
        X="batch heads length head_size | batch length num_heads*head_size",
        position_ids="batch length",
        cos_cache=cache,
        sin_cache=cache,
    )


def _update_fits_cache(op: InferenceContext) -> None:
    cache, update = op.shape(0), op.shape(1)
    if not cache or not update:
        return
    axis = op.axis(op.attr("axis"))
    if axis == 0:
        message = f"has {op.label('axis')}, the batch axis of {op.describe(0)}"
        raise IndexFault(message, "name the axis of the sequence")
    if len(cache) != len(update):
        message = f"needs one rank for {op.describe(0, 1)}"
        raise RankFault(message, "give the update the axes of the cache")
    for index, (room, size) in enumerate(zip(cache, update, strict=True)):
        if not (
            op.require_at_most(size, room) if index == axis else op.require_equal(room, size, 0, 1)
        ):
            raise Fault(
                f"has {size} on axis {index} of {op.describe(1)}, but {room} in the "
                f"cache {op.describe(0)}",
                "the update may be shorter along the sequence, and must match on other axes",
            )
    spare = cache[axis] - update[axis]
    span = Interval(0, spare) if op.attr("mode") == "linear" else Interval(0)
    if (start := first_outside(op, "write_indices", span)) is not None:
        raise IndexFault(
            f"writes {op.describe(1)} at {start}, outside the cache {op.describe(0)}",
            f"use write_indices {span}",
        )


def _linear_heads(op: InferenceContext) -> Bindings:
    return {"v_heads": Bound(op.attr("v_num_heads", 0) or op.attr("kv_num_heads"))}


def _attention(op: InferenceContext) -> None:
    """ONNX follows the length of the cache only as a number."""
    keys = op.shape(1) or ()
    if len(keys) not in (3, 4):
        return
    if len(keys) == 3:  # ONNX takes a hidden size that has a name for 0.
        head = op.size(2, 2, rank=3) // op.attr("kv_num_heads")
        sizes = [op.size(0, axis, rank=3) for axis in (0, 1)]
        op.output(0, None, [*sizes, head * op.attr("q_num_heads")], exact=True)
    total = op.size(4, 2, rank=4) + keys[-2] if op.has(4) else keys[-2]
    for output, cache in ((1, 4), (2, 5)):
        source = cache if op.has(cache) else output
        heads, head = op.size(source, 1, rank=4), op.size(source, 3, rank=4)
        op.output(output, None, [keys[0], heads, total, head])
    op.output(3, None, [keys[0], op.size(0, 1, rank=4), op.size(0, -2, rank=len(keys)), total])


attention = Operator(
    "Attention",
    Operands(Q="batch length hidden | batch heads length head_size"),
    Bounds(left_window_size=Interval(-1), right_window_size=Interval(-1)),
    When(lambda op: op.has(4), Requires("past_value", reason="beside past_key")),
    When(lambda op: op.has(5), Requires("past_key", reason="beside past_value")),
    When(
        lambda op: op.rank() == 3,
        Requires("q_num_heads", "kv_num_heads", reason="for inputs of rank 3"),
        _HEADS,
        Operands(
            Q="batch q_length q_num_heads*head_size",
            K="batch kv_length kv_num_heads*head_size",
            V="batch kv_length kv_num_heads*v_head_size",
            nonpad_kv_seqlen="batch",
            **_PAST,
        ),
    ),
    When(
        lambda op: op.rank() == 4,
        Tolerated(_HEADS),
        Operands(
            _stated_heads,
            Q="batch q_num_heads q_length head_size",
            K="batch kv_num_heads kv_length head_size",
            V="batch kv_num_heads kv_length v_head_size",
            nonpad_kv_seqlen="batch",
            **_PAST,
        ),
    ),
    When(
        InferenceContext.rank,
        _heads_share_evenly,
        BroadcastsTo("attn_mask", result=_scores),
        _mask_not_longer,
    ),
    _valid_key_counts,
    Tolerated(Bounds(is_causal=FLAG, qk_matmul_output_mode=Interval(0, 3))),
    result=_attention,
    macs=lambda op: costs.attending(op, _key_length(op)),
    roles={"exponentiated": [3]},
    values=sums.attended(2, 5),
    axes=leading(*range(7)),
)
linear_attention = Operator(
    "LinearAttention",
    Choices(update_rule="linear gated delta gated_delta"),
    Bounds(q_num_heads=POSITIVE, kv_num_heads=POSITIVE, v_num_heads=NON_NEGATIVE),
    When(lambda op: "gated" in op.attr("update_rule"), Requires("decay")),
    When(lambda op: "delta" in op.attr("update_rule"), Requires("beta")),
    Operands(
        _linear_heads,
        query="batch length q_num_heads*key_size",
        key="batch length kv_num_heads*key_size",
        value="batch length v_heads*value_size",
        past_state="batch v_heads key_size value_size",
        decay="batch length v_heads | batch length v_heads*key_size",
        beta="batch length v_heads?",
    ),
    macs=costs.uncounted,
    values=UNBOUNDED,
)
flex_attention = Operator(
    "ai.onnx.preview::FlexAttention",
    Operands(
        Q="batch q_heads q_length head_size",
        K="batch kv_heads kv_length head_size",
        V="batch kv_heads kv_length v_head_size",
    ),
    When(InferenceContext.rank, _heads_share_evenly),
    macs=costs.uncounted,
)
rotary_embedding = Operator(
    "RotaryEmbedding",
    Bounds(num_heads=NON_NEGATIVE, rotary_embedding_dim=NON_NEGATIVE),
    When(
        lambda op: op.rank() == 3,
        Requires("num_heads", reason="for an input of rank 3"),
        Bounds(num_heads=POSITIVE),
    ),
    When(lambda op: op.has(3), _rotary("positions rotated_pairs")),
    When(lambda op: not op.has(3), _rotary("batch length rotated_pairs")),
    lambda op: check_indices(op, "position_ids", 0, of=1, from_end=False),
    Tolerated(Bounds(interleaved=FLAG)),
    values=sums.rotated(1, 2),
    axes=leading(*range(4)),
)
tensor_scatter = Operator(
    "TensorScatter",
    Choices(mode="linear circular"),
    Axes("axis"),
    Operands(past_cache="batch ...", write_indices="batch"),
    _update_fits_cache,
    roles={"merged": [0, 1]},
    values=among(0, 1),
    axes=leading(*range(3)),
)
