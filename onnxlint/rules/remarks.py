"""Reporting what inference noticed."""

from onnxlint.api.context import Context
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Remark


def report_remarks(ctx: Context, rule: str) -> None:
    """In a function, each call that leads to a remark is a place of its own in one finding."""
    for remark in ctx.model.remarks(rule):
        subject, message, hint = remark.subject, remark.message, remark.hint
        group, key = remark.group, remark.key
        calls = _calls_behind(remark, ctx)
        if not calls:
            ctx.report(subject, message, hint=hint, group=group, key=key)
        for call in calls:
            ctx.report(
                subject,
                f"{message}, when called at {call.location}",
                hint=hint,
                group=group or f"{subject.location} {key}",
                key=f"{key or ''} {call._location(stable=True)}".strip(),
            )


def _calls_behind(remark: Remark, ctx: Context) -> list[Node]:
    subject = remark.subject
    scope = subject.graph if isinstance(subject, Node | Value) else subject
    if not ctx.model.functions or not isinstance(scope, Graph):
        return []
    while scope.parent:
        scope = scope.parent
    return scope.callers
