"""Nodes that an accelerator leaves to the CPU."""

import math
from collections import Counter

from onnxlint import Assessment, Context, Model, rule
from onnxlint.phrases import counted, listed
from onnxlint.rules.grouping import grouped

_REASONS_SHOWN = 2


@rule("cpu-fallback", on=Model, family="targets", severity="warning")
def cpu_fallback(model: Model, ctx: Context) -> None:
    """Some nodes fall back from an accelerator to the CPU.

    The model runs, but each cut in the graph copies tensors between the two, and many pieces can be
    slower than the CPU alone. The count is the fewest pieces possible; nodes that fold into
    constants are left out. The hint has the commonest reasons, and `onnxlint targets MODEL --format
    json` has all. Runs only with a target.
    """
    for target in ctx.assessments:
        if target.split is None:
            continue
        fallbacks = target.of("cpu-fallback")
        counts = Counter(found.operator for found in fallbacks)
        operators = listed(f"{name} ({count:,})" for name, count in counts.most_common())
        message, hint = f"on {target.label}, {_share(*target.split)}: {operators}", _reasons(target)
        for at, _, why in fallbacks:
            ctx.report(at, message, hint=hint, group=target.label, key=target.name, variant=why.key)


def _share(moved: int, nodes: int, pieces: int) -> str:
    share = moved / nodes
    percent = "under 1%" if share < 0.01 else f"{math.floor(share * 100)}%"
    part = f"{moved:,} of {counted(nodes, 'node')} ({percent})"
    cut = f", which cuts the graph into {pieces:,} pieces" if pieces > 1 else ""
    return f"{part} {'falls' if moved == 1 else 'fall'} back to the CPU{cut}"


def _reasons(assessment: Assessment) -> str:
    """The commonest. Those that one change would lift, as fixing the sizes does, count as one."""
    fallbacks = assessment.of("cpu-fallback")
    by_remedy = grouped(fallbacks, lambda found: found.verdict.hint or found.verdict.reason)
    parts = []
    for alike in sorted(by_remedy.values(), key=len, reverse=True)[:_REASONS_SHOWN]:
        [(reason, _)] = Counter(found.verdict.reason for found in alike).most_common(1)
        names = dict.fromkeys(found.operator for found in alike if found.verdict.reason == reason)
        hint = alike[0].verdict.hint
        parts.append(f"{listed(names, most=3)}: {reason}" + (f" ({hint})" if hint else ""))
    if others := len(by_remedy) - len(parts):
        parts.append(f"`onnxlint targets MODEL --format json` has {counted(others, 'more reason')}")
    return "; ".join(parts)
