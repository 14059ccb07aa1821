"""The nodes of a float32 model that make or read numbers too large for float16."""

import json
from collections.abc import Mapping, Sequence

from onnxlint import Context, Node, Value
from onnxlint_runtime import blame
from onnxlint_runtime.bench import Bench
from onnxlint_runtime.elements import is_mask

LARGEST = 65_504.0
_SUMS = {"GlobalAveragePool", "ReduceMean", "ReduceSum", "ReduceSumSquare"}
_ON_THE_WAY = _SUMS | {"Add", "Cast", "Clip", "Div", "Max", "Mul", "Sub"}
_MOST_STEPS = 12


def report_overflow(ctx: Context, bench: Bench, limit: float) -> None:
    model = bench.model
    values = blame.computed(model, {"float"})
    if not values:
        return
    values += (v for v in model.fed_inputs if v.type and v.type[:2] == ("tensor", "float"))
    masks = [v.name for v in model.fed_inputs if is_mask(v) and v.name not in model.declared.spans]
    trial = bench.attempt(
        "peaks",
        with_edges=True,
        masks=masks,
        floats=[v.name for v in values],
        opset=model.opsets.get("", 13),
    )
    if not (trial and trial.steps("done")):
        bench.report_undone(ctx, "the range of the values could not be measured", trial)
        return
    measured = trial.steps("done")[0]["peaks"]
    peaks = {
        node: max((_peak(v, measured) for v in (*node.reads, *node.outputs) if v), default=0)
        for node in blame.producers_first(model)
    }
    nodes = [node for node, peak in peaks.items() if peak > limit]
    kept = {*nodes, *(node for square in peaks for node in _up_to_root(square))}
    hint = _lists([node for node in peaks if node in kept])
    for node in nodes:
        others = (
            f", the first of {len(nodes):,} such nodes" if nodes[1:] and node is nodes[0] else ""
        )
        message = f"{node.op_type} meets values up to {peaks[node]:.3g}, past {limit:,g}{others}"
        ctx.report(node, message, hint=hint, group="overflow")


def _up_to_root(square: Node) -> list[Node]:
    """From a square to the root of its mean. Other inputs overflow there if these do not."""
    is_square = square.op_type == "Mul" and square.input(0) is square.input(1)
    ways = [[square]] if is_square or square.op_type in ("Pow", "ReduceSumSquare") else []
    seen = {square}
    for way in ways:
        for node in (use for value in way[-1].outputs if value for use in value.uses):
            if node.op_type in ("Sqrt", "Pow") and any(each.op_type in _SUMS for each in way):
                return [*way, node]
            if node.op_type in _ON_THE_WAY and node not in seen and len(way) < _MOST_STEPS:
                seen.add(node)
                ways.append([*way, node])
    return []


def _peak(value: Value, measured: Mapping[str, float]) -> float:
    tensor = value.initializer
    if tensor and tensor.dtype == "float" and not tensor.fault:
        return tensor.statistics.peak
    return measured.get(value.name, 0)


def _lists(nodes: Sequence[Node]) -> str:
    """As a call of ONNX Runtime's converter, which knows an unnamed node only by its operator.

    It wraps each listed node in Casts. Only the method of `OnnxModel` removes those between two
    listed nodes, and it misses some where a Cast is itself listed.
    """
    nodes = [node for node in nodes if node.operator != "Cast"] or nodes
    names = list(dict.fromkeys(node.name for node in nodes if node.name))
    operators = sorted({node.op_type for node in nodes if not node.name})
    lists = [f"node_block_list={json.dumps(names)}"] if names else []
    lists += [f"op_block_list=DEFAULT_OP_BLOCK_LIST + {json.dumps(operators)}"] if operators else []
    caveat = " (name the unnamed ones, or all nodes of their operator stay so)" * bool(operators)
    call = f"OnnxModel(model).convert_float_to_float16({', '.join(lists)})"
    return f"keep them in float32{caveat}: {call}"
