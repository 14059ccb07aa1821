"""Nodes that an accelerator leaves to the CPU."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from onnxlint import Context, Model, rule
from onnxlint.phrases import counted, listed
from onnxlint.rules.targets.asking import assessments

if TYPE_CHECKING:
    from onnxlint.targets.assessment import Objection, Split

_REASONS_SHOWN = 2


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
        fallbacks = each.of("cpu-fallback")
        counts = Counter(found.operator for found in fallbacks)
        operators = listed(f"{name} ({count:,})" for name, count in counts.most_common())
        message, hint = f"on {each.label}, {_share(each.split)}: {operators}", _reasons(fallbacks)
        for at, _, why in fallbacks:
            ctx.report(at, message, hint=hint, group=each.label, key=each.name, variant=why.key)


def _share(split: "Split") -> str:
    share = split.moved / split.nodes
    percent = "under 1%" if share < 0.01 else f"{math.floor(share * 100)}%"
    moved = f"{split.moved:,} of {counted(split.nodes, 'node')} ({percent})"
    cut = f", which cuts the graph into {split.pieces:,} pieces" if split.pieces > 1 else ""
    return f"{moved} {'falls' if split.moved == 1 else 'fall'} back to the CPU{cut}"


def _reasons(fallbacks: "Sequence[Objection]") -> str:
    """The commonest. Those that one change would lift, as fixing the sizes does, count as one."""
    by_remedy = defaultdict(list)
    for found in fallbacks:
        by_remedy[found.verdict.hint or found.verdict.reason].append(found)
    parts = []
    for alike in sorted(by_remedy.values(), key=len, reverse=True)[:_REASONS_SHOWN]:
        [(reason, _)] = Counter(each.verdict.reason for each in alike).most_common(1)
        names = dict.fromkeys(each.operator for each in alike if each.verdict.reason == reason)
        hint = alike[0].verdict.hint
        parts.append(f"{listed(names, most=3)}: {reason}" + (f" ({hint})" if hint else ""))
    if others := len(by_remedy) - len(parts):
        parts.append(f"`onnxlint targets MODEL --format json` has {counted(others, 'more reason')}")
    return "; ".join(parts)
