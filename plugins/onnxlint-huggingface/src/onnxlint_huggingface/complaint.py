"""What a check finds, kept as data until it is known which file is at fault."""

from pathlib import Path
from typing import Literal, NamedTuple

from onnxlint import Graph, Mismatch, Value
from onnxlint_huggingface.folder import short_name


class Complaint(NamedTuple):
    rule: str
    subject: Value | Graph | str
    message: str
    hint: str
    source: tuple[Path, int] | None = None
    key: str | None = None
    figure: int | None = None
    severity: Literal["error", "warning", "info"] | None = None
    blamed: Path | None = None  # The file at fault, if it is not the source's.
    mismatches: tuple[Mismatch, ...] = ()

    @property
    def about(self) -> Path | None:
        return self.blamed or (self.source[0] if self.source else None)

    @property
    def identity(self) -> tuple[str, Path | None, str | None]:
        """The same for every model that sees the same fault."""
        return self.rule, self.about, self.key


def whole(file: Path) -> str:
    """The location of a file as a whole. Rules that share one defer to each other."""
    return f"file[{short_name(file)}]"
