"""The `operands` family: what an operator demands of its operands, beyond its signature."""

from onnxlint import AttributeFault, Context, Fault, IndexFault, Model, rule
from onnxlint.observations import Conflict, Pin, is_of_operands
from onnxlint.rules.absence import targets_run
from onnxlint.rules.observed import conflicting, node_of, of_operator, pinned, report, report_faults


@rule("operand-mismatch", on=Model, family="operands", severity="error")
def operand_mismatch(model: Model, ctx: Context) -> None:
    """The ranks, sizes or constant values of a node's inputs do not fit its operator.

    Channels that a filter does not expect, shapes that do not broadcast, a Reshape to another
    number of elements: the model may load, but this node fails on every run.
    """
    report_faults(ctx, unless=_has_its_own_rule)
    hint = "correct the nodes that compute these sizes"
    for conflict in model.observations(Conflict):
        if conflict.effect == "fails":
            report(ctx, conflict, conflicting(conflict), hint)
    for pin in model.observations(Pin):
        if pin.effect == "fails":
            report(ctx, pin, pinned(pin), hint)


def _has_its_own_rule(fault: Fault) -> bool:
    return isinstance(fault, AttributeFault | IndexFault) or not is_of_operands(fault)


@rule("invalid-attribute-value", on=Model, family="operands", severity="error")
def invalid_attribute_value(model: Model, ctx: Context) -> None:
    """An attribute is out of range, has the wrong length, or is none of its operator's choices."""
    report_faults(ctx, AttributeFault)


@rule("index-out-of-range", on=Model, family="operands", severity="error")
def index_out_of_range(model: Model, ctx: Context) -> None:
    """A constant axis or index lies outside the tensor that it refers to."""
    report_faults(ctx, IndexFault)


@rule("runtime-only-operand", on=Model, family="operands", severity="warning")
def runtime_only_operand(model: Model, ctx: Context) -> None:
    """A node's input has a form that `onnx.checker` rejects and ONNX Runtime takes.

    An example is the signal of STFT without its last axis. Other tools may refuse the model. It is
    an error if one of your targets cannot run the node, and is not reported if all of them can.
    """
    for seen in model.observations(Fault):
        if seen.effect == "fails-checker" and not targets_run(node := node_of(seen), ctx):
            refused = any(target.supports(node).supported is False for target in ctx.targets)
            way_out = "if only ONNX Runtime must run it, use `--target onnxruntime`"
            message, hint = of_operator(seen, seen.detail), f"{way_out}; or {seen.detail.hint}"
            ctx.report(node, message, hint=hint, severity="error" if refused else None)


@rule("off-specification", on=Model, family="operands", severity="warning")
def off_specification(model: Model, ctx: Context) -> None:
    """A node breaks its operator's specification in a way that ONNX Runtime lets pass.

    A bound of Clip that is a vector of one, a slope of PRelu wider than its input, a misspelt
    `reduction` that is silently ignored: `onnx.checker` accepts them too. Stricter runtimes and
    converters refuse such a node, and the lenient ones need not agree on what it computes. Change
    the node as the hint says.
    """
    faults = model.observations(Fault)
    rejected = {seen.subject for seen in faults if seen.effect in ("fails", "fails-checker")}
    for seen in faults:
        if seen.effect == "runs" and seen.subject not in rejected:
            fault = seen.detail
            variant = fault.key or type(fault).__name__
            group = f"{node_of(seen).operator} {variant} {fault.hint}"
            report(ctx, seen, of_operator(seen, fault), fault.hint, group=group, variant=variant)
