"""Inputs that reach no output, and outputs that no input reaches."""

from collections.abc import Sequence
from functools import cache

from onnxlint.analysis.soundness import is_sound
from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.order import dependency_order
from onnxlint.interface.ports import fed_inputs, overridable_weights
from onnxlint.opsets.categories import RANDOM
from onnxlint.phrases import listed, quoted


@rule("ignored-input", on=Model, family="export")
def ignored_input(model: Model, ctx: Context) -> None:
    """No output depends on an input, although every caller has to feed it.

    Tracing records only what is done with tensors. An argument that went through `.item()`, NumPy
    or a Python `if` is baked in as a constant; or another value is used in its place by mistake.
    If the input is really not needed, remove it.

    Where all inputs are ignored, `constant-output` reports that instead.
    """
    ignored = ctx.cached(_ignored_inputs)
    if not ignored or not ctx.cached(is_sound):
        return
    if ignored == fed_inputs(model) and ctx.cached(_constant_outputs):
        return
    for value in ignored:
        fate = "is read, but no output depends on it" if value.uses else "is never read"
        ctx.report(
            value,
            f"input {quoted(value.name)} {fate}",
            hint="check that tracing did not replace it with a constant; if not, remove it",
        )


@rule("constant-output", on=Model, family="export")
def constant_output(model: Model, ctx: Context) -> None:
    """An output depends on no input, so it is the same on every run.

    Tracing stores the result of code that it cannot see, such as NumPy or a Python loop over
    `.tolist()`, as a constant: the model then repeats the answer for the example input. Compute
    the output with tensor operations. If it is meant as fixed data, such as anchors, suppress this.

    Models without inputs, random outputs and lists of labels are not reported.
    """
    constant = ctx.cached(_constant_outputs)
    if not constant or not ctx.cached(is_sound):
        return
    inputs = listed((quoted(value.name) for value in fed_inputs(model)), "or", most=4)
    for value in constant:
        ctx.report(
            value,
            f"output {quoted(value.name)} is the same on every run: it does not depend on {inputs}",
            hint="compute it with tensor operations, which tracing can record, and export again",
            group="constant",
        )


def _ignored_inputs(model: Model) -> Sequence[Value]:
    @cache
    def needed_in(graph: Graph) -> set[Value | None]:
        needed: set[Value | None] = set(graph.outputs)
        for node in reversed(dependency_order(graph)):
            if needed.isdisjoint(node.outputs):
                continue
            if node.body:
                inside = needed_in(node.body)
                pairs = zip(node.inputs, node.body.inputs, strict=False)
                needed.update(given for given, formal in pairs if formal in inside)
            else:
                needed.update(node.inputs, node.captures)
            needed.discard(None)
        return needed

    return [value for value in fed_inputs(model) if value not in needed_in(model.graph)]


def _constant_outputs(model: Model) -> Sequence[Value]:
    @cache
    def has_varying_node(graph: Graph) -> bool:
        return any(map(may_vary, graph.nodes))

    def may_vary(node: Node) -> bool:
        """By itself, with the same operands. Nothing is known of a custom operator."""
        if node.body:
            return has_varying_node(node.body)
        if node.schema is None or node.op_type in RANDOM:
            return True
        is_dropping = node.op_type == "Dropout" and node.input(2) is not None
        return is_dropping or any(map(has_varying_node, node.subgraphs))

    if not (fed := fed_inputs(model)):
        return []
    graph = model.graph
    varying: set[Value | None] = {*fed, *overridable_weights(model)}
    for node in dependency_order(graph):
        reads_constants = varying.isdisjoint(node.inputs) and varying.isdisjoint(node.captures)
        if not reads_constants or may_vary(node):
            varying.update(node.outputs)
            varying.discard(None)
    return [
        value
        for value in graph.outputs
        if value not in varying and not (value.type and value.type.dtype == "string")
    ]
