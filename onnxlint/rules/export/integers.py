"""Integer arithmetic that means something else in ONNX than in the code that it came from."""

from collections.abc import Iterator

import numpy as np

from onnxlint import Context, Model, Node, Value, dtypes, rule
from onnxlint.phrases import quoted


@rule("truncated-ceiling", on=Node, ops=["Div"], family="export")
def truncated_ceiling(node: Node, ctx: Context) -> None:
    """A ceiling is written as `-(-n / k)` on integers, and so rounds down.

    The idiom needs a division that rounds towards minus infinity, as Python's `//` does. ONNX's Div
    rounds integers towards zero, so the two signs cancel. Write `(n + k - 1) // k` and export
    again.
    """
    dividend, divisor, result = node.input(0), node.input(1), node.output(0)
    if not (dividend and divisor and result and node.may_run):
        return
    if _dtype(result) not in dtypes.INTEGERS:
        return
    count, step = _source(dividend), _number(divisor)
    if operand := _negated(count.producer):
        count = _source(operand)
    elif not (_negated(_source(divisor).producer) or (step and step < 0)):
        return
    readers = list(_readers(result))
    if readers and all(map(_negated, readers)) and not _divides(step, count, ctx.model):
        ctx.report(
            node,
            f"Div rounds integers towards zero, so negating before and after it gives the floor of "
            f"{quoted(count.name)} / {quoted(divisor.name)}, and not the ceiling",
            hint="write the ceiling as `(n + k - 1) // k`, and export again",
            group="ceiling",
        )


@rule("cast-wraps-constant", on=Model, family="export")
def cast_wraps_constant(model: Model, ctx: Context) -> None:
    """A constant does not fit the integer type that it is cast to, and becomes another number.

    The usual case is the largest int64, which exporters write for "to the end" of a Slice. In int32
    it is -1, so the last element is lost. Clamp the constant to the narrow type, or keep the wide
    one.

    A Cast that only changes how the sign bit is read, or that is among bit operations, is not
    reported.
    """
    for cast in model.nodes_with("cast"):
        operand, result = cast.input(0), cast.output(0)
        tensor, to = operand and operand.constant, _dtype(result)
        if not (operand and result and tensor and cast.may_run) or to not in dtypes.INTEGERS:
            continue
        bits, is_float = dtypes.bits(to) or 0, tensor.dtype in dtypes.FLOATS
        if tensor.fault or not (is_float or (dtypes.bits(tensor.dtype or "bool") or 0) > bits):
            continue
        least = 0 if to.startswith("u") else -(2 ** (bits - 1))
        most = least + 2**bits - 1
        ends = tensor.statistics.maximum, tensor.statistics.minimum
        number = next((n for n in ends if n is not None and not least <= int(n) <= most), None)
        neighbours = [operand.producer, *_readers(result)]
        if number is None or any(n and n.op_type.startswith("Bit") for n in neighbours):
            continue
        change = (
            f"{number:g} becomes whatever the processor makes of it"
            if is_float
            else f"{int(number)} becomes {(int(number) - least) % 2**bits + least}"
        )
        ctx.report(
            cast,
            f"{cast.op_type} to {to} cannot hold {quoted(operand.name)}: {change}",
            hint=f"keep the constant from {least} to {most}, or use a wider type",
            group="wraps",
        )


def _negated(node: Node | None) -> Value | None:
    """The operand whose sign a node turns, if it does."""
    if node is None or not node.may_run:
        return None
    first, second = node.input(0), node.input(1)
    if node.operator == "Sub" and _number(first) == 0:
        return second
    if node.operator == "Mul":
        pairs = (first, second), (second, first)
        return next((value for value, factor in pairs if _number(factor) == -1), None)
    return first if node.operator == "Neg" else None


def _divides(step: float | None, count: Value, model: Model) -> bool:
    """Whether the division is known to leave no remainder."""
    if not step:
        return False
    if count.constant and not count.constant.fault:
        return not any(np.fmod(chunk, abs(step)).any() for chunk in count.constant.chunks())
    if count.producer and count.producer.operator == "Mul":
        return any((factor := _number(v)) and factor % step == 0 for v in count.producer.inputs)
    declared = model.declared.values.get(count.name) if count.graph is model.graph else None
    return all(number % step == 0 for span in declared or [[1]] for number in span[:2])


def _passes_on(node: Node) -> bool:
    return node.may_run and bool(node.positions("shown") or node.positions("cast"))


def _source(value: Value) -> Value:
    """The value before any reshaping and casting."""
    seen = {value}
    while (node := value.producer) and _passes_on(node) and (operand := node.input(0)):
        if operand in seen:
            break
        seen.add(value := operand)
    return value


def _readers(value: Value) -> Iterator[Node]:
    """The nodes that compute with it, after any reshaping and casting."""
    values = [value]
    for passed in values:
        for node in passed.uses:
            if not (_passes_on(node) and node.input(0) is passed):
                yield node
            elif (result := node.output(0)) and result not in values:
                values.append(result)


def _number(value: Value | None) -> float | None:
    """What all elements of a constant are."""
    tensor = value.constant if value else None
    if not tensor or tensor.fault or tensor.statistics.minimum != tensor.statistics.maximum:
        return None
    return tensor.statistics.minimum


def _dtype(value: Value | None) -> str:
    return (value and value.type and value.type.dtype) or ""
