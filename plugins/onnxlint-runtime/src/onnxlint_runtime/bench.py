"""What the rules share for one model and one choice of samples."""

from functools import cached_property
from pathlib import Path
from typing import Any

from onnxlint import Context, Model
from onnxlint_runtime.feeds import plan_runs
from onnxlint_runtime.outcomes import ANYWHERE, Outcome, outcomes_of
from onnxlint_runtime.trial import Trial, is_runnable, try_model

Samples = tuple[Path, ...]


class Bench:
    def __init__(self, model: Model, samples: Samples) -> None:
        self.model = model
        self.plan = plan_runs(model, samples)

    @staticmethod
    def of(ctx: Context, samples: Samples) -> "Bench":
        benches = ctx.cached(_benches)
        if samples not in benches:
            benches[samples] = Bench(ctx.model, samples)
        return benches[samples]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return outcomes_of(self.model, self.plan)

    def attempt(self, task: str, with_edges: bool = False, **arguments: Any) -> Trial | None:
        """`None` if there is nothing to run. Edges come last, so the runs keep their numbers."""
        runs = [r for r in self.plan.runs if not r.edge or (with_edges and not r.is_guess)]
        can_run = is_runnable(self.model) and runs
        return try_model(task, self.model, runs, **arguments) if can_run else None

    def report_undone(self, ctx: Context, what: str, trial: Trial | None) -> None:
        """Silence would read as a pass. It gives way to any finding that tells the cause."""
        cause = next((each for each in self.outcomes if each.kind != "nan"), None)
        why = cause.message if cause else trial.ending if trial else "there is no input to run on"
        hint = cause.hint if cause else ""
        ctx.report(self.model, f"{what}: {why}", hint=hint, key="undone", cause=cause and ANYWHERE)


def _benches(model: Model) -> dict[Samples, Bench]:
    return {}


def overdue(model: Model) -> list[str]:
    """What other rules could not finish in time, for `runtime/inconclusive` to tell."""
    return []
