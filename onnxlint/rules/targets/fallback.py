"""Nodes that an accelerator leaves to the CPU."""

from collections import Counter

from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.model import Model
from onnxlint.phrases import listed
from onnxlint.rules.targets.assessments import assessments

_REASONS_SHOWN = 5


@rule("cpu-fallback", on=Model, family="targets", severity="warning")
def cpu_fallback(model: Model, ctx: Context) -> None:
    """Some nodes fall back from an accelerator to the CPU.

    The model runs, but each cut in the graph copies tensors between the two, and many pieces can be
    slower than the CPU alone. The count is the fewest pieces possible; nodes that fold into
    constants are left out. Start with the operators that the hint names. Runs only with a target.
    """
    for each in assessments(ctx):
        if each.split is None:
            continue
        counts = Counter(found.operator for found in each.fallbacks)
        operators = listed(f"{name} ({count:,})" for name, count in counts.most_common())
        message = f"on {each.label}, {each.split}: {operators}"
        first = {found.operator: found.obstacle for found in reversed(each.fallbacks)}
        hint = "; ".join(
            f"{name}: {first[name]} ({first[name].hint})"
            for name, _ in counts.most_common(_REASONS_SHOWN)
        )
        for found in each.fallbacks:
            ctx.report(found.subject, message, hint=hint, group=each.label, key=each.name)
