"""Sizes that are dynamic in name only, and declared shapes that a run does not keep."""

from onnxlint import Context, Model, Node, Size, limits, rule
from onnxlint.index.order import before_identities
from onnxlint.observations import (
    Axis,
    Conflict,
    CountNeeded,
    DroppedAxis,
    Pin,
    ReusedName,
    TracedSize,
    UnevenStack,
)
from onnxlint.phrases import listed, quoted
from onnxlint.rules import observed
from onnxlint.rules.observed import of_operator, report
from onnxlint.rules.producers import fitted

_TRACED = (
    "declare this size as fixed; or, if it should vary, export again with it computed from the "
    "input, not traced as a number"
)


@rule("pinned-dynamic-size", on=Model, family="shapes", severity="warning")
def pinned_dynamic_size(model: Model, ctx: Context) -> None:
    """An input's size is declared dynamic, but a node works with only one value of it.

    Tracing records a size as a number wherever the code turns it into a Python `int`, as `len(x)`
    does. The model then passes a test at the traced size and fails at any other. Compute the size
    from the input and export again, or declare it as fixed. `--dim batch=8` shows the failure.

    A branch that runs only for some inputs is not held to this.
    """
    for pin in model.observations(Pin):
        if pin.effect == "runs":
            report(ctx, pin, observed.pinned(pin), _TRACED)
    for seen in model.observations(TracedSize):
        axis = seen.detail.axis
        message = (
            f"has a number in place of {listed(observed.names(seen.sizes))}, so its -1 becomes "
            f"{axis.inferred}, where {axis} is declared as {quoted(str(axis.declared))}"
        )
        report(ctx, seen, of_operator(seen, message), _TRACED)


@rule("fixed-output-size", on=Model, family="shapes", severity="warning")
def fixed_output_size(model: Model, ctx: Context) -> None:
    """An output has a fixed size where the input's is dynamic.

    Either the output is declared with a number while its size follows the input: the export listed
    dynamic axes for the inputs alone, and a caller that trusts the declaration allocates too
    little. Or it is declared with the input's name for the size, while the graph always gives one
    number: a traced constant, such as the 1 in a Reshape to `[1, -1]`, has replaced the batch.
    """
    for fixed in model.observations(Axis):
        if fixed.detail.value.is_output:
            hint = fitted(
                model,
                "declare this size by name, or fix the input's size too",
                pytorch="in PyTorch, list the output in `dynamic_axes` as well",
                classical=(
                    "the converter wrote this number, so clear it after the export with "
                    f"`{_dimension(fixed.detail)}.Clear()`"
                ),
            )
            observed.report_dynamic(ctx, fixed, hint)
    for seen in model.observations(ReusedName):
        axis, earlier, is_fixed = seen.detail
        if is_fixed:
            name = quoted(str(axis.declared))
            message = f"{axis} is declared as {name}, but is {axis.inferred} whatever {earlier} is"
            hint = "look for a size that was traced as a number; or declare this size as fixed"
            observed.report_axis(ctx, seen, axis, message, hint)


@rule("size-name-conflict", on=Model, family="shapes", severity="warning")
def size_name_conflict(model: Model, ctx: Context) -> None:
    """One name is declared for two different sizes.

    Equal names promise equal sizes, and runtimes plan their buffers by that promise. An upscaler
    whose input and output both have a `height` breaks it, as do two inputs that share a `length`
    although a node needs one to be longer. Give each size a name of its own.
    """
    for conflict in model.observations(Conflict):
        if conflict.effect == "runs":
            hint = "if a name stands for two sizes of the inputs, give each a name of its own"
            report(ctx, conflict, observed.conflicting(conflict), hint)
    for seen in model.observations(ReusedName):
        axis, earlier, is_fixed = seen.detail
        if not is_fixed:
            message = (
                f"{quoted(str(axis.declared))} names both {earlier}, which is {earlier.inferred}, "
                f"and {axis}, which is {axis.inferred}"
            )
            observed.report_axis(ctx, seen, axis, message, "give each size a name of its own")


@rule("squeeze-drops-dynamic-axis", on=Model, family="shapes", severity="warning")
def squeeze_drops_dynamic_axis(model: Model, ctx: Context) -> None:
    """A Squeeze without axes also removes a dynamic axis, whenever its size is 1.

    A batch of one then has another rank than every other batch. Name the axes to remove:
    `x.squeeze(-1)` in place of `x.squeeze()`.
    """
    for seen in model.observations(DroppedAxis):
        value, axis = seen.detail
        removed = f"axis {axis} of {observed.typed(value)} whenever {min(seen.sizes)} is 1"
        message = of_operator(seen, f"has no axes, so it also removes {removed}")
        report(ctx, seen, message, "name the axes to remove, as in `x.squeeze(-1)`")


