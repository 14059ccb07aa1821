"""The functions of one number: activations, and trigonometry."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from onnxlint import InferenceContext, Node, Operator, Range, RangeContext
from onnxlint.clauses import (
    UNBOUNDED,
    Choices,
    Operands,
    Pointwise,
    Values,
    elementwise,
)
from onnxlint.operators.kit.arithmetic import Peak, test, unchanged, whole
from onnxlint.operators.kit.results import like

_GELU_TURN = -0.7518
_SIGMOID_ERROR = 2e-7  # Runtimes approximate it, and give 0 or 1 well before the exact one does.
_erf = np.vectorize(math.erf, otypes=[float])


def _sigmoid(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def _softplus(x: Any) -> Any:
    return np.logaddexp(x, 0)


def _gelu(x: Any) -> Any:
    return x * (1 + _erf(x / math.sqrt(2))) / 2


def _with(names: str, function: Callable[..., Any], *turns: float, **more: Any) -> Pointwise:
    """The function also takes these attributes."""

    def with_attributes(node: Node, x: Any) -> Any:
        return function(x, *map(node.attr, names.split()))

    return Pointwise(with_attributes, *turns, by_node=True, **more)


def _widened(error: float, least: float, most: float) -> Callable[[RangeContext, Range], Range]:
    return lambda op, found: found._replace(
        low=max(found.low - error, least), high=min(found.high + error, most)
    )


def _saturated(op: RangeContext, found: Range) -> Range:
    """Runtimes get to -1 and 1 early, and may pass them in the last digit."""
    near, past, (low, high) = 1 - 1e-5, 1 + 2**-22, found[:2]
    return found._replace(low=-past if low < -near else low, high=past if high > near else high)


def _dips(op: RangeContext, found: Range) -> Range:
    """x times a sigmoid of `alpha * x` is least somewhere below 0."""
    alpha = op.attr("alpha", None) or 1
    return found | Range(-0.2785 / alpha, 0) if op.range(0).low < 0 or alpha < 0 else found


def _periodic(function: Callable[..., Any], first_turn: float) -> Pointwise:
    def refine(op: RangeContext, found: Range) -> Range:
        least, most = ((end - first_turn) / math.pi for end in op.range(0)[:2])
        turns = range(math.ceil(least), math.floor(most) + 1)[:2] if most - least < 9 else (0, 1)
        for turn in turns:
            found |= Range.of(-1 if turn % 2 else 1)
        if function is np.tan and turns:
            return found._replace(low=-math.inf, high=math.inf)
        return found

    return Pointwise(function, refine=refine)


def _exponential(op: RangeContext, found: Range) -> Range:
    relation = op.range(0).relation
    least = found.low if found.low > 2e-38 or op.dtype == "double" else 0  # It may be flushed.
    return found._replace(low=least, relation=relation if isinstance(relation, Peak) else None)


def _halve_last_axis(op: InferenceContext) -> None:
    if shape := op.shape(0):
        op.output(0, None, [*shape[:-1], shape[-1] // 2])


def _shrunk(op: RangeContext) -> tuple[float, float]:
    most = op.range(0).peak + abs(op.attr("bias"))
    return -most, most


# The approximation by Tanh differs a little.
_GELU = Pointwise(_gelu, _GELU_TURN, refine=_widened(5e-4, -0.171, math.inf))
_SWISH = _with("alpha", lambda x, alpha: x * _sigmoid(x * (alpha or 1)), refine=_dips)

_LEFT_TO_ONNX: dict[str, Values | None] = {
    "Acos": Pointwise(np.arccos, -1, 1),
    "Acosh": Pointwise(np.arccosh, 1),
    "Asin": Pointwise(np.arcsin, -1, 1),
    "Asinh": Pointwise(np.arcsinh),
    "Atan": Pointwise(np.arctan),
    "Atanh": Pointwise(np.arctanh, -1, 1),
    "Cos": _periodic(np.cos, 0),
    "Cosh": Pointwise(np.cosh, is_steep=True),
    "Sin": _periodic(np.sin, math.pi / 2),
    "Sinh": Pointwise(np.sinh, is_steep=True),
    "Tan": _periodic(np.tan, math.pi / 2),
    "Celu": _with("alpha", lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x / alpha))),
    "HardSwish": Pointwise(lambda x: x * np.clip(x / 6 + 0.5, 0, 1), -1.5),
    "Mish": Pointwise(lambda x: x * np.tanh(_softplus(x)), -1.1924),
    "Shrink": _shrunk,
    "Softplus": Pointwise(_softplus, refine=_widened(_SIGMOID_ERROR, 0, math.inf)),
    "Softsign": Pointwise(lambda x: x / (1 + abs(x))),
    "Swish": _SWISH,
    "ThresholdedRelu": lambda op: op.range(0) | Range(0, 0),
    "Erf": Pointwise(_erf),
    "Expm1": Pointwise(np.expm1, is_steep=True),
    "Log1p": Pointwise(np.log1p, -1),
    "Sign": whole(np.sign),
    "BitCast": None,
    "BitwiseNot": None,
}
# ONNX has no inference for these at opset 1, or has withdrawn them.
_WITHOUT_INFERENCE: dict[str, Values | None] = {
    "Elu": _with("alpha", lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x))),
    "HardSigmoid": _with("alpha beta", lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1)),
    "LeakyRelu": _with("alpha", lambda x, alpha: np.where(x > 0, x, alpha * x)),
    "Selu": _with("alpha gamma", lambda x, a, g: g * np.where(x > 0, x, a * np.expm1(x))),
    "Sigmoid": Pointwise(_sigmoid, refine=_widened(_SIGMOID_ERROR, 0, 1)),
    "Tanh": Pointwise(np.tanh, refine=_saturated),
    **dict.fromkeys(["Affine", "ImageScaler", "ParametricSoftplus", "Scale"], UNBOUNDED),
    "ScaledTanh": UNBOUNDED,
    "MemcpyFromHost": unchanged,
    "MemcpyToHost": unchanged,
}

_TESTS: dict[str, Values | None] = {
    "IsInf": test(
        lambda node, x: (
            (x == math.inf) * node.attr("detect_positive")
            + (x == -math.inf) * node.attr("detect_negative")
        )
    ),
    "IsNaN": test(lambda node, x: np.isnan(x)),
}

tests = Operator(_TESTS, roles={"tested": [0]}, values=_TESTS)
left_to_onnx = Operator(_LEFT_TO_ONNX, values=_LEFT_TO_ONNX, axes=elementwise)
without_inference = Operator(
    _WITHOUT_INFERENCE, result=like(0), complete=True, values=_WITHOUT_INFERENCE, axes=elementwise
)
exponential = Operator(
    "Exp",
    result=like(0),
    complete=True,
    roles={"exponentiated": [0]},
    values=Pointwise(np.exp, is_steep=True, refine=_exponential),
)
logarithm = Operator(
    "Log", result=like(0), complete=True, roles={"pole": [0]}, values=Pointwise(np.log)
)
gelu = Operator("Gelu", Choices(approximate="none tanh"), values=_GELU)
geglu = Operator(
    "GeGLU",
    Choices(approximate="none tanh"),
    Operands(A="*shape", B="*shape"),
    values=UNBOUNDED,
    axes=elementwise,
)
swiglu = Operator("SwiGLU", Operands(A="*shape", B="*shape"), values=UNBOUNDED, axes=elementwise)
fused = Operator(
    ["com.microsoft::Gelu", "com.microsoft::QuickGelu"],
    result=like(0),
    values={"Gelu": _GELU, "QuickGelu": _SWISH},
)
split_gelu = Operator(
    "com.microsoft::BiasSplitGelu", result=_halve_last_axis, partial=True, values=UNBOUNDED
)
