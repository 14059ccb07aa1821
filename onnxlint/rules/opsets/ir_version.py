"""The IR version, against the installed onnx and against what the model holds."""

from collections.abc import Sequence

import onnx

from onnxlint import Context, FixContext, Model, ir_needs, rule
from onnxlint.opsets import FIRST_WITH_IMPORTS, is_later_ir, is_too_new
from onnxlint.rules import edits
from onnxlint.rules.import_edits import import_location
from onnxlint.rules.ir_edits import ir_ceiling, lower_ir_version, set_ir_version


@rule(
    "unknown-ir-version", on=Model, family="opsets", severity="error", defers_to=["unknown-opset"]
)
def unknown_ir_version(model: Model, ctx: Context) -> None:
    """The IR version is not set, or is newer than the installed onnx can check."""
    if model.ir_version < 1:
        needed = _needed(model)
        ctx.report(model, "the model has no IR version", hint=f"set ir_version to {needed}")
    elif is_later_ir(model.ir_version):
        newer = (domain for domain, opset in model.opsets.items() if is_too_new(domain, opset))
        ctx.report(
            model,
            f"the model is newer than the installed onnx {onnx.__version__}: its IR version is "
            f"{model.ir_version}, past {onnx.IR_VERSION}",
            hint="run `pip install --upgrade onnx`, or export with an older IR version",
            cause=next((import_location(model, domain) for domain in newer), None),
        )


@unknown_ir_version.fix(partial=True, order=edits.LAST)
def replace_unknown_version(models: Sequence[Model], ctx: FixContext) -> None:
    """Sets a missing IR version, and lowers a newer one to what `--target` takes."""
    if ctx.model.ir_version < 1:
        raise_version(models, ctx)
    else:
        lower_ir_version(models, ctx)


@rule("ir-version-too-old", on=Model, family="opsets", severity="error")
def ir_version_too_old(model: Model, ctx: Context) -> None:
    """The model holds something, such as int4 or float8 data, that its IR version does not have.

    Lowering `ir_version` by hand to please an old runtime is the usual cause. That works only if
    the content allows it.
    """
    _report(ctx, enforced=True)


@rule(
    "ir-version-out-of-step",
    on=Model,
    family="opsets",
    default=False,
    defers_to=["ir-version-too-old"],
)
def ir_version_out_of_step(model: Model, ctx: Context) -> None:
    """The IR version is older than an opset that nodes use, or than a feature such as functions.

    The checker and ONNX Runtime let that pass, and PyTorch's exporter writes it for newer opsets.
    But a tool that goes by the IR version will take on a model that it cannot read. Unused imports
    and `metadata_props` do not count.
    """
    _report(ctx, enforced=False)


@ir_version_too_old.fix(order=edits.LAST)
@ir_version_out_of_step.fix(order=edits.LAST)
def raise_version(subjects: Sequence[object], ctx: FixContext) -> None:
    """Raises the IR version to what the content needs."""
    model, needed = ctx.model, _needed(ctx.model)
    if (most := ir_ceiling(ctx)) and needed > most:
        ctx.left(model, f"the content needs IR version {needed}, and a target takes {most}")
    elif not model.proto.opset_import:
        ctx.left(model, f"IR version {needed} needs an opset import, and the model has none")
    else:
        set_ir_version(ctx, needed)


def _needed(model: Model) -> int:
    """The oldest that has all that the model holds, and has opset imports."""
    return max([FIRST_WITH_IMPORTS, *(need.ir_version for need in ir_needs(model))])


def _report(ctx: Context, *, enforced: bool) -> None:
    """Each need that the checker enforces, or the greatest of the others."""
    declared = ctx.model.ir_version
    unmet = [need for need in ctx.cached(ir_needs) if 0 < declared < need.ir_version]
    own = [need for need in unmet if need.enforced == enforced]
    for need in own if enforced else own[:1]:
        ctx.report(
            need.subject,
            f"{need.what} came with IR version {need.ir_version}, but the model declares "
            f"{declared}",
            hint=f"set ir_version to {unmet[0].ir_version}",
            group="all",
            cause=next((each.subject for each in unmet if each.enforced), None),
        )
