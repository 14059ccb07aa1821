"""A target: a runtime that models are checked for, and the answers that it gives."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

from onnxlint.errors import Error
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.ir_needs import ir_needs
from onnxlint.index.model import Model
from onnxlint.phrases import quoted, unknown

Effect = Literal["error", "wrong-result", "unverified", "cpu-fallback"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)


@dataclass(frozen=True)
class Verdict:
    """Yes, no with a reason, or unknown. Unknown is never reported."""

    supported: bool | None  # Whether it runs. Only the effect "error" stops it.
    reason: str = ""  # Nodes of one operator with the same reason become one finding.
    hint: str = ""  # What would work.
    detail: str = ""  # What this place has instead.
    key: str = ""  # What a baseline calls the obstacle. It outlives a change of wording.
    at: Node | Value | None = None  # The place, if it is not what was asked about.
    effect: Effect = "error"
    _parts: tuple[Verdict, ...] = field(default=(), repr=False)

    @classmethod
    def yes(cls) -> Self:
        return cls(True)

    @classmethod
    def no(
        cls,
        reason: str,
        *,
        hint: str = "",
        detail: str = "",
        key: str = "",
        at: Node | Value | None = None,
        effect: Effect = "error",
    ) -> Self:
        if effect not in EFFECTS:
            raise ValueError(unknown("effect", effect, EFFECTS))
        return cls(effect != "error", reason, hint, detail, key, at, effect)

    @classmethod
    def unknown(cls) -> Self:
        return cls(None)

    @staticmethod
    def all(verdicts: Iterable[Verdict]) -> Verdict:
        """Several as one, which reads as the first no, else as unknown, else as yes."""
        given = list(verdicts)
        worst = min(given, key=lambda each: (False, None, True).index(each.supported), default=None)
        parts = tuple(part for verdict in given for part in verdict.obstacles)
        return replace(worst or Verdict.yes(), _parts=parts)

    @property
    def obstacles(self) -> Sequence[Verdict]:
        """Each `no` that it holds."""
        is_one = self.supported not in (True, None) or self.effect != "error"
        return self._parts or ((self,) if is_one else ())

    @property
    def message(self) -> str:
        return f"{self.reason}, but {self.detail}" if self.detail else self.reason


class BaseTarget:
    """All of a `Target` but `from_file`, which needs the host."""

    name: str  # What `--target` calls it.
    version: str = ""  # Of the runtime that it describes.
    evidence: Literal["measured", "source", "docs"] = "docs"
    summary: str = ""  # One line, for `onnxlint targets`.
    releases: Sequence[str] = ()  # What can follow `NAME@`, oldest first.
    ir_max: int | None = None  # The newest IR version that loads. `fix` lowers a model's to it.

    def supports(self, node: Node) -> Verdict:
        """Whether the runtime can run one node."""
        return Verdict.unknown()

    def obstacles(self, model: Model) -> Iterable[Verdict]:
        """What stops the model as a whole. An override calls this one to have `ir_max` checked."""
        most, version = self.ir_max, model.ir_version
        if most is None or version <= most:
            return []
        hint = f"set `ir_version` to {most}"
        if need := next((need for need in ir_needs(model) if need.ir_version > most), None):
            hint = f"export without {need.what}, which needs {need.ir_version}"
        reason, detail = f"it reads IR versions up to {most}", f"the model has {version}"
        return [Verdict.no(reason, detail=detail, hint=hint, key="ir-max")]

    def has_kernel(self, call: Node) -> bool:
        """Whether it runs this call of a local function itself, and never loads the body."""
        return False

    def graphs(self, model: Model) -> list[Graph]:
        """The scopes that the runtime loads: no unused function, nor one with a kernel."""
        graphs = [model.graph]
        seen = set(graphs)
        for graph in graphs:
            for node in graph.nodes:
                graphs += node.subgraphs
                if node.body and node.body not in seen and not self.has_kernel(node):
                    seen.add(node.body)
                    graphs.append(node.body)
        return graphs

    def for_model(self, model: Model) -> BaseTarget:
        """Who answers for this model. Return a new target, to keep what you work out about it."""
        return self

    def at(self, version: str) -> BaseTarget:
        """`NAME@VERSION`: a copy with that `version`. A patch release counts as its series."""
        known = list(filter(None, (self.version, *self.releases)))
        asked = version.removeprefix("v")
        alike = [release for release in known if _series(release) == _series(asked)]
        if not alike:
            span = f"{self.releases[0]} to {self.releases[-1]}" if self.releases else self.version
            problem = f"unknown version {quoted(version)} of {self.name}"
            raise Error(f"{problem}; onnxlint knows {span or 'no version'}")
        if (release := asked if asked in alike else alike[0]) == self.version:
            return self
        object.__setattr__(other := copy(self), "version", release)  # It may be frozen.
        return other


def _series(version: str) -> str:
    match = re.match(r"\d+\.\d+", version)
    return match[0] if match else version
