"""A target: a runtime that models are checked for, and the answers that it gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from onnxlint.index.graph import Node
from onnxlint.index.model import Model


@dataclass(frozen=True)
class Verdict:
    """Yes, no with a reason, or unknown. Unknown is never reported."""

    supported: bool | None
    reason: str = ""
    hint: str = ""  # What would work.

    @classmethod
    def yes(cls) -> Self:
        return cls(True)

    @classmethod
    def no(cls, reason: str, *, hint: str = "") -> Self:
        """Nodes of one operator with the same reason become one finding."""
        return cls(False, reason, hint)

    @classmethod
    def unknown(cls) -> Self:
        return cls(None)


class Target:
    """Subclass it, and return an instance from `onnxlint_targets`."""

    name: str  # What `--target` calls it.
    version: str = ""  # Of the runtime that it describes.
    evidence: Literal["measured", "source", "docs"] = "docs"
    summary: str = ""  # One line, for `onnxlint targets`.

    def supports(self, node: Node) -> Verdict:
        """Whether the runtime can run one node."""
        return Verdict.unknown()

    def obstacles(self, model: Model) -> Iterable[Verdict]:
        """What stops the model as a whole, such as its opset."""
        return ()
