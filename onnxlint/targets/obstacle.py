"""The kinds of no that tables give."""

from onnxlint import Node, Value, Verdict
from onnxlint.targets.format import Consequence


class SchemaMisfit(Verdict):
    """The runtime rejects the node as it reads the file, before it prunes any."""


class Refusal(Verdict):
    """A no after which another provider may still take the node."""


class NoKernel(Refusal):
    """A refusal that no change to the node's attributes or shapes would lift."""


def unmet(
    clause: Consequence,
    key: str,
    reason: str,
    detail: str = "",
    hint: str = "",
    at: Node | Value | None = None,
) -> Verdict:
    """The verdict on a limit or a demand, in its own words where it has any."""
    if clause.note and clause.note != reason:
        reason = f"{reason} ({clause.note})"
    said = reason, clause.hint or hint, detail, key, at
    if clause.unverified or clause.effect == "wrong-result":
        return Verdict(True, *said, "unverified" if clause.unverified else "wrong-result")
    return (Refusal if clause.effect == "refusal" else Verdict)(False, *said)
