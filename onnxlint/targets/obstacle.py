"""What stands between a node or a model and a target."""

from enum import Enum, auto
from typing import NamedTuple

from onnxlint.api.target import Verdict
from onnxlint.targets.format import Consequence


class Effect(Enum):
    REFUSAL = auto()  # Another provider may still take the node.
    ERROR = auto()
    FALLBACK = auto()
    UNVERIFIED = auto()
    WRONG_RESULT = auto()


class Obstacle(NamedTuple):
    effect: Effect
    reason: str  # The same at every place that it applies to.
    detail: str = ""  # What this place has instead.
    hint: str = ""

    def __str__(self) -> str:
        return f"{self.reason}, but {self.detail}" if self.detail else self.reason

    @property
    def is_fatal(self) -> bool:
        return self.effect in (Effect.REFUSAL, Effect.ERROR)

    @property
    def verdict(self) -> Verdict:
        return Verdict.no(str(self), hint=self.hint)


_EFFECTS = {"refusal": Effect.REFUSAL, "error": Effect.ERROR, "wrong-result": Effect.WRONG_RESULT}


def unmet(clause: Consequence, reason: str, detail: str = "", hint: str = "") -> Obstacle:
    """The obstacle for a limit or a demand, in its own words where it has any."""
    effect = Effect.UNVERIFIED if clause.unverified else _EFFECTS[clause.effect]
    if clause.note and clause.note != reason:
        reason = f"{reason} ({clause.note})"
    return Obstacle(effect, reason, detail, clause.hint or hint)
