"""The nodes of a float32 model that make or read numbers too large for float16."""

import json
from collections.abc import Mapping, Sequence

from onnxlint import Context, Node, Value, normalizations
from onnxlint_runtime import blame
from onnxlint_runtime.bench import Bench
from onnxlint_runtime.elements import is_mask

LARGEST = 65_504.0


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
    # Other inputs overflow in a normalization if these do not.
    kept = {*nodes, *(node for chain in normalizations(model, "float") for node in chain)}
    hint = _lists([node for node in peaks if node in kept])
    for node in nodes:
        others = (
            f", the first of {len(nodes):,} such nodes" if nodes[1:] and node is nodes[0] else ""
        )
        message = f"{node.op_type} meets values up to {peaks[node]:.3g}, past {limit:,g}{others}"
        ctx.report(node, message, hint=hint, group="overflow")
    _report_unmeasured(ctx)


def _report_unmeasured(ctx: Context) -> None:
    """ONNX Runtime shows only the values of the main graph."""
    for node in ctx.model.graph.nodes:
        bodies = filter(None, (*node.subgraphs, node.body))
        inner = (
            value for body in bodies for scope in body.scopes() for value in scope.values.values()
        )
        if any(
            v.type and v.type.dtype == "float" and v.producer and not v.is_output for v in inner
        ):
            hint = "check a model without it, such as the two decoders that were merged"
            if node.body:
                hint = "inline the functions first, with onnx.inliner.inline_local_functions"
            message = f"the values inside {node.op_type} could not be measured"
            ctx.report(node, message, hint=hint, key="inside", group="inside")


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
