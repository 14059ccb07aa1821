"""Learned parameters that the export left out."""

import re
from collections.abc import Iterator

from onnxlint import Context, Model, Node, Value, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import origins
from onnxlint.rules.wording import called

# These take data in the same positions just as often, so they need a second sign.
_AMBIGUOUS = frozenset({"MatMul", "Gemm", "Gather"})
# As PyTorch and Keras name parameters: "fc.weight", "dense/kernel:0".
_PARAMETER_NAME = r"[./](weight|bias|kernel|embeddings)(:0)?$"
_PREPARING = frozenset({"Identity", "Transpose", "Cast", "DequantizeLinear"})
_MOST_STEPS = 3


@rule("weights-as-inputs", on=Model, family="export")
def weights_as_inputs(model: Model, ctx: Context) -> None:
    """A layer's weights are inputs of the model, and the file does not hold their values.

    This is what `export_params=False` writes, and what is left when a tool drops initializers.
    Every caller would have to feed the weights. Export again with the parameters included.

    A model that stores its other weights is taken to feed a filter on purpose, as trackers and
    adapters do, unless it is only a part of one layer's parameters that is missing.
    """
    fixed = [value for value in model.fed_inputs if _has_fixed_shape(value)]
    fed = {value: node for value in fixed if (node := next(_layers(value), None))}
    if not fed or _shows_an_operator(model) or not model.is_sound:
        return
    is_trained = any(_stores_parameters(node, ctx) for node in model.nodes_with("parameter"))
    for value, node in fed.items():
        if not is_trained or _stores_parameters(node, ctx):
            ctx.report(
                value,
                f"{quoted(value.name)} {value.type}, a parameter of {called(node)}, is an input "
                "with no stored value",
                hint="export again with the weights included, as with `export_params=True`",
                group="left out",
            )


def _has_fixed_shape(value: Value) -> bool:
    shape = value.declared_type.shape if value.declared_type else None
    return shape is not None and all(isinstance(size, int) for size in shape)


def _layers(source: Value) -> Iterator[Node]:
    """The nodes that take an input as a parameter."""
    is_named = bool(re.search(_PARAMETER_NAME, source.name))
    values = {source: None}
    for _ in range(_MOST_STEPS):
        uses = [(value, node) for value in values for node in value.uses]
        values = {}
        for value, node in uses:
            if node.body:
                pairs = zip(node.inputs, node.body.inputs, strict=False)
                values |= {formal: None for given, formal in pairs if given is value}
            elif node.operator in _PREPARING:
                if node.input(0) is value and (result := node.output(0)):
                    values[result] = None
            elif value in _parameters(node) and node.may_run:
                is_clear = node.op_type not in _AMBIGUOUS or _is_linear_layer(node)
                if is_clear or is_named:
                    yield node


def _parameters(node: Node) -> list[Value]:
    return [value for at in node.positions("parameter") if (value := node.input(at))]


def _is_linear_layer(node: Node) -> bool:
    """A Gemm as exporters write a dense layer: transposed weights, and a fed bias vector."""
    bias = node.input(2)
    if bias is None or not bias.is_input or bias.initializer or not node.attr("transB", 0):
        return False
    return bias.type is not None and len(bias.type.shape or ()) == 1


def _stores_parameters(node: Node, ctx: Context) -> bool:
    """Exporters write out a unit gain or a zero bias themselves, so those do not count."""
    return any(
        "int" not in (tensor.dtype or "") and tensor.statistics.minimum != tensor.statistics.maximum
        for value in _parameters(node)
        for tensor, _ in origins(value, ctx)
    )


def _shows_an_operator(model: Model) -> bool:
    """One node with its operands named as in the specification: a test, and not an export."""
    nodes = model.graph.nodes
    if len(nodes) != 1 or (schema := nodes[0].schema) is None:
        return False
    formal = {parameter.name.casefold() for parameter in schema.inputs}
    return any(len(v.name) == 1 or v.name.casefold() in formal for v in _parameters(nodes[0]))
