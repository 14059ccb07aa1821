"""Inputs that reach no output, and outputs that no input reaches."""

from collections.abc import Sequence

from onnxlint import Context, Dependence, Model, Value, rule
from onnxlint.phrases import listed, quoted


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
    """The ignored inputs and the constant outputs."""
    fed, outputs = model.fed_inputs, model.graph.outputs
    ends = [value for value in model.graph.values.values() if value.is_output or not value.uses]
    # Where all leads to the outputs, they need every input; and so does a single one.
    is_all_needed = len(model.graphs) == 1 and all(value.is_output for value in ends)
    if not fed or (is_all_needed and len(ends) == 1):
        return [], []
    dependence = model.cached(Dependence)
    needed = set(fed if is_all_needed else dependence.inputs(outputs))
    constant = filter(dependence.is_fixed, outputs)
    return (
        [value for value in fed if value not in needed],
        [value for value in constant if not (value.type and value.type.dtype == "string")],
    )
