"""Positions, indices and sizes that pass through a 16-bit float, which cannot count far."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from onnxlint import Context, Flow, Model, Node, Tensor, Value, dtypes, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import dtype_of

_EXACT_UP_TO = {"float16": 2048, "bfloat16": 256}
_WIDE = ("float", "double", "int16", "int32", "int64", "uint16", "uint32", "uint64")
_ENOUGH = 64  # Of a tensor's greatest numbers, to see whether neighbours fall together.
_MOST_STEPS = 6


class Integers(NamedTuple):
    """The greatest whole numbers that a value can hold, and the value that they come from."""

    numbers: Sequence[int]
    source: Value


@rule("float16-rounds-integers", on=Model, family="weights", severity="warning")
def float16_rounds_integers(model: Model, ctx: Context) -> None:
    """Positions, indices or sizes are cast to a 16-bit float that cannot hold them.

    float16 has no odd numbers past 2,048, and bfloat16 none past 256. Neighbouring pixels, tokens
    or classes then get the same number. Keep these nodes in float32.

    It follows Range, ArgMax, ArgMin, TopK, NonZero, NonMaxSuppression, constants and fixed sizes.
    A free size counts once `--dim` declares its range, and an input once `--values` does.
    """
    flow = Flow(partial(_integers, model), follows=_passed_through)
    for node in (*model.nodes_with("cast"), *model.nodes("Range")):
        result = node.output(0)
        if not result or (dtype := dtype_of(result) or "") not in _EXACT_UP_TO or not node.may_run:
            continue
        operand = result if node.op_type == "Range" else node.input(0)
        if operand and (found := flow[operand]) and (loss := _loss(found, result, dtype)):
            ctx.report(
                node,
                f"{node.op_type} gives {quoted(found.source.name)} as {dtype}, which has only some "
                f"whole numbers past {_EXACT_UP_TO[dtype]:,}: {loss[0]:,} becomes {loss[1]:,.0f}",
                hint="keep this node, and those that compute with its result, in float32",
                group="rounded",
            )


def _loss(found: Integers, result: Value, dtype: str) -> tuple[int, float] | None:
    """A number and what it becomes. A factor that is a little off is no loss."""
    with np.errstate(over="ignore"):
        rounded = np.array(found.numbers, float).astype(dtypes.numpy_dtype(dtype)).astype(float)
    changed = [(a, b) for a, b in zip(found.numbers, rounded.tolist(), strict=True) if a != b]
    # A stored number that overflows is a mask or a bound, or else `float16-overflow` tells.
    is_size = found.source.producer is not None and found.source.producer.op_type != "Constant"
    overflows = is_size and not np.isfinite(rounded).all()
    finite = rounded[np.isfinite(rounded)]
    if not is_size:
        changed = [pair for pair in changed if np.isfinite(pair[1])]
    if changed and (overflows or len(set(finite)) < len(finite) or _is_counted_with(result)):
        return changed[-1]
    return None


def _is_counted_with(value: Value) -> bool:
    """Whether it soon becomes an integer again."""
    values = {value}
    for _ in range(_MOST_STEPS):
        nodes = {node for each in values for node in each.uses}
        if any(
            node.positions("cast") and "int" in (dtype_of(node.output(0)) or "") for node in nodes
        ):
            return True
        values = {each for node in nodes for each in node.outputs if each}
        values = {each for each in values if dtype_of(each) in dtypes.FLOATS}
    return False


def _passed_through(node: Node) -> Sequence[Value | None]:
    if node.operator == "Concat":
        return node.inputs
    is_exact = node.positions("cast") and dtype_of(node.output(0)) in _WIDE
    return node.inputs[:1] if is_exact or node.positions("shown") else ()


def _integers(
    model: Model, value: Value, sources: Mapping[Value, Integers | None]
) -> Integers | None:
    if passed := [each for each in sources.values() if each]:
        return max(passed, key=lambda each: abs(each.numbers[-1]))
    numbers: Sequence[int] = ()
    if value.producer and value.producer.operator == "Range":
        numbers = _counted(model, value.producer)
    elif value.constant:
        numbers = _stored(value.constant)
    elif value.producer:
        numbers = range(_places(model, value.producer, value))[-_ENOUGH:]
    elif value.graph is model.graph and "int" in (dtype_of(value) or ""):
        declared = model.declared.values.get(value.name, ())
        numbers = max(declared, key=lambda each: each[-1], default=range(0))[-_ENOUGH:]
    return Integers(numbers, value) if numbers else None


def _stored(tensor: Tensor) -> Sequence[int]:
    if tensor.fault or tensor.dtype not in _WIDE or tensor.statistics.peak <= 256:
        return ()
    greatest = np.zeros(0)
    for chunk in tensor.chunks():
        if not tensor.statistics.is_finite or (chunk % 1).any():
            return ()
        numbers = np.union1d(greatest, chunk)
        greatest = numbers[np.argsort(abs(numbers))[-_ENOUGH:]]
    return [int(each) for each in greatest]


def _counted(model: Model, node: Node) -> Sequence[int]:
    start, limit, step = (_whole_number(node.input(position)) for position in range(3))
    if start is None or not step:
        return ()
    if limit is None:
        limit = start + step * max(_sizes(model, node.output(0)), default=0)
    numbers = range(start, limit, step)
    return sorted({*numbers[:_ENOUGH], *numbers[-_ENOUGH:]}, key=abs)


def _whole_number(value: Value | None) -> int | None:
    while value and not value.constant and value.producer and value.producer.positions("cast"):
        value = value.producer.input(0)
    tensor = value.constant if value else None
    if not tensor or tensor.fault or tensor.size != 1:
        return None
    number = tensor.statistics.maximum
    return int(number) if number is not None and number % 1 == 0 else None


def _places(model: Model, node: Node, result: Value) -> int:
    """How many places the result can point at, if it holds indices."""
    sizes, op = _sizes(model, node.input(0)), node.operator
    if op == "NonZero":
        return max(sizes, default=0)
    if op in ("ArgMax", "ArgMin", "NonMaxSuppression") or (op, result) == ("TopK", node.output(1)):
        axis = node.attr("axis") if op != "NonMaxSuppression" else 1
        return sizes[axis] if -len(sizes) <= axis < len(sizes) else 0
    return 0


def _sizes(model: Model, value: Value | None) -> list[int]:
    """The greatest that each is known to get; 0 where nothing is known."""
    shape = (value.type.shape if value and value.type else None) or ()
    declared = model.declared.dims
    return [
        size
        if isinstance(size, int)
        else max((r[-1] for r in declared.get(size or "", ())), default=0)
        for size in shape
    ]
