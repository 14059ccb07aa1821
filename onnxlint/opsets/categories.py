"""Groups of standard operators that behave alike."""

# Two inputs that broadcast, and a result of the first one's element type.
ELEMENTWISE_BINARY = frozenset(
    {"Add", "Sub", "Mul", "Div", "Mod", "Pow", "And", "Or", "Xor", "StringConcat"}
    | {"BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor"}
)
# Two inputs that broadcast, and a result of bool.
COMPARISON = frozenset({"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"})
# One input, and one result of the same shape. Cast, IsInf and the like change the element type.
SHAPE_PRESERVING_UNARY = frozenset(
    {"Abs", "Ceil", "Floor", "Neg", "Reciprocal", "Round", "Sign", "Sqrt"}
    | {"Erf", "Exp", "Expm1", "Log", "Log1p"}
    | {"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh"}
    | {"Cos", "Cosh", "Sin", "Sinh", "Tan", "Tanh"}
    | {"Celu", "Elu", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Mish", "Relu", "Selu"}
    | {"Shrink", "Sigmoid", "Softplus", "Softsign", "Swish", "ThresholdedRelu"}
    | {"BitwiseNot", "IsInf", "IsNaN", "Not", "RegexFullMatch"}
    | {"BitCast", "Cast", "Identity"}
    # These do not work element by element.
    | {"Hardmax", "LogCumSumExp", "LogSoftmax", "Softmax"}
    | {"LpNormalization", "LRN", "MeanVarianceNormalization"}
    | {"Bernoulli", "EyeLike", "RandomNormalLike", "RandomUniformLike"}
)
# They run subgraphs.
CONTROL_FLOW = frozenset({"If", "Loop", "Scan", "SequenceMap"})

# They give another result on each run.
RANDOM = frozenset(
    {"Bernoulli", "Multinomial"}
    | {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}
)

# ONNX Runtime's own operators that multiply no matrices. The cost of any other may be unknown.
_WITHOUT_PRODUCTS = """
    BiasAdd BiasDropout BiasGelu BiasSoftmax BiasSplitGelu DequantizeLinear
    EmbedLayerNormalization ExpandDims FastGelu GatherBlockQuantized GatherND Gelu GridSample
    GatedRMSNorm LinearAttentionGate MRotaryEmbedding GemmaRotaryEmbedding
    GroupNorm NhwcMaxPool Pad QEmbedLayerNormalization QLinearAdd QLinearAveragePool
    QLinearConcat QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearReduceMean
    QLinearSigmoid QLinearSoftmax QLinearWhere QuantizeLinear QuickGelu Range
    RelativePositionBias RemovePadding RestorePadding RotaryEmbedding SkipGroupNorm
    SkipLayerNormalization SkipSimplifiedLayerNormalization Tokenizer Trilu
"""
RUNTIME_WITHOUT_PRODUCTS = frozenset(
    {"LayerNormalization", "SimplifiedLayerNormalization", "MemcpyFromHost", "MemcpyToHost"}
    | {f"com.microsoft::{name}" for name in _WITHOUT_PRODUCTS.split()}
)
