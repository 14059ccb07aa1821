"""Nodes that an accelerator leaves to the CPU."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.model import Model
from onnxlint.phrases import listed
from onnxlint.rules.targets.assessments import assessments

if TYPE_CHECKING:
    from onnxlint.targets.assessment import Finding

_REASONS_SHOWN = 4


@rule("cpu-fallback", on=Model, family="targets", severity="warning")
def cpu_fallback(model: Model, ctx: Context) -> None:
    """Some nodes fall back from an accelerator to the CPU.

    The model runs, but each cut in the graph copies tensors between the two, and many pieces can be
    slower than the CPU alone. The count is the fewest pieces possible; nodes that fold into
    constants are left out. The hint has the commonest reasons, and `onnxlint targets MODEL --format
    json` has all. Runs only with a target.
    """
    for each in assessments(ctx):
        if each.split is None:
            continue
        counts = Counter(found.operator for found in each.fallbacks)
        operators = listed(f"{name} ({count:,})" for name, count in counts.most_common())
        message = f"on {each.label}, {each.split}: {operators}"
        hint = _reasons(each.fallbacks)
        for found in each.fallbacks:
            ctx.report(found.subject, message, hint=hint, group=each.label, key=each.name)


def _reasons(fallbacks: Sequence["Finding"]) -> str:
    by_reason = defaultdict(list)
    for found in fallbacks:
        by_reason[found.obstacle.reason, found.obstacle.hint].append(found)
    parts = []
    for alike in sorted(by_reason.values(), key=len, reverse=True)[:_REASONS_SHOWN]:
        operators = listed(dict.fromkeys(found.operator for found in alike))
        obstacle = alike[0].obstacle
        parts.append(f"{operators}: {obstacle}" + (f" ({obstacle.hint})" if obstacle.hint else ""))
    return "; ".join(parts)
