"""The assessment of each target, shared by the rules that report on it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from onnxlint.api.context import Context

if TYPE_CHECKING:
    from onnxlint.targets.assessment import Assessment, Finding


def assessments(ctx: Context) -> list["Assessment"]:
    if not ctx.targets:
        return []
    from onnxlint.targets.assessment import Assessor

    return list(map(ctx.cached(Assessor).assess, ctx.targets))


def report(ctx: Context, of: "Assessment", verb: str, findings: Iterable["Finding"]) -> None:
    """One finding for each operator and reason."""
    for subject, operator, obstacle in findings:
        ctx.report(
            subject,
            f"{of.label} {verb} {operator or 'this model'}: {obstacle}",
            hint=obstacle.hint,
            group=f"{of.label}|{operator}|{obstacle.reason}",
            key=of.name,  # Not its version, so that a baseline outlives a newer table.
        )
