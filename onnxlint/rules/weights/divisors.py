"""Divisions of floats by a stored zero."""

from onnxlint import Context, Node, dtypes, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import dtype_of, origins
from onnxlint.rules.weights.spread import Pattern, Stray, harm_of
from onnxlint.rules.wording import called, share


@rule(
    "division-by-zero",
    on=Node,
    ops=["Div", "Mod", "Reciprocal"],
    family="weights",
    severity="warning",
)
def division_by_zero(node: Node, ctx: Context) -> None:
    """A node divides by a stored zero, so its result is infinite or NaN on every run.

    The usual cause is a standard deviation of 0, for a feature that was constant in the training
    data. A result that a Where replaces, and `1 / 0` as a way to write infinity, are not reported.
    """
    divisor, result = node.input(len(node.inputs) - 1), node.output(0)
    if not (result and node.may_run and dtype_of(result) in dtypes.FLOATS):
        return
    root = divisor and divisor.producer
    if root and root.operator == "Sqrt":  # Of a stored variance.
        divisor = root.input(0)
    for tensor, _ in origins(divisor):
        least, most = tensor.statistics[:2]
        # A zero in float16 is for `float16-underflow`.
        if tensor.dtype == "float16" or least is None or most is None or not least <= 0 <= most:
            continue
        zeros = tensor.count(lambda numbers: numbers == 0)
        is_meant = tensor.size == 1 and origins(node.input(0))
        is_replaced = not result.is_output and all(use.operator == "Where" for use in result.uses)
        if zeros and not (is_meant or is_replaced) and harm_of(result, Stray(0, Pattern.VARIED)):
            ctx.report(
                node,
                f"{quoted(tensor.name)} {tensor.type}, the divisor of {called(node)}, is zero"
                f"{share(zeros, tensor)}",
                hint="store 1 in place of each zero, or add a small epsilon",
                group="zero",
            )
