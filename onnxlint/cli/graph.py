"""`onnxlint graph`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from onnxlint.api.result import Diagnostic
from onnxlint.cli import options
from onnxlint.cli.output import complain, note, prints_diverted, show
from onnxlint.describe.drawing import dot, mermaid
from onnxlint.describe.drawing.diagram import Diagram, Mark, drawn_nodes
from onnxlint.describe.neighbourhood import neighbourhood
from onnxlint.describe.places import find_nodes
from onnxlint.host.linter import Linter
from onnxlint.host.run import assemble

_DEFAULT_DEPTH = 2


@click.command("graph")
@options.model_argument
@options.format_option(
    "dot", "mermaid", "svg", help="Output format; svg needs Graphviz.  [default: dot]"
)
@click.option(
    "--around",
    multiple=True,
    metavar="NODE",
    help="Draw only what is near this node: its name, its location, or a value; repeatable.",
)
@click.option(
    "--depth",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"How many steps before and after --around to draw.  [default: {_DEFAULT_DEPTH}]",
)
@options.selection_options
@options.dim_option
@options.config_options
def command(
    path: Path, format_name: str, around: Sequence[str], depth: int | None, **flags: Any
) -> int:
    """Draw a model's graph, with its types and findings."""
    if depth is not None and not around:
        raise click.UsageError("--depth needs --around NODE")
    with prints_diverted():
        linter = Linter(options.settings_from(**flags))
        model = linter.plan(path).loader.load(path)
        centre = drawn_nodes(model, (node for name in around for node in find_nodes(model, name)))
        result = assemble(linter, [linter.lint_model(model, path)])
        only = neighbourhood(centre, _DEFAULT_DEPTH if depth is None else depth) if around else None
        picture = Diagram(model, _marks(result.diagnostics), only, set(centre))
    show(_written(picture, format_name))
    complain(*result.failures)
    return result.exit_code("never")


def _marks(diagnostics: Sequence[Diagnostic]) -> dict[str, list[Mark]]:
    marks: dict[str, list[Mark]] = {}
    for diagnostic in diagnostics:
        for location in (diagnostic.location, *diagnostic.related):
            marks.setdefault(location, []).append(Mark(diagnostic.severity, diagnostic.rule))
    return marks


def _written(picture: Diagram, format_name: str) -> str:
    if format_name == "dot":
        return dot.to_dot(picture)
    if format_name == "svg":
        return dot.to_svg(picture)
    text = mermaid.to_mermaid(picture)
    if len(picture.arrows) > mermaid.MOST_ARROWS or len(text) > mermaid.MOST_CHARACTERS:
        note("This is more than Mermaid draws by default; --around NODE draws a part.")
    return text
