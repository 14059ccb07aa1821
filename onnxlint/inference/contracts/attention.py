"""Contracts of attention, its position encoding and its cache."""

from onnxlint.index.types import Dim, Shape
from onnxlint.inference import symbols
from onnxlint.inference.contracts.clauses import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    Axes,
    Bounds,
    BroadcastsTo,
    Choices,
    Contracts,
    Operands,
    Requires,
    Size,
    Sizes,
    Span,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.named import dim_of, label, rank
from onnxlint.inference.contracts.clauses.numbers import check_indices, first_outside
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, show

_HEADS = Bounds(q_num_heads=POSITIVE, kv_num_heads=POSITIVE)
_PAST = {
    "past_key": "batch kv_num_heads past_length head_size",
    "past_value": "batch kv_num_heads past_length v_head_size",
}


def _stated_heads(site: Site) -> Sizes:
    """Where heads have an axis of their own, runtimes ignore a count that is not positive."""
    return {name: Size(None) for name in _HEADS.names if site.attr(name, 0) < 1}


def _heads_share_evenly(site: Site) -> None:
    packed = rank(site) == 3
    queries = site.attr("q_num_heads") if packed else dim_of(site, 0, 1)
    keys = site.attr("kv_num_heads") if packed else dim_of(site, 1, 1)
    if isinstance(queries, int) and isinstance(keys, int) and keys and queries % keys:
        raise Fault(
            Kind.OPERAND,
            f"has {queries} heads in {site.describe(0)}, which the {keys} in {site.describe(1)} "
            "cannot share evenly",
            "make the number of query heads a multiple of the number of key heads",
        )


def _scores(site: Site) -> Shape | None:
    """What the mask broadcasts to. From opset 24 on it may be shorter than the keys."""
    heads = site.attr("q_num_heads") if rank(site) == 3 else dim_of(site, 0, 1)
    length = _key_length(site) if site.version < 24 else None
    return dim_of(site, 0, 0), heads, dim_of(site, 0, -2), length


def _key_length(site: Site) -> Dim:
    return symbols.add(dim_of(site, 1, -2), dim_of(site, 4, 2) if site.has(4) else 0)


def _mask_not_longer(site: Site) -> None:
    mask, keys = dim_of(site, 3, -1), _key_length(site)
    if isinstance(mask, int) and isinstance(keys, int) and mask > keys:
        raise Fault(
            Kind.OPERAND,
            f"has a mask for {mask} keys in {site.describe(3)}, but {keys} keys in "
            f"{site.describe(1, 4)}",
            "the mask's last axis covers the past keys and the new ones",
            disputed={mask, keys},
        )


def _valid_key_counts(site: Site) -> None:
    keys = _key_length(site)
    span = Span(0, keys) if isinstance(keys, int) else NON_NEGATIVE
    Bounds(nonpad_kv_seqlen=span)(site)


def _rotated_half(site: Site) -> Sizes:
    hidden, heads = dim_of(site, 0, -1), site.attr("num_heads") if rank(site) == 3 else 1
    head_size = symbols.exact_quotient(hidden, heads)
    rotated = site.attr("rotary_embedding_dim") or head_size
    if isinstance(rotated, int) and isinstance(head_size, int) and rotated > head_size:
        raise Fault(
            Kind.ATTRIBUTE_VALUE,
            f"has rotary_embedding_dim = {rotated}, but the heads of {site.describe(0)} have size "
            f"{head_size}",
            "rotate at most a whole head",
        )
    source = None if site.attr("rotary_embedding_dim") else 0
    return {"rotated_pairs": Size(symbols.floor_divide(rotated, 2), source)}


def _rotary(cache: str) -> Operands:
    return Operands(
        _rotated_half,
        X="batch heads length head_size | batch length num_heads*head_size",
        position_ids="batch length",
        cos_cache=cache,
        sin_cache=cache,
    )


