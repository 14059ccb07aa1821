"""Learned parameters that the export left out."""

import re
from collections.abc import Iterable, Mapping, Sequence

from onnxlint import Context, Flow, Model, Node, Value, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import origins
from onnxlint.rules.wording import called

# As PyTorch and Keras name parameters: "fc.weight", "dense/kernel:0".
_PARAMETER_NAME = r"[./](weight|bias|kernel|embeddings)(:0)?$"


@rule("weights-as-inputs", on=Model, family="export")
def weights_as_inputs(model: Model, ctx: Context) -> None:
    """A layer's weights are inputs of the model, and the file does not hold their values.

    This is what `export_params=False` writes, and what is left when a tool drops initializers.
    Every caller would have to feed the weights. Export again with the parameters included.

    A model that stores its other weights is taken to feed a filter on purpose, as trackers and
    adapters do, unless it is only a part of one layer's parameters that is missing.
    """
    uses = Flow(_as_parameter, follows=_prepared, backward=True, into_bodies=True)
    fixed = filter(_has_fixed_shape, model.fed_inputs)
    fed = {value: node for value in fixed if (node := _layer(value, uses[value]))}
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


def _prepared(node: Node) -> Sequence[Value | None]:
    """A weight may be transposed, cast or dequantized on the way to its layer."""
    is_preparing = any(map(node.positions, ("shown", "cast", "dequantized")))
    return node.inputs[:1] if is_preparing else ()


def _as_parameter(value: Value, later: Mapping[Value, frozenset[Node]]) -> frozenset[Node]:
    """The nodes that take it as a parameter."""
    own = (node for node in value.uses if node.may_run and value in _parameters(node))
    return frozenset(own).union(*later.values())


def _layer(source: Value, nodes: Iterable[Node]) -> Node | None:
    """Some operators take data in the same place just as often, so they need a second sign."""
    is_named = re.search(_PARAMETER_NAME, source.name)
    clear = (n for n in nodes if is_named or not n.positions("data") or _is_linear_layer(n))
    return min(clear, key=lambda node: (node.index, node.location), default=None)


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
        for tensor, _ in origins(value)
    )


def _shows_an_operator(model: Model) -> bool:
    """One node with its operands named as in the specification: a test, and not an export."""
    nodes = model.graph.nodes
    if len(nodes) != 1 or (schema := nodes[0].schema) is None:
        return False
    formal = {parameter.name.casefold() for parameter in schema.inputs}
    return any(len(v.name) == 1 or v.name.casefold() in formal for v in _parameters(nodes[0]))
