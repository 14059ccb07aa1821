"""Positions, indices and sizes that pass through a 16-bit float, which cannot count far."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from onnxlint import Context, Flow, Model, Node, Ranges, Tensor, Value, dtypes, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import dtype_of

_EXACT_UP_TO = {"float16": 2048, "bfloat16": 256}
_WIDE = ("float", "double", "int16", "int32", "int64", "uint16", "uint32", "uint64")
_COUNTING = ("int32", "int64", "uint32", "uint64")  # A narrower input is sound or pixels.
_ENOUGH = 64  # Of a tensor's greatest numbers, to see whether neighbours fall together.
_UNBOUNDED = 2**31 - 1  # No size that is declared comes near it.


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
    An input of 16 bits is taken for sound or pixels, which may be rounded.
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
    if changed and (
        overflows
        or len(set(finite)) < len(finite)
        or result.graph.model.cached(_counted_with)[result]
    ):
        return changed[-1]
    return None


def _counted_with(model: Model) -> Flow[bool]:
    """Whether a float becomes an integer again, with nothing but arithmetic on the way."""

    def transfer(value: Value, after: Mapping[Value, bool]) -> bool:
        return dtype_of(value) in dtypes.INTEGERS or any(after.values())

    def follows(node: Node) -> Sequence[Value | None]:
        is_kept = Ranges.is_pointwise(node) or any(
            map(node.positions, ("shown", "picked", "joined"))
        )
        return [value for value in node.inputs if is_kept and dtype_of(value) in dtypes.FLOATS]

    return Flow(transfer, follows=follows, backward=True)


def _passed_through(node: Node) -> Sequence[Value | None]:
    if joined := node.positions("joined"):
        return [node.inputs[position] for position in joined]
    is_exact = node.positions("cast") and dtype_of(node.output(0)) in _WIDE
    return node.inputs[:1] if is_exact or node.positions("shown") else ()


def _integers(
    model: Model, value: Value, sources: Mapping[Value, Integers | None]
) -> Integers | None:
    if passed := [each for each in sources.values() if each]:
        return max(passed, key=lambda each: abs(each.numbers[-1]))
    numbers: Sequence[int] = ()
    if value.producer and value.producer.operator == "Range":
        numbers = _counted(value.producer)
    elif value.constant:
        numbers = _stored(value.constant)
    elif value.producer:
        numbers = _places(value.producer, value)[-_ENOUGH:]
    elif value.graph is model.graph and dtype_of(value) in _COUNTING:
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


def _counted(node: Node) -> Sequence[int]:
    start, limit, step = map(_ends, node.inputs)
    if not (start and limit and step) or start[0] < start[1] or step[0] < step[1] or not step[0]:
        return ()
    numbers = range(start[0], limit[step[0] > 0], step[0])
    return sorted({*numbers[:_ENOUGH], *numbers[-_ENOUGH:]}, key=abs)


def _places(node: Node, result: Value) -> Sequence[int]:
    """Those that the result can point at, if it holds indices."""
    is_index = result is node.outputs[-1] and any(map(node.positions, ("ranked", "searched")))
    ends = _ends(result) if is_index else None
    return range(ends[1] + 1) if ends else ()


def _ends(value: Value | None) -> tuple[int, int] | None:
    """The least and the greatest element, if they are known and whole."""
    ends = value.range if value else None
    if ends is None or any(abs(end) >= _UNBOUNDED or end % 1 for end in ends):
        return None
    return int(ends[0]), int(ends[1])
