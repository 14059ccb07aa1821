"""Names that code generators cannot use as they are."""

import re

from onnxlint import Context, Graph, Node, Value, rule
from onnxlint.phrases import quoted


@rule("non-identifier-name", on=Graph, family="hygiene", severity="info", default=False)
def non_identifier_name(graph: Graph, ctx: Context) -> None:
    """The name of a value or a node is not a C identifier.

    ONNX asks for identifiers, but nearly every exporter writes `/`, `.` and `:`, and runtimes do
    not mind. Tools that generate code from a model do.
    """
    parts: tuple[Value | Node, ...] = (*graph.values.values(), *graph.nodes)
    for part in parts:
        if part.name and not (part.name.isascii() and part.name.isidentifier()):
            hint = "use only letters, digits and _, with no digit first"
            ctx.report(part, f"{quoted(part.name)} is not a C identifier", hint=hint, group="all")


@rule("colliding-names", on=Graph, family="hygiene", severity="info", default=False)
def colliding_names(graph: Graph, ctx: Context) -> None:
    """Two values get one name when a code generator makes identifiers of them.

    That is, once `::`, `.` and `/` become `_`, and a leading digit gets a `_` before it.
    """
    first: dict[str, Value] = {}
    for value in graph.values.values():
        identifier = re.sub(r"::|[./]|^(?=[0-9])", "_", value.name)
        if (earlier := first.setdefault(identifier, value)) is not value:
            both = f"{quoted(value.name)} and {quoted(earlier.name)}"
            message = f"{both} both become {quoted(identifier)}"
            ctx.report(value, message, hint="rename one of them", group="all")
