"""What an operand means to the operator that takes it."""

from onnxlint import Node

# They weigh and sum their operands, so that one bad element spoils many results.
_LAYERS = frozenset(
    {"MatMul", "Gemm", "Einsum", "FusedMatMul", "FusedGemm", "MatMulNBits", "PRelu"}
    | {"Conv", "ConvTranspose", "DeformConv", "FusedConv", "NhwcConv", "LSTM", "GRU", "RNN"}
    | {"BatchNormalization", "InstanceNormalization", "GroupNormalization", "GroupNorm"}
    | {"LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization"}
    | {"SkipLayerNormalization", "SkipSimplifiedLayerNormalization", "EmbedLayerNormalization"}
    | {"BiasGelu", "FastGelu"}
)

_MICROSOFT_SCALES = {
    "QuantizeLinear": (1,),
    "DequantizeLinear": (1,),
    "QLinearConv": (1, 4, 6),
    "QLinearAdd": (1, 4, 6),
    "QLinearMul": (1, 4, 6),
    "QLinearWhere": (2, 5, 7),
    "QLinearLeakyRelu": (1, 3),
    "QLinearSigmoid": (1, 3),
    "QLinearSoftmax": (1, 3),
    "QLinearReduceMean": (1, 3),
    "QLinearAveragePool": (1, 3),
    "QLinearGlobalAveragePool": (1, 3),
    "QLinearConcat": (0,),  # And one for each input: see `scale_positions`.
    "QGemm": (1, 4, 7),
    "QAttention": (3, 4),
    "DynamicQuantizeMatMul": (2,),
    "DynamicQuantizeLSTM": (8, 10),
    "MatMulIntegerToFloat": (2, 3),
    "MatMulNBits": (2,),
    "GatherBlockQuantized": (2,),
}
# The positions of the quantization scales among an operator's inputs.
SCALES = {
    "QuantizeLinear": (1,),
    "DequantizeLinear": (1,),
    "QLinearConv": (1, 4, 6),
    "QLinearMatMul": (1, 4, 6),
    **{f"com.microsoft::{name}": positions for name, positions in _MICROSOFT_SCALES.items()},
}


def scale_positions(node: Node) -> tuple[int, ...]:
    if node.operator == "com.microsoft::QLinearConcat":
        return (0, *range(3, len(node.inputs), 3))
    return SCALES.get(node.operator, ())


def is_layer(node: Node, position: int) -> bool:
    """Whether the input at `position` is weighed and summed. An attention mask is not."""
    if node.schema is None:
        return False
    if node.op_type.endswith("Attention"):
        return node.schema.input(position).name in ("weights", "bias")
    return node.op_type in _LAYERS


def is_bias(node: Node, position: int) -> bool:
    """Whether a layer only adds the input at `position` to its result."""
    if node.operator == "Gemm":
        return position == 2 and node.attr("beta") > 0
    return position == 2 and node.operator in ("Conv", "ConvTranspose")
