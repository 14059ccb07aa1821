"""Numbers that are too small for float16."""

from collections.abc import Iterator

from onnxlint import Context, Model, Node, Value, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import CASTS, REARRANGING, Origin, is_narrowing, origins
from onnxlint.rules.weights.consumers import SCALES, is_layer, scale_positions
from onnxlint.rules.wording import called, share

_ROUNDS_TO_ZERO = 2.0**-25
# The input that must not be zero.
_POLES = {"Div": 1, "Reciprocal": 0, "Log": 0}
_KEEPS_ZERO = REARRANGING | CASTS | {"Sqrt", "Pow"}
_MOST_STEPS = 6
_HINT = "use a constant of at least 1e-7, or compute this in float32"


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
    for cast in model.nodes(*CASTS):
        if is_narrowing(cast) and cast.may_run:
            _check_factor(cast, ctx)


def _check_pole(node: Node, ctx: Context) -> None:
    operand = node.input(_POLES[node.op_type])
    for origin in origins(operand, ctx):
        # The logarithm of a stored zero is one way to write a mask.
        if (node.op_type != "Log" or origin.narrowing) and (zeros := _zeros(origin)):
            _report(origin, f"the divisor of {called(node)}", share(zeros, origin.tensor), ctx)
    for epsilon, is_surely_one in _epsilons(operand):
        for origin in origins(epsilon, ctx):
            if origin.tensor.size == 1 and (is_surely_one or origin.narrowing) and _zeros(origin):
                _report(origin, f"the epsilon that guards {called(node)}", "", ctx)


def _check_factor(cast: Node, ctx: Context) -> None:
    result = cast.output(0)
    for tensor, narrowed_before in origins(cast.input(0), ctx):
        if result is None or narrowed_before or not 0 < tensor.statistics.peak <= _ROUNDS_TO_ZERO:
            continue
        if user := next((node for node in result.uses if _multiplies(node, result)), None):
            _report(Origin(tensor, cast), f"a factor of {called(user)}", "", ctx)


def _multiplies(node: Node, value: Value) -> bool:
    if node.operator in SCALES:
        return any(node.input(position) is value for position in scale_positions(node))
    return node.operator == "Mul" or (node.input(1) is value and is_layer(node, 1))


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
        if node.operator not in _KEEPS_ZERO:
            return
        is_rooted |= node.op_type in ("Sqrt", "Pow")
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


def _report(origin: Origin, role: str, where: str, ctx: Context) -> None:
    tensor, cast = origin
    if cast and tensor.dtype != "float16":
        was = f" ({tensor.statistics.maximum:g})" if tensor.size == 1 else ""
        message = f"{cast.op_type} to float16 turns {quoted(tensor.name)}{was}, {role}, into zero"
        ctx.report(cast, message + where, hint=_HINT, group="cast")
    else:
        message = f"{quoted(tensor.name)} {tensor.type}, {role}, is zero{where}"
        ctx.report(tensor, message, hint=_HINT, group="stored")
