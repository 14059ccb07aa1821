"""Where NaN or infinity starts, in a run whose outputs show it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from onnxlint import Dependence, Model, Node, Tensor, Value
from onnxlint_runtime import blame
from onnxlint_runtime.feeds import Run, quoted_list

_HINT = "look for NaN in the weights, a division by 0, or the root or logarithm of 0 or less"
_FLOAT16_HINT = (
    "keep it in float32; runtime/float16-overflow lists the nodes, on the model before conversion"
)


class Start(NamedTuple):
    subject: Node | Value
    message: str
    hint: str
    cause: Tensor | None


def starts(model: Model, run: Run, trace: Mapping[str, Any]) -> Iterator[Start]:
    """`trace` has the spoilt outputs, and the magnitude and the maximum of each spoilt value."""
    spoilt = trace["values"]
    nan = {name for name, (magnitude, _) in spoilt.items() if math.isnan(magnitude)}
    reached: dict[tuple[Node | Value, str], list[str]] = {}
    for output in (each for each in model.graph.outputs if each.name in trace["outputs"]):
        kind = trace["outputs"][output.name]
        if found := _start(model, output, kind, nan, spoilt):
            reached.setdefault(found, []).append(output.name)
    shown = "".join(f', with "{name}" = {each}' for name, each in trace["inputs"].items())
    for (subject, what), outputs in reached.items():
        hint = _FLOAT16_HINT if "overflows" in what else _HINT
        hint += "; if no such input occurs, declare those that do with --values" * run.is_guess
        message = f"{what} {quoted_list(outputs)} on {run.with_elements}{shown}"
        yield Start(subject, message, hint, _spoilt_weight(subject))


def _start(
    model: Model, output: Value, kind: str, nan: set[str], spoilt: Mapping[str, Sequence[float]]
) -> tuple[Node | Value, str] | None:
    """The node, and what it does to the output. Nothing if the infinity is meant."""
    if kind == "changed":  # Minus infinity is most often a mask, which does its job.
        nodes = (n for n in blame.producers_first(model) if _overflows(model, n, spoilt))
        node = next((n for n in nodes if _peak(n, spoilt) == math.inf), None)
        return (node, f"{node.op_type} overflows float16, which changes") if node else None
    turning = blame.first_holding(output, nan) if kind == "NaN" else None
    first = blame.first_holding(output, spoilt, start=turning) if output.name in spoilt else None
    if first and first is not turning and not _is_meant(model, first, spoilt):
        verb = "overflows float16" if _overflows(model, first, spoilt) else "gives infinity"
        then = f"the {turning.op_type} at {turning.location} makes NaN in" if turning else "reaches"
        return first, f"{first.op_type} {verb}, which {then}"
    if kind != "NaN":
        return None
    if turning and output.name in nan:
        return turning, f"{turning.op_type} gives NaN, which reaches"
    return output, "NaN reaches"


def _overflows(model: Model, node: Node, spoilt: Mapping[str, Sequence[float]]) -> bool:
    """Whether it makes an infinite float16 of finite operands, and not at a pole."""
    results = [value for value in node.outputs if value and value.name in spoilt]
    return (
        any(value.type and value.type.dtype == "float16" for value in results)
        and node.op_type not in ("Div", "Log", "Reciprocal", "Atanh")
        and not any(value.name in spoilt for value in node.reads)
        and not _is_meant(model, node, spoilt)
    )


def _peak(node: Node, spoilt: Mapping[str, Sequence[float]]) -> float:
    return max(spoilt[value.name][1] for value in node.outputs if value and value.name in spoilt)


def _is_meant(model: Model, node: Node, spoilt: Mapping[str, Sequence[float]]) -> bool:
    """Whether its infinity was stored or fed, as that of a mask is."""
    bodies = (scope for graph in (*node.subgraphs, node.body) if graph for scope in graph.scopes())
    inside = (tensor for scope in bodies for tensor in scope.tensors if not tensor.fault)
    return (
        not any(model.cached(Dependence).reads(value) for value in node.outputs if value)
        or any(value.name in spoilt for value in node.reads)
        or _spoilt_weight(node) is not None
        or not all(tensor.statistics.is_finite for tensor in inside)
    )


def _spoilt_weight(subject: Node | Value) -> Tensor | None:
    stored = (
        (v.constant or v.initializer for v in subject.reads) if isinstance(subject, Node) else ()
    )
    return next((t for t in stored if t and not t.fault and not t.statistics.is_finite), None)
