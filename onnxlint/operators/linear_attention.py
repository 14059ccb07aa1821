"""ONNX Runtime's operators for layers that carry a state of a fixed size in place of a cache."""

from onnxlint import Fault, InferenceContext, Operator
from onnxlint.clauses import POSITIVE, Bindings, Bound, Bounds, Choices, Operands, Requires, When
from onnxlint.operators.kit import costs
from onnxlint.operators.kit.operands import UNKNOWN, left_open
from onnxlint.operators.kit.results import like

# These choose a window of states, a slice of the channels or another layout of the state.
_EXTENSIONS = ("state_window", "state_length", "input_channels", "input_channel_offset")


def _is_plain(op: InferenceContext) -> bool:
    is_extended = any(op.attr(name, 0) for name in _EXTENSIONS)
    return not is_extended and op.attr("state_channels_last", -1) == -1


def _attention(op: InferenceContext) -> None:
    heads, shared = op.attr("q_num_heads"), op.attr("kv_num_heads")
    batch, length, width = (op.size(0, axis, rank=3) for axis in range(3))
    value_size = op.size(2, 2, rank=3) // shared
    op.output(0, None, [batch, length, max(heads, shared) * value_size])
    if _is_plain(op):
        op.output(1, None, [batch, shared, width // heads, value_size])


def _a_value_for_each_head(op: InferenceContext) -> None:
    for position in (1, 2):
        if not op.require_equal(op.element_count(position), op.size(0, -1), 0, position):
            message = f"has {op.describe(position)} for the heads of {op.describe(0)}"
            raise Fault(message, f"give it {op.size(0, -1)} values, one for each head")


def _history(op: InferenceContext) -> Bindings:
    return {"history": Bound((op.size(1, 2) - 1) * op.attr("dilation", 1), 1)}


def _convolution(op: InferenceContext) -> None:
    if _is_plain(op):
        like(0)(op)
        op.output(1, None, op.shape(3))


def _is_one_dimensional(op: InferenceContext) -> bool:
    is_flat = not op.attr("channels_last", 0) or op.rank() == 3
    return _is_plain(op) and op.attr("ndim", 1) == 1 and is_flat


_FILTERS = {"weight": "channels 1 kernel", "bias": "channels"}

attention = Operator(
    "com.microsoft::LinearAttention",
    Choices(update_rule="linear gated delta gated_delta"),
    Bounds(q_num_heads=POSITIVE, kv_num_heads=POSITIVE),
    When(lambda op: "gated" in op.attr("update_rule"), Requires("decay")),
    When(lambda op: "delta" in op.attr("update_rule"), Requires("beta")),
    Operands(
        query="batch length q_num_heads*key_size",
        key="batch length key_heads*key_size",
        value="batch length kv_num_heads*value_size",
        past_state="batch kv_num_heads key_size value_size"
        " | state_window batch kv_num_heads key_size value_size",
        decay="batch length kv_num_heads | batch length kv_num_heads*key_size",
        beta="batch length kv_num_heads?",
    ),
    result=_attention,
    macs=costs.uncounted,
)
gate = Operator(
    "com.microsoft::LinearAttentionGate",
    _a_value_for_each_head,
    result=like(0, outputs=(0, 1)),
)
convolution = Operator(
    "com.microsoft::CausalConvWithState",
    Choices(activation="none silu swish"),
    Bounds(dilation=POSITIVE),
    When(lambda op: not _is_one_dimensional(op), left_open),
    When(
        lambda op: _is_one_dimensional(op) and not op.attr("channels_last", 0),
        Operands(
            _history,
            input="batch channels length",
            **_FILTERS,
            past_state="batch channels history",
        ),
    ),
    When(
        lambda op: _is_one_dimensional(op) and op.attr("channels_last", 0),
        Operands(
            _history,
            input="batch length channels",
            **_FILTERS,
            past_state="batch history channels",
        ),
    ),
    result=_convolution,
    macs=lambda op: costs.filtering(1)(op) if _is_plain(op) else UNKNOWN,
)
normalization = Operator(
    "com.microsoft::GatedRMSNorm",
    Operands(X="*shape", gate="*shape"),
    Operands(lambda op: {"size": Bound(op.element_count(1), 1)}, X="... heads*size"),
    result=like(0),
)
