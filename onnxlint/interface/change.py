"""One difference between two models."""

from typing import Literal, NamedTuple

ChangeKind = Literal["added", "removed", "renamed", "reordered", "changed", "unknown"]
Fact = str | int | tuple[str, ...] | None


class Change(NamedTuple):
    section: str  # Such as "inputs", "requirements" or "weights".
    kind: ChangeKind
    name: str  # Of the input, domain, key or operator; empty for an order.
    old: Fact
    new: Fact
    message: str
    breaking: bool = False  # A caller that worked with the old model may fail with the new.
