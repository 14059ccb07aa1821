"""Reporting what inference noticed."""

from onnxlint import Context, Graph, Node, Value


def report_remarks(ctx: Context, rule: str, *, as_variants: bool = False) -> None:
    """In a function, each call that leads to a remark is a place of its own in one finding.

    With `as_variants`, a remark's key is the finding's variant, and its hint decides the group.
    """
    for remark in ctx.model.remarks(rule):
        subject, message, hint = remark.subject, remark.message, remark.hint
        group, key, variant = remark.group, remark.key, ""
        if as_variants:
            group, key, variant = f"{group} {hint}", None, key or ""
        scope = subject.graph if isinstance(subject, Node | Value) else subject
        while isinstance(scope, Graph) and scope.parent:
            scope = scope.parent
        calls = scope.callers if isinstance(scope, Graph) else ()
        if not calls:
            ctx.report(subject, message, hint=hint, group=group, key=key, variant=variant)
        for call in calls:
            ctx.report(
                subject,
                f"{message}, when called at {call.location}",
                hint=hint,
                group=group or f"{subject.location} {key}",
                key=f"{key or ''} {call.stable_location}".strip(),
                variant=variant,
            )
