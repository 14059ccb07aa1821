"""Nodes that do not fit their operator, subgraph or function."""

from onnxlint import Context, Model, rule
from onnxlint.rules.remarks import report_remarks


@rule("wrong-operand-count", on=Model, family="validity", severity="error")
def wrong_operand_count(model: Model, ctx: Context) -> None:
    """A node has too few or too many inputs or outputs, or leaves out a required one.

    The usual cause is an opset number that was edited without converting the nodes: operators
    such as Slice, Clip and Resize take more inputs in newer opsets.
    """
    report_remarks(ctx, "wrong-operand-count")


@rule("invalid-attribute", on=Model, family="validity", severity="error")
def invalid_attribute(model: Model, ctx: Context) -> None:
    """An attribute is unknown to its operator, missing, repeated, or of the wrong kind.

    Many attributes became inputs in later opsets, such as `axes` of Squeeze at 13 and of
    ReduceMean at 18. The hint says so where that is the cause.
    """
    report_remarks(ctx, "invalid-attribute")


@rule("type-mismatch", on=Model, family="validity", severity="error")
def type_mismatch(model: Model, ctx: Context) -> None:
    """An operator gets a type that it does not take, or two types where it needs one.

    ONNX never converts implicitly. Add a Cast, or export for an opset that allows the type.
    """
    report_remarks(ctx, "type-mismatch")


@rule("subgraph-mismatch", on=Model, family="validity", severity="error")
def subgraph_mismatch(model: Model, ctx: Context) -> None:
    """The inputs or outputs of a subgraph do not fit its If, Loop, Scan or SequenceMap.

    A branch takes no inputs, and both give the same types. A Loop's body takes the iteration
    number, the condition and the carried values, and gives the condition, the carried values and
    the scan outputs.
    """
    report_remarks(ctx, "subgraph-mismatch")


@rule("function-call-mismatch", on=Model, family="validity", severity="error")
def function_call_mismatch(model: Model, ctx: Context) -> None:
    """A call's operands do not fit its function, or it omits an attribute that the body needs."""
    report_remarks(ctx, "function-call-mismatch")
