"""Asking each target about a model, once for all the rules that report on it."""

from typing import TYPE_CHECKING

from onnxlint import Context, Model

if TYPE_CHECKING:
    from onnxlint.targets.assessment import Assessment


def assessments(ctx: Context) -> "list[Assessment]":
    """One for each target. A run without one imports nothing of them."""
    shared = ctx.cached(_shared)
    for target in ctx.targets[len(shared) :]:
        from onnxlint.targets.assessment import Assessment

        shared.append(Assessment(target, ctx.model))
    return shared


def _shared(model: Model) -> "list[Assessment]":
    return []
