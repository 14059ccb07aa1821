"""Which values of two models are meant to be equal, and at which node they stop being so."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from onnxlint import Model, Node, Value
from onnxlint_runtime import blame

_NARROW = {"float16", "bfloat16", "int8", "uint8", "int4", "uint4"}
_ROUNDING = 1e-3  # More than two sums in float32 differ by, whatever their order.


class Pair(NamedTuple):
    probed: str  # In the model.
    counterpart: str  # In the reference.
    scale: float = 1  # For a value that is quantized.
    zero: float = 0


class Parting(NamedTuple):
    node: Node
    error: float
    before: float  # The most at the values that it comes from.


def narrow_types(model: Model) -> set[str]:
    stored = {tensor.dtype for tensor in model.stored_tensors if tensor.size > 1}
    return _NARROW & {*stored, *(v.type.dtype for v in blame.computed(model, _NARROW) if v.type)}


def narrow_source(node: Node) -> Node | None:
    """The nearest node that computes on a narrow type: this one, or one that leads to it."""
    pending, seen = deque([node]), {node}
    while pending:
        node = pending.popleft()
        is_narrow = any(value.type and value.type.dtype in _NARROW for value in node.reads)
        if is_narrow and node.op_type != "Cast":
            return node
        sources = [value.producer for value in node.reads if value.producer]
        pending += (source for source in sources if source not in seen)
        seen.update(sources)
    return None


def pair_names(ours: Sequence[Value], theirs: Sequence[Value]) -> dict[str, str]:
    """Inputs or outputs by name, and by position if as many of each are left."""
    own, other = ([value.name for value in side] for side in (ours, theirs))
    left, right = [n for n in own if n not in other], [n for n in other if n not in own]
    by_position = dict(zip(left, right, strict=True)) if len(left) == len(right) else {}
    return {name: name for name in own if name in other} | by_position


def pair_values(model: Model, reference: Model) -> dict[Value, Pair]:
    """By position if the operators are in the same order, else by name, which converters keep."""
    ours, theirs = (blame.computed(each, blame.FLOATS) for each in (model, reference))
    names = {value.name for value in theirs}
    is_renamed = names != {value.name for value in ours}
    if is_renamed and list(map(_operator, ours)) == list(map(_operator, theirs)):
        return {a: Pair(a.name, b.name) for a, b in zip(ours, theirs, strict=True)}
    is_quantized = any(node.op_type == "QuantizeLinear" for node in reference.graph.nodes)
    pairs = {
        value: (not is_quantized and _once_quantized(value)) or Pair(value.name, value.name)
        for value in ours
        if value.name in names
    }
    # ONNX Runtime's quantizer keeps these names for the codes that pass between its operators.
    for value in blame.computed(model, {"int8", "uint8"}):
        name = value.name.removesuffix("_quantized")
        parameters = (model.graph.values.get(f"{name}_{part}") for part in ("scale", "zero_point"))
        if name in names and not is_quantized and (pair := _dequantized(value, name, *parameters)):
            pairs[value] = pair._replace(
                counterpart=_activated(reference.graph.values[name], model)
            )
    return pairs


def _operator(value: Value) -> str | None:
    return value.producer.operator if value.producer else None


def _activated(value: Value, model: Model) -> str:
    """The name of the value after a Relu or a Clip that the quantizer of `model` dropped."""
    match value.uses:
        case [node] if node.op_type in ("Relu", "Clip") and node.graph is value.graph:
            name = (node.output(0) or value).name
            if model.graph.values.keys().isdisjoint((name, f"{name}_quantized")):
                return name
    return value.name


def _once_quantized(value: Value) -> Pair | None:
    """A quantizer drops a Relu or a Clip, and leaves its work to the next QuantizeLinear."""
    match value.uses:
        case [node] if node.op_type == "QuantizeLinear" and node.graph is value.graph:
            if node.input(0) is value and (codes := node.output(0)):
                return _dequantized(codes, value.name, node.input(1), node.input(2))
    return None


def _dequantized(codes: Value, name: str, scale: Value | None, zero: Value | None) -> Pair | None:
    tensors = [value.constant if value else None for value in (scale, zero)]
    numbers = [float(t.numpy().item()) for t in tensors if t and t.size == 1 and not t.fault]
    is_plain = codes.type and codes.type.dtype in ("int8", "uint8", "int16", "uint16")
    return Pair(codes.name, name, *numbers) if is_plain and len(numbers) == 2 else None


def find_parting(
    model: Model, errors: Mapping[Value, float], outputs: Mapping[Value, float], is_lossy: bool
) -> Parting | None:
    """The first node whose error reaches `outputs`.

    With narrower types every node adds some error, so there it is the first to add much.
    """
    capped = {value: min(error, 1) for value, error in errors.items()}
    worst = min(max(outputs.values()), 1)
    suspects = _carrying(outputs, capped, worst / 8 if is_lossy else min(_ROUNDING, worst / 8))
    inherited: dict[Value, float] = {}
    rises: list[tuple[float, Parting]] = []
    for node in blame.producers_first(model):
        before = max((inherited.get(value, 0) for value in node.reads), default=0)
        for value in filter(None, node.outputs):
            inherited[value] = capped.get(value, before)
            if value in suspects and value in capped:
                rises.append((capped[value] - before, Parting(node, errors[value], before)))
    enough = max(rise for rise, _ in rises) / 2 if is_lossy and rises else -1
    return next((parting for rise, parting in rises if rise >= enough), None)


def _carrying(outputs: Iterable[Value], errors: Mapping[Value, float], least: float) -> set[Value]:
    """The values from which an error above `least` goes all the way to an output."""
    found, pending = set(), list(outputs)
    while pending:
        if (value := pending.pop()) not in found and errors.get(value, 1) > least:
            found.add(value)
            pending += value.producer.reads if value.producer else ()
    return found
