"""Groups of standard operators that behave alike."""

ELEMENTWISE_BINARY = frozenset(
    {"Add", "Sub", "Mul", "Div", "Mod", "Pow", "And", "Or", "Xor", "StringConcat"}
    | {"BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor"}
)
COMPARISON = frozenset({"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"})
CONTROL_FLOW = frozenset({"If", "Loop", "Scan", "SequenceMap"})

# All of their inputs broadcast to one shape, which is the output's.
BROADCASTING = ELEMENTWISE_BINARY | COMPARISON | {"Max", "Mean", "Min", "Sum", "Where"}

# They give another result on each run.
RANDOM = frozenset(
    {"Bernoulli", "Multinomial"}
    | {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}
)
