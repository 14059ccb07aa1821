"""Reporting what inference noticed."""

from onnxlint.api.context import Context
from onnxlint.inference.driver import inferred
from onnxlint.inference.remarks import Kind


def report_remarks(ctx: Context, kind: Kind) -> None:
    for remark in inferred(ctx.model).remarks.get(kind, ()):
        ctx.report(
            remark.subject, remark.message, hint=remark.hint, group=remark.group, key=remark.key
        )
