"""The `values` family: numbers that leave their type, or the domain of an operator."""

import math

import numpy as np

from onnxlint import Context, Model, Node, Ranges, Witnesses, rule
from onnxlint.phrases import listed, quoted
from onnxlint.rules.origins import dtype_of, origins
from onnxlint.rules.wording import called

_PAIR_LIMIT = 2**15 - 1
_FLOAT16_LIMIT = 65504

_STORED_CAUSES = ("division-by-zero", "float16-underflow", "non-finite-weights")


@rule(
    "non-finite-result",
    on=Model,
    family="values",
    severity="warning",
    defers_to=_STORED_CAUSES,
)
def non_finite_result(model: Model, ctx: Context) -> None:
    """NaN or infinity reaches or decides an output, on an input that `--values` declares.

    The finding is at the node where it starts, and names the input. onnxlint has worked the nodes
    out on that input, in the types that the model gives them.

    An infinity that a later node makes finite again, as in `1 / (1 + Exp(x))`, is not reported.
    """
    for found in ctx.cached(Witnesses).non_finite if model.declared.values else ():
        assert found.reaches
        result, verb = found.node.output(0), "falsifies" if found.is_hidden else "reaches"
        gets = f" gets {listed(map(_number, found.operands))}, and" * bool(found.operands)
        hint = _way_out(found.node, found.operands, found.result, ctx)
        ctx.report(
            found.node,
            f"{found.node.op_type}{gets} gives {_number(found.result)} in {dtype_of(result)}"
            f"{_where(found.where)}; it {verb} the output {quoted(found.reaches.name)}",
            hint=hint,
            group=f"{found.node.operator} {hint}",  # Each layer of a network has the same fault.
            cause="*",
        )


def _number(number: float) -> str:
    return "NaN" if math.isnan(number) else f"{number:.8g}".replace("inf", "infinity")


def _where(words: str) -> str:
    return f" where {words}" if words else " on every input"


def _way_out(node: Node, operands: tuple[float, ...], result: float, ctx: Context) -> str:
    may_be_masked = any(ctx.cached(Ranges)[value].infinities for value in node.inputs if value)
    if any(map(math.isinf, operands)) if operands else may_be_masked:
        return "mask with a large finite number, such as the least of the type, and not infinity"
    if 0 in operands:
        return "add a small epsilon to what is 0 there, or give it a floor with Max"
    if math.isnan(result):
        return "clip the operand to where the operator is defined"
    if dtype_of(node.output(0)) not in ("float", "double"):
        return "compute this node, and those that use its result, in float32"
    return "clip the operand or subtract its maximum first, or use a fused operator such as Softmax"


@rule(
    "unproven-finite",
    on=Model,
    family="values",
    severity="info",
    defers_to=_STORED_CAUSES,
)
def unproven_finite(model: Model, ctx: Context) -> None:
    """onnxlint could neither prove that an output is finite, nor find an input on which it is not.

    It is reported only with `--values`, at the first node that may give NaN or infinity. Ranges are
    bounds, so the node may well be sound. Declare every input, or guard the node with a Clip or an
    epsilon. The plugin `onnxlint-runtime` tries more inputs on the whole model.
    """
    if not model.declared.values or ctx.cached(Witnesses).non_finite:
        return
    ranges = ctx.cached(Ranges)
    undeclared = [v.name for v in model.fed_inputs if v.name not in model.declared.values]
    for output in model.graph.outputs:
        if node := ranges.doubt(output):
            why, hint = _doubt(node, ranges)
            ctx.report(
                node,
                f"it is not proven that {quoted(output.name)} is finite: {node.op_type} {why}",
                hint=f"declare {listed(map(quoted, undeclared))} with --values too"
                if undeclared
                else f"{hint}run the model on such inputs, as onnxlint-runtime does",
                group="unproven",
                cause="*",
            )


def _doubt(node: Node, ranges: Ranges) -> tuple[str, str]:
    """What may happen at a node, and the start of a hint."""
    given = [ranges[value] for value in node.inputs if value]
    if not ranges.follows(node):
        return "is an operator whose results onnxlint cannot bound", ""
    result = node.output(0)
    is_reduction = node.attr("keepdims") is not None
    # One that keeps its operand's range picks or averages, and so cannot overflow.
    if is_reduction and result and given[0].is_finite and ranges[result][:2] == given[0][:2]:
        return "may get an axis with no elements", "declare sizes that rule it out with --dim, or "
    spans = [f"{r.low:.3g}..{r.high:.3g}" for r in given]
    if infinities := sorted({number for r in given for number in r.infinities}):
        spans += map(_number, infinities)
        return f"may get {listed(spans)}", "mask with a large finite number, or "
    is_large = result and dtype_of(result) == "float16" and ranges[result].peak >= _FLOAT16_LIMIT
    if result and is_large and not ranges[result].nan:
        return f"may get {listed(spans)}, and overflow float16", "keep the node in float32, or "
    return f"may get {listed(spans)}", "guard the node with a Clip or an epsilon, or "