def _update_fits_cache(site: Site) -> None:
    cache, update = site.shape(0), site.shape(1)
    if not cache or not update:
        return
    axis = site.axis(site.attr("axis"))
    if axis == 0:
        message = f"has {label(site, 'axis')}, the batch axis of {site.describe(0)}"
        raise Fault(Kind.INDEX, message, "name the axis of the sequence")
    if len(cache) != len(update):
        message = f"needs one rank for {site.describe(0, 1)}"
        raise Fault(Kind.OPERAND, message, "give the update the axes of the cache")
    for index, (room, size) in enumerate(zip(cache, update, strict=True)):
        spare = symbols.subtract(room, size)
        too_long = isinstance(room, int) and isinstance(spare, int) and spare < 0
        if too_long if index == axis else not site.can_equal(room, size, 0, 1):
            raise Fault(
                Kind.OPERAND,
                f"has {show(size)} on axis {index} of {site.describe(1)}, but {show(room)} in the "
                f"cache {site.describe(0)}",
                "the update may be shorter along the sequence, and must match on other axes",
            )
    spare = symbols.subtract(cache[axis], update[axis])
    span = Span(0, spare) if isinstance(spare, int) and site.attr("mode") == "linear" else Span(0)
    if (start := first_outside(site, "write_indices", span)) is not None:
        raise Fault(
            Kind.INDEX,
            f"writes {site.describe(1)} at {start}, outside the cache {site.describe(0)}",
            f"use write_indices {span}",
        )


def _linear_heads(site: Site) -> Sizes:
    return {"v_heads": Size(site.attr("v_num_heads", 0) or site.attr("kv_num_heads"))}


CONTRACTS: Contracts = {
    "Attention": [
        Operands(Q="batch length hidden | batch heads length head_size"),
        Bounds(left_window_size=Span(-1), right_window_size=Span(-1)),
        When(lambda site: site.has(4), Requires("past_value", reason="beside past_key")),
        When(lambda site: site.has(5), Requires("past_key", reason="beside past_value")),
        When(
            lambda site: rank(site) == 3,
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
            lambda site: rank(site) == 4,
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
            rank, _heads_share_evenly, BroadcastsTo("attn_mask", result=_scores), _mask_not_longer
        ),
        _valid_key_counts,
        Tolerated(Bounds(is_causal=FLAG, qk_matmul_output_mode=Span(0, 3))),
    ],
    "LinearAttention": [
        Choices(update_rule="linear gated delta gated_delta"),
        Bounds(q_num_heads=POSITIVE, kv_num_heads=POSITIVE, v_num_heads=NON_NEGATIVE),
        When(lambda site: "gated" in site.attr("update_rule"), Requires("decay")),
        When(lambda site: "delta" in site.attr("update_rule"), Requires("beta")),
        Operands(
            _linear_heads,
            query="batch length q_num_heads*key_size",
            key="batch length kv_num_heads*key_size",
            value="batch length v_heads*value_size",
            past_state="batch v_heads key_size value_size",
            decay="batch length v_heads | batch length v_heads*key_size",
            beta="batch length v_heads?",
        ),
    ],
    "RotaryEmbedding": [
        Bounds(num_heads=NON_NEGATIVE, rotary_embedding_dim=NON_NEGATIVE),
        When(
            lambda site: rank(site) == 3,
            Requires("num_heads", reason="for an input of rank 3"),
            Bounds(num_heads=POSITIVE),
        ),
        When(lambda site: site.has(3), _rotary("positions rotated_pairs")),
        When(lambda site: not site.has(3), _rotary("batch length rotated_pairs")),
        lambda site: check_indices(site, "position_ids", 0, of=1, from_end=False),
        Tolerated(Bounds(interleaved=FLAG)),
    ],
    "TensorScatter": [
        Choices(mode="linear circular"),
        Axes("axis"),
        Operands(past_cache="batch ...", write_indices="batch"),
        _update_fits_cache,
    ],
    "ai.onnx.preview::FlexAttention": [
        Operands(
            Q="batch q_heads q_length head_size",
            K="batch kv_heads kv_length head_size",
            V="batch kv_heads kv_length v_head_size",
        ),
        When(rank, _heads_share_evenly),
    ],
}
