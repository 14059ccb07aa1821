"""Inputs that reach no output, and outputs that no input reaches."""

from collections.abc import Mapping, Sequence
from functools import cache, reduce
from operator import or_

from onnxlint import Context, Flow, Graph, Model, Node, Value, rule
from onnxlint.opsets.categories import RANDOM
from onnxlint.phrases import listed, quoted

_VARIES = 1


@rule("ignored-input", on=Model, family="export", defers_to=["constant-output"])
def ignored_input(model: Model, ctx: Context) -> None:
    """No output depends on an input, although every caller has to feed it.

    Tracing records only what is done with tensors. An argument that went through `.item()`, NumPy
    or a Python `if` is baked in as a constant; or another value is used in its place by mistake.
    If the input is really not needed, remove it.

    Where all inputs are ignored, `constant-output` reports that instead.
    """
    ignored, constant = ctx.cached(_dependence)
    if not ignored or not model.is_sound:
        return
    cause = constant[0] if constant and ignored == model.fed_inputs else None
    for value in ignored:
        fate = "is read, but no output depends on it" if value.uses else "is never read"
        ctx.report(
            value,
            f"input {quoted(value.name)} {fate}",
            hint="check that tracing did not replace it with a constant; if not, remove it",
            cause=cause,
        )


@rule("constant-output", on=Model, family="export")
def constant_output(model: Model, ctx: Context) -> None:
    """An output depends on no input, so it is the same on every run.

    Tracing stores the result of code that it cannot see, such as NumPy or a Python loop over
    `.tolist()`, as a constant: the model then repeats the answer for the example input. Compute
    the output with tensor operations. If it is meant as fixed data, such as anchors, suppress this.

    Models without inputs, random outputs and lists of labels are not reported.
    """
    _, constant = ctx.cached(_dependence)
    if not constant or not model.is_sound:
        return
    inputs = listed((quoted(value.name) for value in model.fed_inputs), "or", most=4)
    for value in constant:
        ctx.report(
            value,
            f"output {quoted(value.name)} is the same on every run: it does not depend on {inputs}",
            hint="compute it with tensor operations, which tracing can record, and export again",
            group="constant",
        )


def _dependence(model: Model) -> tuple[Sequence[Value], Sequence[Value]]:
    """The ignored inputs and the constant outputs.

    A value's fact has a bit for each input of its scope that it needs, and `_VARIES` if it varies.
    """
    fed = model.fed_inputs
    ends = [value for value in model.graph.values.values() if value.is_output or not value.uses]
    # Where all leads to a single end, that is the output and needs every input. Most models do.
    if not fed or (len(ends) == 1 and not model.functions):
        return [], []
    bits = {
        v: 2 << n for graph in model.graphs if not graph.owner for n, v in enumerate(graph.inputs)
    }
    varying = {*fed, *model.overridable_weights}

    def transfer(value: Value, sources: Mapping[Value, int]) -> int:
        if (node := value.producer) is None:
            return bits.get(value, 0) | (value in varying)
        fact = 0
        for each in sources.values():
            fact |= each
        if body := node.body:
            pairs = zip(node.inputs, body.inputs, strict=False)
            needed = (given for given, formal in pairs if given and needs(body) & bits[formal])
            fact = reduce(or_, (sources.get(given, 0) for given in needed), fact & _VARIES)
        return fact if fact & _VARIES else fact | may_vary(node)

    @cache
    def needs(graph: Graph) -> int:
        return reduce(or_, (flow[value] for value in graph.outputs), 0)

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

    flow = Flow(transfer, from_callers=False)
    constant = (value for value in model.graph.outputs if not flow[value] & _VARIES)
    return (
        [value for value in fed if not needs(model.graph) & bits[value]],
        [value for value in constant if not (value.type and value.type.dtype == "string")],
    )
