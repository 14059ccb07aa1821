"""Names that code generators cannot use as they are."""

from onnxlint.analysis.identifiers import as_identifier, collisions, is_c_identifier
from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.phrases import quoted


@rule("non-identifier-name", on=Graph, family="hygiene", severity="info", default=False)
def non_identifier_name(graph: Graph, ctx: Context) -> None:
    """The name of a value or a node is not a C identifier.

    ONNX asks for identifiers, but nearly every exporter writes `/`, `.` and `:`, and runtimes do
    not mind. Tools that generate code from a model do.
    """
    parts: tuple[Value | Node, ...] = (*graph.values.values(), *graph.nodes)
    for part in parts:
        if part.name and not is_c_identifier(part.name):
            hint = "use only letters, digits and _, with no digit first"
            ctx.report(part, f"{quoted(part.name)} is not a C identifier", hint=hint, group="all")


@rule("colliding-names", on=Graph, family="hygiene", severity="info", default=False)
def colliding_names(graph: Graph, ctx: Context) -> None:
    """Two values get one name when a code generator makes identifiers of them.

    That is, once `::`, `.` and `/` become `_`, and a leading digit gets a `_` before it.
    """
    for value, earlier in collisions(graph):
        ctx.report(
            value,
            f"{quoted(value.name)} and {quoted(earlier.name)} both become "
            f"{quoted(as_identifier(value.name))}",
            hint="rename one of them",
            group="all",
        )
