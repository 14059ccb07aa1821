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
