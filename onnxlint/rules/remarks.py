"""Reporting what inference noticed."""

from onnxlint import Context, Graph, Node, Value


def report_remarks(ctx: Context, rule: str) -> None:
    """In a function, each call that leads to a remark is a place of its own in one finding."""
    for remark in ctx.model.remarks(rule):
        subject, message, hint = remark.subject, remark.message, remark.hint
        group, key = remark.group, remark.key
        scope = subject.graph if isinstance(subject, Node | Value) else subject
        while isinstance(scope, Graph) and scope.parent:
            scope = scope.parent
        calls = scope.callers if isinstance(scope, Graph) else ()
        if not calls:
            ctx.report(subject, message, hint=hint, group=group, key=key)
        for call in calls:
            ctx.report(
                subject,
                f"{message}, when called at {call.location}",
                hint=hint,
                group=group or f"{subject.location} {key}",
                key=f"{key or ''} {call.stable_location}".strip(),
            )
