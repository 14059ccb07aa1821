"""How the fixes of two families change the IR version."""

from collections.abc import Sequence
from copy import deepcopy

import onnx

from onnxlint import FixContext, Model, ir_needs
from onnxlint.opsets import FIRST_WITH_DEFAULTS


def lower_ir_version(subjects: Sequence[object], ctx: FixContext) -> None:
    """Lowers the IR version to what the target takes, if the content allows."""
    model, most = ctx.model, ir_ceiling(ctx)
    if not most or model.ir_version <= most:
        return
    if need := next((need for need in ir_needs(model) if need.ir_version > most), None):
        reason = f"{need.what} needs IR version {need.ir_version}, and a target takes {most}"
        ctx.left(model, reason)
    elif model.ir_version > onnx.IR_VERSION and _has_unknown_fields(model):
        ctx.left(model, f"it has fields that onnx {onnx.__version__} does not know")
    else:
        set_ir_version(ctx, most)


def set_ir_version(ctx: FixContext, version: int) -> None:
    model, old = ctx.model, ctx.model.ir_version
    crosses = 0 < min(old, version) < FIRST_WITH_DEFAULTS <= max(old, version)
    listing = [g for g in model.stored_graphs if crosses and any(v.initializer for v in g.inputs)]
    if version > old and any(graph.owner for graph in listing):
        ctx.left(model, f"a subgraph lists weights as inputs, which IR {version} forbids")
    elif listing and not ctx.unsafe:
        ctx.left(
            model,
            f"at IR version {version}, callers {'can' if version > old else 'cannot'} override "
            "the weights that are listed as inputs; --unsafe allows that",
        )
    else:
        model.proto.ir_version = version
        ctx.changed(model, f"changed the IR version from {old} to {version}")


def ir_ceiling(ctx: FixContext) -> int | None:
    """The newest IR version that every target reads."""
    return min(filter(None, (target.ir_max for target in ctx.targets)), default=None)


def _has_unknown_fields(model: Model) -> bool:
    known = deepcopy(model.proto)
    known.DiscardUnknownFields()
    return known.ByteSize() != model.proto.ByteSize()
