"""ONNX Runtime's mixtures of experts.

Releases lay an expert's matrices out by rows or by columns, so only their sizes are compared.
"""

from onnxlint import AttributeFault, Fault, InferenceContext, Operator
from onnxlint.clauses import POSITIVE, UNBOUNDED, Bindings, Bound, Bounds, Operands, When
from onnxlint.operators.kit import costs
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, left_open
from onnxlint.operators.kit.results import ceil_divide, like


def _weights(op: InferenceContext, layer: str) -> Dim:
    """How many weights one expert has in this layer. Bytes may hold several."""
    position = op.position(f"{layer}_experts_weights")
    if position is None or op.attr("quant_type", "int") != "int":
        return UNKNOWN
    bits = op.attr(f"{layer}_expert_weight_bits", 0) or op.attr("expert_weight_bits") or 8
    return costs.volume(op.shape(position), 1) * 8 // bits if bits > 0 else UNKNOWN


def _layers(op: InferenceContext) -> Bindings:
    """The first layer widens a token, to twice the width if it holds a gate; the second narrows."""
    hidden, first, second = op.size(0, -1), _weights(op, "fc1"), _weights(op, "fc2")
    sizes = {"tokens": Bound(costs.volume(op.shape(0), 0, -1), 0)}
    if not (isinstance(hidden, int) and isinstance(first, int) and isinstance(second, int)):
        left_open(op)
        return sizes
    if not hidden or second % hidden or first not in (second, 2 * second):
        raise Fault(
            f"has experts that do not lead from a width of {hidden} and back: "
            f"{op.label('fc1_experts_weights')} and {op.label('fc2_experts_weights')}",
            "give each expert [inner, hidden] and [hidden, inner] weights; "
            "a fused gate doubles the first",
        )
    sizes["fc1_width"] = Bound(first // hidden, op.position("fc1_experts_weights"))
    if (block := op.attr("block_size", 0)) > 0:
        sizes["hidden_blocks"] = Bound(ceil_divide(hidden, block))
        sizes["inner_blocks"] = Bound(ceil_divide(second // hidden, block))
    return sizes


def _has_enough_experts(op: InferenceContext) -> None:
    if not op.require_at_most(op.attr("k"), op.size(1, 1), 1):
        message = f"chooses k = {op.attr('k')} experts from {op.label('router_probs')}"
        raise AttributeFault(message, "make k at most the number of experts")


_EXPERTS: list[Step] = [
    Bounds(k=POSITIVE),
    Operands(input="_ _ | _ _ _", fc1_experts_weights="_ _ _", fc2_experts_weights="_ _ _"),
    Operands(
        _layers,
        input="... hidden",
        router_probs="tokens experts",
        fc1_experts_weights="experts _ _",
        fc1_experts_bias="experts fc1_width",
        fc2_experts_weights="experts _ _",
        fc2_experts_bias="experts hidden",
    ),
    _has_enough_experts,
]

experts = Operator(
    "com.microsoft::MoE", *_EXPERTS, result=like(0), macs=costs.uncounted, values=UNBOUNDED
)
quantized_experts = Operator(
    "com.microsoft::QMoE",
    *_EXPERTS,
    When(
        lambda op: op.attr("quant_type", "int") == "int",
        Operands(
            _layers,
            input="... hidden",
            router_probs="_ experts",
            fc1_scales="experts fc1_width | experts fc1_width hidden_blocks",
            fc2_scales="experts hidden | experts hidden inner_blocks",
        ),
    ),
    result=like(0),
    roles={"packed": [2, 5, 8]},
    macs=costs.uncounted,
    values=UNBOUNDED,
)
