"""What would work in place of what a target refuses: another opset, or a later release."""

from collections.abc import Callable

from onnxlint import Node
from onnxlint.opsets import Schema, domain_label, find_schema, newest_opsets
from onnxlint.phrases import runs
from onnxlint.targets import kernels, operands, ranges, releases
from onnxlint.targets.profile import Profile

_OLDEST_OPSET = 7  # Exporters write nothing older.


def other_opsets(target: Profile, node: Node) -> str:
    """Empty unless the operator's version is what stands in the way."""
    entry = target.standing(node.operator).entry
    if entry is None or not kernels.mismatch(entry, node, node.schema, node.opset or 0):
        return ""
    allowed = target.opsets.get(domain_label(node.domain), "1+")
    oldest, newest = 1 if node.domain else _OLDEST_OPSET, newest_opsets().get(node.domain, 0)
    working = [
        opset
        for opset in range(oldest, newest + 1)
        if ranges.covers(allowed, opset)
        and (schema := find_schema(node.domain, node.op_type, opset))
        and _takes(schema, node)
        and not kernels.mismatch(entry, node, schema, opset)
    ]
    return f"export for opset {runs(working, '{} to {}')}" if working else ""


def later_release(target: Profile, accepts: Callable[[Profile], bool]) -> str:
    """Never an earlier one: what a release stops accepting, it used to get wrong as a rule."""
    later = releases.later(target.version) if target.releases else []
    return next((f"use {target.name} {each}" for each in later if accepts(target.at(each))), "")


def _takes(schema: Schema, node: Node) -> bool:
    return not schema.deprecated and all(
        operands.type_name(value.type) in (None, *map(operands.short_name, formal.types))
        for value, formal in zip(node.inputs, schema.inputs, strict=False)
        if value
    )