@rule("branch-shape-mismatch", on=Model, family="shapes", severity="warning")
def branch_shape_mismatch(model: Model, ctx: Context) -> None:
    """The declared shape of an output does not fit every branch of the If that gives it.

    Branches may give different shapes, but the declaration must hold for both. Declare the sizes
    that differ by name, or make the branches agree.
    """
    for output in model.graph.outputs:
        source = before_identities(output)
        node, declared = source.producer, output.declared_type
        if node is None or declared is None or node.operator != "If" or node.fault:
            continue
        if declared.shape_differs(source.type):
            continue  # It is wrong whichever branch runs, and is reported as that.
        position = node.outputs.index(source)
        misfits = [
            f"{branch.attribute} gives {result.type}"
            for branch in node.subgraphs
            for result in branch.outputs[position : position + 1]
            if branch.reach == "sometimes" and declared.shape_differs(result.type)
        ]
        if misfits:
            ctx.report(
                node,
                f"{quoted(output.name)} is declared as {declared}, but {listed(misfits)}",
                hint="declare the sizes that differ by name, or make the branches agree",
                key=output.name,
            )


@rule("failing-branch", on=Model, family="shapes", severity="warning")
def failing_branch(model: Model, ctx: Context) -> None:
    """One branch of an If cannot run on the shapes that it gets, while the other can.

    The model works until an input takes that branch. Fixing the input size of a model that serves
    several, such as one for each sample rate, has this effect. Remove the branch if it is not
    needed. Where `onnx.checker` sees the fault too, or both branches fail, it is an error.
    """
    observed.report_faults(ctx, effect="fails-in-branch")


@rule("failing-iteration", on=Model, family="shapes", severity="warning")
def failing_iteration(model: Model, ctx: Context) -> None:
    """The body of a Loop cannot run on the shapes of its first or its second iteration.

    Most often a carried value grows, and a node expects the size that it started with. The model
    works only while the loop ends before that. If the loop is sure to get that far, it is an error.
    """
    observed.report_faults(ctx, effect="fails-on-iteration")


@rule("data-dependent-size", on=Model, family="shapes", severity="warning")
def data_dependent_size(model: Model, ctx: Context) -> None:
    """A node needs a certain number of results from a node whose count depends on the data.

    NonZero, NonMaxSuppression, Compress, Unique and a loop with a condition give as many results as
    they find. So a detector runs on the test image, and fails on an empty street. Compute the size
    from the result, as in `min(k, len(boxes))`, or name every size in a Reshape but the count.

    If your data always gives the count that is needed, suppress the finding and say so.
    """
    for stack in model.observations(UnevenStack):
        source, found, value = stack.detail
        message = f"stacks {quoted(value.name)}, which needs one shape on every iteration"
        hint = "pad the result to one size, or collect the tensors in a sequence"
        report(ctx, stack, of_operator(stack, f"{message}, but {_gives(source, found)}"), hint)
    for seen in model.observations(CountNeeded):
        source, found, *_, reason = seen.detail
        needs = ", ".join(filter(None, [_need(seen.detail), reason]))
        report(
            ctx,
            seen,
            of_operator(seen, f"needs {needs}; but {_gives(source, found)}"),
            "take the size from the result with Shape, pad the result, or guard these nodes with "
            "an If",
            group=source.location,
            key=source.stable_location,
        )


def _dimension(axis: Axis) -> str:
    """Where a `ModelProto` declares an output's axis."""
    output = axis.value.graph.outputs.index(axis.value)
    return f"model.graph.output[{output}].type.tensor_type.shape.dim[{axis.position}]"


def _need(needed: CountNeeded) -> str:
    if needed.relation == "tied to the inputs":
        return "a number of results that the inputs' sizes fix"
    first, last = needed.numbers[0], needed.numbers[-1]
    if needed.relation == "such as":
        return f"a count such as {first}"
    start = f"{first} or" if needed.relation == "either" else needed.relation
    return f"{start} {last} result{'s' * (last != 1)}"


def _gives(source: Node, found: Size) -> str:
    span = (
        f"{found.low:.0f} or more"
        if found.high >= limits.LARGEST
        else f"{found.low:.0f} to {found.high}"
    )
    return f"{source.op_type} at {source.location} gives {span}, depending on the data"
