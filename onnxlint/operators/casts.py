"""The operators that change the element type."""

from typing import Any

from onnxlint import Extremes, InferenceContext, Operator, dtypes
from onnxlint.clauses import FLAG, Bounds, Choices, Tolerated
from onnxlint.operators.kit import arithmetic, rows
from onnxlint.operators.kit.elements import Ratio, toward_zero
from onnxlint.operators.kit.extremes import is_fed, without_padding
from onnxlint.operators.kit.folding import Array, on_arrays
from onnxlint.operators.kit.operands import Step


def _convert(op: InferenceContext, shape: tuple[int, ...], data: Array) -> Any:
    if "int" not in (op.dtype(1) or dtypes.NAMES.get(op.attr("to")) or ""):
        return data
    return [toward_zero(e.above, e.below) if isinstance(e, Ratio) else e for e in data.flat]


def _converted(op: InferenceContext) -> Extremes | None:
    """A size or an index is taken to fit in 32 bits."""
    found = op.extremes(0)
    is_truth = (op.dtype(1) or dtypes.NAMES.get(op.attr("to"))) == "bool"
    if is_truth and op.dtype(0) != "bool":
        return without_padding(found) if is_fed(found) else None
    return found


def _cast_by_name(op: InferenceContext) -> None:
    """Opset 1 has no inference, and names the type in words."""
    if isinstance(to := op.attr("to"), str):
        op.output(0, to.lower() if to.lower() in dtypes.CODES else None, op.shape(0))


_CAST: list[Step] = [Choices(round_mode="up down nearest"), Tolerated(Bounds(saturate=FLAG))]
cast = Operator(
    ["Cast", "CastLike"],
    *_CAST,
    result=_cast_by_name,
    fold=on_arrays(_convert, 1),
    extremes=_converted,
    roles={"cast": [0], "shape": [1]},
    values=arithmetic.CAST,
    axes=rows.converted,
)
