"""Nodes, weights and functions that the model does not need."""

from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.dataflow.liveness import dead_nodes, unused_initializers
from onnxlint.index.model import Model
from onnxlint.interface.ports import overridable_weights
from onnxlint.phrases import byte_size, quoted


@rule("dead-node", on=Model, family="hygiene", severity="info")
def dead_node(model: Model, ctx: Context) -> None:
    """No output depends on a node.

    A runtime still needs a kernel for it, and may still run it.
    """
    for graph in model.stored_graphs:
        for node in dead_nodes(graph):
            message = f"no output depends on this {node.op_type}"
            ctx.report(node, message, hint="remove it, or make its result an output", group="all")


@rule("unused-initializer", on=Model, family="hygiene", severity="info")
def unused_initializer(model: Model, ctx: Context) -> None:
    """Nothing reads an initializer. It makes the file larger, and ONNX Runtime warns on loading."""
    unused = [tensor for graph in model.stored_graphs for tensor in unused_initializers(graph)]
    hint = f"remove what is unused, to save {byte_size(sum(tensor.nbytes for tensor in unused))}"
    for tensor in unused:
        ctx.report(tensor, f"nothing reads {quoted(tensor.name)}", hint=hint, group="all")


@rule("unused-function", on=Model, family="hygiene", severity="info")
def unused_function(model: Model, ctx: Context) -> None:
    """The main graph does not call a local function, directly or through others."""
    called = model.calls.times_inlined()
    for function in model.functions:
        if function not in called:
            message = f"nothing calls {quoted(function.name)}"
            ctx.report(function, message, hint="remove it", group="all")


@rule("initializer-as-input", on=Model, family="hygiene", severity="info")
def initializer_as_input(model: Model, ctx: Context) -> None:
    """A weight is also an input of the model, so callers may replace it.

    Runtimes then cannot fold or fuse it, and onnxlint cannot rely on its values. Up to IR version 3
    this was required, and is not reported.
    """
    for value in overridable_weights(model):
        ctx.report(
            value,
            f"the weight {quoted(value.name)} is also an input",
            hint="remove it from the inputs; in PyTorch, set keep_initializers_as_inputs=False",
            group="all",
        )
