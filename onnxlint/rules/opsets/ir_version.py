"""The IR version, against the installed onnx and against what the model holds."""

import onnx

from onnxlint.analysis.ir_needs import Need, ir_needs, needed_ir_version
from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.model import Model


@rule("unknown-ir-version", on=Model, family="opsets", severity="error")
def unknown_ir_version(model: Model, ctx: Context) -> None:
    """The IR version is not set, or is newer than the installed onnx can check."""
    if model.ir_version < 1:
        needed = needed_ir_version(model)
        ctx.report(model, "the model has no IR version", hint=f"set ir_version to {needed}")
    elif model.ir_version > onnx.IR_VERSION:
        ctx.report(
            model,
            f"the IR version is {model.ir_version}, and onnx {onnx.__version__} knows them up to "
            f"{onnx.IR_VERSION}",
            hint="upgrade onnx, or export with an older IR version",
        )


@rule("ir-version-too-old", on=Model, family="opsets", severity="error")
def ir_version_too_old(model: Model, ctx: Context) -> None:
    """The model holds something, such as int4 or float8 data, that its IR version does not have.

    Lowering `ir_version` by hand to please an old runtime is the usual cause. That works only if
    the content allows it.
    """
    unmet = _unmet(ctx)
    for need in unmet:
        if need.enforced:
            _report(ctx, need, unmet[0].ir_version)


@rule("ir-version-out-of-step", on=Model, family="opsets", severity="warning")
def ir_version_out_of_step(model: Model, ctx: Context) -> None:
    """The IR version is older than an opset that nodes use, or than a feature such as functions.

    The checker and ONNX Runtime let that pass, but a tool that goes by the IR version will take on
    a model that it cannot read. Unused imports and `metadata_props` do not count.
    """
    unmet = _unmet(ctx)
    if unmet and not any(need.enforced for need in unmet):
        _report(ctx, unmet[0], unmet[0].ir_version)


def _unmet(ctx: Context) -> list[Need]:
    return [need for need in ctx.cached(ir_needs) if 0 < ctx.model.ir_version < need.ir_version]


def _report(ctx: Context, need: Need, enough: int) -> None:
    ctx.report(
        need.subject,
        f"{need.what} came with IR version {need.ir_version}, but the model declares "
        f"{ctx.model.ir_version}",
        hint=f"set ir_version to {enough}",
        group="all",
    )
