"""The `operands` family: what an operator demands of its operands, beyond its signature."""

from onnxlint import Context, Model, Node, rule
from onnxlint.rules.absence import targets_run
from onnxlint.rules.remarks import report_remarks


@rule("operand-mismatch", on=Model, family="operands", severity="error")
def operand_mismatch(model: Model, ctx: Context) -> None:
    """The ranks, sizes or constant values of a node's inputs do not fit its operator.

    Channels that a filter does not expect, shapes that do not broadcast, a Reshape to another
    number of elements: the model may load, but this node fails on every run.
    """
    report_remarks(ctx, "operand-mismatch")


@rule("invalid-attribute-value", on=Model, family="operands", severity="error")
def invalid_attribute_value(model: Model, ctx: Context) -> None:
    """An attribute is out of range, has the wrong length, or is none of its operator's choices."""
    report_remarks(ctx, "invalid-attribute-value")


@rule("index-out-of-range", on=Model, family="operands", severity="error")
def index_out_of_range(model: Model, ctx: Context) -> None:
    """A constant axis or index lies outside the tensor that it refers to."""
    report_remarks(ctx, "index-out-of-range")


@rule("runtime-only-operand", on=Model, family="operands", severity="warning")
def runtime_only_operand(model: Model, ctx: Context) -> None:
    """A node's input has a form that `onnx.checker` rejects and ONNX Runtime takes.

    An example is the signal of STFT without its last axis. Other tools may refuse the model. It is
    an error if one of your targets cannot run the node, and is not reported if all of them can.
    """
    for remark in model.remarks("runtime-only-operand"):
        if isinstance(node := remark.subject, Node) and not targets_run(node, ctx):
            refused = any(target.supports(node).supported is False for target in ctx.targets)
            ctx.report(
                node, remark.message, hint=remark.hint, severity="error" if refused else None
            )


@rule("off-specification", on=Model, family="operands", severity="warning")
def off_specification(model: Model, ctx: Context) -> None:
    """A node breaks its operator's specification in a way that ONNX Runtime lets pass.

    A bound of Clip that is a vector of one, a slope of PRelu wider than its input, a misspelt
    `reduction` that is silently ignored: `onnx.checker` accepts them too. Stricter runtimes and
    converters refuse such a node, and the lenient ones need not agree on what it computes. Change
    the node as the hint says.
    """
    report_remarks(ctx, "off-specification", as_variants=True)
