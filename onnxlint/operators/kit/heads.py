"""What ONNX Runtime's attention and rotary operators have in common."""

from onnxlint import Fault, InferenceContext
from onnxlint.clauses import POSITIVE, Bounds, Requires
from onnxlint.operators.kit.operands import Dim, Step

HEADS = Bounds(num_heads=POSITIVE, kv_num_heads=POSITIVE)
BIAS = "batch? num_heads? length total"


def together(first: str, second: str) -> Step:
    def step(op: InferenceContext) -> None:
        for given, other in ((first, second), (second, first)):
            if op.has(given):
                Requires(other, reason=f"beside {given}")(op)

    return step


def head_size(op: InferenceContext, width: Dim, heads: int, position: int = 0) -> Dim:
    """Splits a width, which is read from the input at `position`, into equal heads."""
    if not op.require_equal(width % heads, 0, position):
        raise Fault(
            f"cannot split a width of {width}, from {op.describe(position)}, into {heads} heads",
            "set the numbers of heads to those that the model was trained with",
        )
    return width // heads
