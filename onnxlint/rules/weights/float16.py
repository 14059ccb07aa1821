"""Numbers that are too large or too small for float16."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from onnxlint import Context, Flow, Model, Node, Ranges, Tensor, Value, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import Origin, is_narrowing, origins, results
from onnxlint.rules.weights.spread import Pattern, Stray, harm_of
from onnxlint.rules.weights.unusual import unusual_weights
from onnxlint.rules.wording import called, share

_LARGEST = 65504
_ROUNDS_TO_INFINITY = 65520
# Where converters clamp by default: ONNX Runtime's, and onnxconverter-common's.
_CLAMPS = (_LARGEST, 10_000)
_ROUNDS_TO_ZERO = 2.0**-25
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
    for tensor, narrowed_before in origins(cast.input(0)):
        if result is None or narrowed_before:
            continue
        for sign, extreme in _extremes(tensor, _ROUNDS_TO_INFINITY):
            if harm := harm_of(result, Stray(sign, _pattern(tensor, _ROUNDS_TO_INFINITY))):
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
    harm = harm_of(value, Stray(sign, Pattern.VARIED))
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
    for node in model.nodes_with("pole"):
        if node.may_run:
            for position in node.positions("pole"):
                _check_pole(node, node.inputs[position], ctx)
    for cast in model.nodes_with("cast"):
        if is_narrowing(cast) and cast.may_run:
            _check_factor(cast, ctx)


def _check_pole(node: Node, operand: Value | None, ctx: Context) -> None:
    for origin in origins(operand):
        # The logarithm of a stored zero is one way to write a mask.
        if (node.op_type != "Log" or origin.narrowing) and (zeros := _zeros(origin)):
            _report_zero(origin, f"the divisor of {called(node)}", share(zeros, origin.tensor), ctx)
    if operand and (guard := ctx.cached(_guards)[operand]):
        for origin in _vanished_epsilons(guard):
            _report_zero(origin, f"the epsilon that guards {called(node)}", "", ctx)


def _check_factor(cast: Node, ctx: Context) -> None:
    result = cast.output(0)
    for tensor, narrowed_before in origins(cast.input(0)):
        if result is None or narrowed_before or not 0 < tensor.statistics.peak <= _ROUNDS_TO_ZERO:
            continue
        if user := next((node for node in result.uses if _multiplies(node, result)), None):
            _report_zero(Origin(tensor, cast), f"a factor of {called(user)}", "", ctx)


def _multiplies(node: Node, value: Value) -> bool:
    if scales := node.positions("scale"):
        return any(node.input(position) is value for position in scales)
    return node.operator == "Mul" or (node.input(1) is value and 1 in node.positions("weighed"))


class _Guard(NamedTuple):
    """The last node before a value that could have made something else of a zero."""

    node: Node
    is_rooted: bool = False  # A root or a power lies between them.


def _guards(model: Model) -> Flow[_Guard | None]:
    return Flow(_guard, follows=_keeping_zero, from_callers=False)


def _keeping_zero(node: Node) -> Sequence[Value | None]:
    return node.inputs[:1] if any(map(node.positions, ("shown", "cast", "raised"))) else ()


def _guard(value: Value, sources: Mapping[Value, _Guard | None]) -> _Guard | None:
    node = value.producer
    if node is None or not sources:
        return _Guard(node) if node and Ranges.is_pointwise(node) else None
    [found] = sources.values()
    return found._replace(is_rooted=True) if found and node.positions("raised") else found


def _vanished_epsilons(guard: _Guard) -> Iterator[Origin]:
    node = guard.node
    for operand in dict.fromkeys(filter(None, node.inputs)):
        for origin in origins(operand):
            # An epsilon takes the place of a zero. It is added to a larger number, or is its floor.
            if origin.tensor.size == 1 and _zeros(origin) and results(node, operand, 1, [0]) == {1}:
                beside = results(node, operand, 1, [2])
                # Under a root, a floor of zero only keeps rounding errors from going negative.
                is_floor = beside == {2} and (origin.narrowing or not guard.is_rooted)
                if is_floor or beside == {3}:
                    yield origin


def _zeros(origin: Origin) -> int:
    """How many elements are zero because of float16."""
    tensor, narrowing = origin
    if not (narrowing or tensor.dtype == "float16"):
        return 0
    if tensor.statistics.minimum is None or tensor.statistics.minimum > _ROUNDS_TO_ZERO:
        return 0
    if tensor.dtype == "float16":
        return tensor.count(lambda numbers: numbers == 0)
    return tensor.count(lambda numbers: (numbers != 0) & (abs(numbers) <= _ROUNDS_TO_ZERO))


def _report_zero(origin: Origin, role: str, where: str, ctx: Context) -> None:
    tensor, cast = origin
    if cast and tensor.dtype != "float16":
        was = f" ({tensor.statistics.maximum:g})" if tensor.size == 1 else ""
        message = f"{cast.op_type} to float16 turns {quoted(tensor.name)}{was}, {role}, into zero"
        ctx.report(cast, message + where, hint=_RAISE_IT, group="cast")
    else:
        message = f"{quoted(tensor.name)} {tensor.type}, {role}, is zero{where}"
        ctx.report(tensor, message, hint=_RAISE_IT, group="stored")
