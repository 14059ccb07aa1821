"""Raising the IR version to what the content needs, and lowering it to what the targets take."""

from collections.abc import Iterator
from copy import deepcopy

import onnx

from onnxlint.analysis.ir_needs import need_beyond, needed_ir_version
from onnxlint.fixes.repair import Changed, Job, Left, Note
from onnxlint.index.model import Model
from onnxlint.opsets.versions import FIRST_WITH_DEFAULTS


def raise_version(job: Job) -> Iterator[Note]:
    needed = needed_ir_version(job.model)
    if (ceiling := _ceiling(job)) and needed > ceiling:
        yield Left("model", f"the content needs IR version {needed}, and a target takes {ceiling}")
    elif not job.model.proto.opset_import:
        yield Left("model", f"IR version {needed} needs an opset import, and the model has none")
    else:
        yield _set(job, needed)


def lower_version(job: Job) -> Iterator[Note]:
    model, ceiling = job.model, _ceiling(job)
    if not ceiling or model.ir_version <= ceiling:
        return
    if need := need_beyond(model, ceiling):
        reason = f"{need.what} needs IR version {need.ir_version}, and a target takes {ceiling}"
        yield Left("model", reason)
    elif model.ir_version > onnx.IR_VERSION and _has_unknown_fields(model):
        yield Left("model", f"it has fields that onnx {onnx.__version__} does not know")
    else:
        yield _set(job, ceiling)


def replace_unknown_version(job: Job) -> Iterator[Note]:
    return raise_version(job) if job.model.ir_version < 1 else lower_version(job)


def _set(job: Job, version: int) -> Note:
    model, old = job.model, job.model.ir_version
    if 0 < min(old, version) < FIRST_WITH_DEFAULTS <= max(old, version):
        listing = [g for g in model.stored_graphs if any(v.initializer for v in g.inputs)]
        if version > old and any(graph.owner for graph in listing):
            return Left("model", f"a subgraph lists weights as inputs, which IR {version} forbids")
        if listing and not job.unsafe:
            effect = "can" if version > old else "cannot"
            return Left(
                "model",
                f"at IR version {version}, callers {effect} override the weights that are listed "
                "as inputs; --unsafe allows that",
            )
    model.proto.ir_version = version
    return Changed("model", f"changed the IR version from {old} to {version}")


def _ceiling(job: Job) -> int | None:
    """The newest IR version that every target reads."""
    return min(filter(None, (each.ir_max for each in job.targets)), default=None)


def _has_unknown_fields(model: Model) -> bool:
    known = deepcopy(model.proto)
    known.DiscardUnknownFields()
    return known.ByteSize() != model.proto.ByteSize()
