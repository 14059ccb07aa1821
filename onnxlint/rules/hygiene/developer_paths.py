"""Paths of a developer's machine that were left in the file."""

from onnxlint.analysis import developer_paths as search
from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.model import Model
from onnxlint.phrases import quoted


@rule("developer-paths", on=Model, family="hygiene", severity="info")
def developer_paths(model: Model, ctx: Context) -> None:
    """A doc string or a metadata value holds a path from a developer's machine.

    PyTorch records a stack trace on each node, with user names, folders and lines of code. onnxlint
    uses it to point at your source, so keep it while you develop, and strip it before you publish.
    """
    for subject, path in search.developer_paths(model):
        hint = "strip such paths before you publish the model"
        ctx.report(subject, f"the file gives away the path {quoted(path)}", hint=hint, group="all")
