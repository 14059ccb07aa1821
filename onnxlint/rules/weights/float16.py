"""Numbers that are too large or too small for float16."""

from collections.abc import Iterator

import numpy as np

from onnxlint import Context, Model, Node, Tensor, Value, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import Origin, is_narrowing, origins
from onnxlint.rules.weights.spread import Pattern, Trail, harm_of
from onnxlint.rules.weights.unusual import unusual_weights
from onnxlint.rules.wording import called, share

_LARGEST = 65504
_ROUNDS_TO_INFINITY = 65520
# Where converters clamp by default: ONNX Runtime's, and onnxconverter-common's.
_CLAMPS = (_LARGEST, 10_000)
_ROUNDS_TO_ZERO = 2.0**-25
# The input that must not be zero.
_POLES = {"Div": 1, "Reciprocal": 0, "Log": 0}
_KEEPS_ZERO = ("Sqrt", "Pow")
_MOST_STEPS = 6
_RAISE_IT = "use a constant of at least 1e-7, or compute this in float32"


@rule("float16-overflow", on=Model, family="weights")
def float16_overflow(model: Model, ctx: Context) -> None:
    """A constant is too large for float16: a Cast makes it infinite, or a converter clamped it.

    float16 ends at 65,504. A mask penalty of -1e9 becomes -infinity, and zero times that is NaN.
    Converters avoid infinity by clamping to 65,504 or to 10,000, which changes a layer's weights
    without a trace in the graph. Use a smaller constant, or keep the node in float32.

    A mask or a bound that becomes infinite or is clamped still does its job, and is not reported.
    """
    for cast in model.nodes_with("cast"):
        if is_narrowing(cast) and cast.may_run:
            _check_cast(cast, ctx)
    for tensor, value in ctx.cached(unusual_weights):
        if tensor.statistics.is_finite and tensor.statistics.peak in _CLAMPS:
            _check_clamping(tensor, value, ctx)


def _check_cast(cast: Node, ctx: Context) -> None:
    result = cast.output(0)
    for tensor, narrowed_before in origins(cast.input(0), ctx):
        if result is None or narrowed_before:
            continue
        for sign, extreme in _extremes(tensor, _ROUNDS_TO_INFINITY):
            if harm := harm_of(Trail(result, sign, _pattern(tensor, _ROUNDS_TO_INFINITY)), ctx):
                ctx.report(
                    cast,
                    f"{cast.op_type} to float16 turns {extreme:g} in {quoted(tensor.name)} into "
                    f"{'-' if sign < 0 else ''}infinity, which reaches {harm}",
                    hint=f"keep the constant within ±{_LARGEST:,}, or compute this in float32",
                    group="cast",
                )
                return


def _check_clamping(tensor: Tensor, value: Value, ctx: Context) -> None:
    limit = tensor.statistics.peak
    sign, _ = next(_extremes(tensor, limit))
    harm = harm_of(Trail(value, sign, Pattern.VARIED), ctx)
    if harm and harm.is_weight and _pattern(tensor, limit) is Pattern.VARIED:
        number = tensor.count(lambda weights: abs(weights) == limit)
        ctx.report(
            tensor,
            f"{quoted(value.name)} {tensor.type}, which {harm} takes, stops at exactly "
            f"±{limit:,.0f}{share(number, tensor)}, as if clamped by a float16 converter",
            hint="convert again, and keep this node in float32",
            group="clamped",
        )


def _extremes(tensor: Tensor, limit: float) -> Iterator[tuple[int, float]]:
    """The sign and the value of each end of the range that reaches `limit`."""
    for sign, extreme in ((1, tensor.statistics.maximum), (-1, tensor.statistics.minimum)):
        if extreme is not None and sign * extreme >= limit:
            yield sign, extreme


def _pattern(tensor: Tensor, limit: float) -> Pattern:
    """Of the elements that stay below `limit`."""
    with np.errstate(invalid="ignore"):  # A signalling NaN is just a NaN here.
        kept = (c[abs(c) < limit] for c in (chunk.astype(float) for chunk in tensor.chunks()))
        ends = [end for chunk in kept if chunk.size for end in (chunk.min(), chunk.max())]
    return Pattern.of(tensor, min(ends, default=None), max(ends, default=None))