@rule("integer-wraps", on=Model, family="values", severity="warning")
def integer_wraps(model: Model, ctx: Context) -> None:
    """An integer does not fit its type on an input that you declare with `--values`.

    It wraps around without an error: in uint8, 0 - 104 is 152. Cast to a wider type before the
    arithmetic, and clip before a Cast to a narrower one.

    Arithmetic in 32 or 64 bits is not reported, since hashes wrap on purpose. Nor is a wrap that
    the next nodes drop with a Where, or undo with a Cast.
    """
    for found in ctx.cached(Witnesses).wrapped if model.declared.values else ():
        node, dtype = found.node, dtype_of(found.node.output(0)) or ""
        is_cast = bool(node.positions("cast"))
        if found.fillings:
            ctx.report(
                node,
                f"{node.op_type} gets {listed(map(_number, found.operands))} and "
                f"wraps around to {_number(found.result)} in {dtype}{_where(found.where)}",
                hint=f"clip the operand to what {dtype} holds"
                if is_cast
                else "cast the operands to a wider type or to float first",
                group="wraps",
            )


@rule("coarse-quantization", on=Node, ops=["QuantizeLinear"], family="values", severity="warning")
def coarse_quantization(node: Node, ctx: Context) -> None:
    """Tensors are joined and then quantized with one step, so coarse that one of them is lost.

    A detector's scores, from 0 to 1, often share a tensor with boxes in pixels. With a step of 2.5,
    every score becomes 0. Quantize the parts by themselves, or leave the last nodes in float.
    """
    data = node.input(0)
    while data and data.producer and data.producer.positions("shown"):
        data = data.producer.input(0)
    steps = [origin.tensor for origin in origins(node.input(1))]
    join = data and data.producer
    if not (join and join.operator == "Concat" and node.may_run and len(steps) == 1):
        return
    step = steps[0].statistics.minimum or 0
    for part in filter(None, join.inputs) if steps[0].size == 1 and step > 0 else ():
        low, high, *_ = Ranges.nearby(part)
        if low < high and round(low / step) == round(high / step) and not part.constant:
            ctx.report(
                node,
                f"{quoted(part.name)} lies from {low:.3g} to {high:.3g}, and shares a step of "
                f"{step:.3g} with the rest of {called(join)}, so all of it becomes one value",
                hint="quantize it by itself, or leave this node out with nodes_to_exclude",
                key=part.name,
            )


@rule("int8-products-saturate", on=Model, family="values", severity="info")
def int8_products_saturate(model: Model, ctx: Context) -> None:
    """On x86 processors without VNNI, ONNX Runtime may get a quantized product wrong.

    There it adds two products of uint8 and int8 in 16 bits, which saturates if the weights use
    their full range. It is reported for `--target onnxruntime`, where `--values` is given. Quantize
    with `reduce_range=True` or with uint8 weights if you serve on such processors.
    """
    if not (model.declared.values and any(t.name == "onnxruntime" for t in ctx.targets)):
        return
    for node in model.nodes_with("accumulated"):
        data, weights = map(node.input, node.positions("accumulated"))
        tensor = weights and weights.constant
        if not (data and tensor and (dtype_of(data), tensor.dtype) == ("uint8", "int8")):
            continue
        most = ctx.cached(Ranges)[data].high
        if len(tensor.shape) == 2 and not tensor.fault and node.may_run:
            rows = tensor.numpy()[: tensor.shape[0] // 2 * 2].astype(np.int16)
            if (pair := int(abs(rows[::2] + rows[1::2]).max(initial=0))) * most > _PAIR_LIMIT:
                ctx.report(
                    node,
                    f"two neighbouring weights of {quoted(tensor.name)} add up to {pair}; times "
                    f"{most:.0f} that passes 16 bits, and saturates on x86 without VNNI",
                    hint="quantize with reduce_range=True, or with uint8 weights",
                    group="saturates",
                )