@rule("float16-underflow", on=Model, family="weights")
def float16_underflow(model: Model, ctx: Context) -> None:
    """An epsilon, a divisor or a whole factor is too small for float16, and has become zero.

    Anything below about 3e-8 rounds to zero in float16. The epsilon of 1e-12 that guards a
    normalization then guards nothing, and an input of zeros gives NaN. Use a larger constant, or
    keep these nodes in float32.

    A few tiny weights that vanish among larger ones are normal, and are not reported.
    """
    for node in model.nodes(*_POLES):
        if node.may_run:
            _check_pole(node, ctx)
    for cast in model.nodes_with("cast"):
        if is_narrowing(cast) and cast.may_run:
            _check_factor(cast, ctx)


def _check_pole(node: Node, ctx: Context) -> None:
    operand = node.input(_POLES[node.op_type])
    for origin in origins(operand, ctx):
        # The logarithm of a stored zero is one way to write a mask.
        if (node.op_type != "Log" or origin.narrowing) and (zeros := _zeros(origin)):
            _report_zero(origin, f"the divisor of {called(node)}", share(zeros, origin.tensor), ctx)
    for epsilon, is_surely_one in _epsilons(operand):
        for origin in origins(epsilon, ctx):
            if origin.tensor.size == 1 and (is_surely_one or origin.narrowing) and _zeros(origin):
                _report_zero(origin, f"the epsilon that guards {called(node)}", "", ctx)


def _check_factor(cast: Node, ctx: Context) -> None:
    result = cast.output(0)
    for tensor, narrowed_before in origins(cast.input(0), ctx):
        if result is None or narrowed_before or not 0 < tensor.statistics.peak <= _ROUNDS_TO_ZERO:
            continue
        if user := next((node for node in result.uses if _multiplies(node, result)), None):
            _report_zero(Origin(tensor, cast), f"a factor of {called(user)}", "", ctx)


def _multiplies(node: Node, value: Value) -> bool:
    if scales := node.positions("scale"):
        return any(node.input(position) is value for position in scales)
    return node.operator == "Mul" or (node.input(1) is value and 1 in node.positions("weighed"))


def _epsilons(value: Value | None) -> Iterator[tuple[Value | None, bool]]:
    """What may keep `value` away from zero, and whether it can have no other purpose."""
    is_rooted = False
    for _ in range(_MOST_STEPS):
        node = value.producer if value else None
        if node is None:
            return
        if node.operator == "Add":
            yield from ((operand, True) for operand in node.inputs)
        elif node.operator in ("Max", "Clip"):
            # Under a root, a floor of zero is there to keep rounding errors from going negative.
            floors = node.inputs if node.op_type == "Max" else node.inputs[1:2]
            yield from ((floor, not is_rooted) for floor in floors)
        if node.operator not in _KEEPS_ZERO and not any(map(node.positions, ("shown", "cast"))):
            return
        is_rooted |= node.op_type in _KEEPS_ZERO
        value = node.input(0)


def _zeros(origin: Origin) -> int:
    """How many elements are zero because of float16."""
    tensor, narrowing = origin
    if tensor.statistics.minimum is None or tensor.statistics.minimum > _ROUNDS_TO_ZERO:
        return 0
    if tensor.dtype == "float16":
        return tensor.count(lambda numbers: numbers == 0)
    if narrowing:
        return tensor.count(lambda numbers: (numbers != 0) & (abs(numbers) <= _ROUNDS_TO_ZERO))
    return 0


def _report_zero(origin: Origin, role: str, where: str, ctx: Context) -> None:
    tensor, cast = origin
    if cast and tensor.dtype != "float16":
        was = f" ({tensor.statistics.maximum:g})" if tensor.size == 1 else ""
        message = f"{cast.op_type} to float16 turns {quoted(tensor.name)}{was}, {role}, into zero"
        ctx.report(cast, message + where, hint=_RAISE_IT, group="cast")
    else:
        message = f"{quoted(tensor.name)} {tensor.type}, {role}, is zero{where}"
        ctx.report(tensor, message, hint=_RAISE_IT, group="stored")
