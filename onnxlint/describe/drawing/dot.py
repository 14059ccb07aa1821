"""A diagram in Graphviz's DOT language, and as SVG through Graphviz."""

import html
from collections.abc import Iterator

from onnxlint.describe.drawing.diagram import Box, Cluster, Diagram
from onnxlint.describe.drawing.palette import (
    ARROW,
    CLUSTER,
    DASHED,
    FAINT_INK,
    INK,
    STYLES,
    style_of,
)
from onnxlint.errors import Error

# The time that Graphviz takes grows much faster than the graph.
SVG_ARROWS = 2_000
_CAREFUL_ARROWS = 500  # Past this, it is told to settle for a rougher layout.

_FONT = 'fontname="Helvetica,Arial,sans-serif"'
_PREAMBLE = f"""\
digraph model {{
  graph [{_FONT} fontsize=11 fontcolor="{FAINT_INK}" ranksep=0.3 nodesep=0.3 pad=0.2]
  node [{_FONT} fontsize=10 fontcolor="{FAINT_INK}" shape=box margin="0.16,0.07" height=0.3]
  edge [{_FONT} fontsize=10 fontcolor="{FAINT_INK}" color="{ARROW}" arrowsize=0.6]"""


def to_dot(diagram: Diagram) -> str:
    lines = [_PREAMBLE]
    if len(diagram.arrows) > _CAREFUL_ARROWS:
        lines.append("  graph [nslimit=1 nslimit1=1 mclimit=0.3]")
    lines += _contents(diagram.root, "  ")
    for arrow in diagram.arrows:
        settings = [f"label=< {_escaped(arrow.label)} >"] if arrow.label else []
        if arrow.is_dashed:
            settings.append("style=dashed")
        listed = f" [{' '.join(settings)}]" if settings else ""
        lines.append(f"  {arrow.source} -> {arrow.target}{listed}")
    return "\n".join([*lines, "}"])


def to_svg(diagram: Diagram) -> str:
    import graphviz

    if len(diagram.arrows) > SVG_ARROWS:
        raise Error(
            f"the picture has {len(diagram.arrows):,} arrows, and the limit for SVG is "
            f"{SVG_ARROWS:,}; draw a part with --around NODE, or lay out --format dot yourself"
        )
    try:
        svg: bytes = graphviz.pipe("dot", "svg", to_dot(diagram).encode(), quiet=True)
    except graphviz.ExecutableNotFound:
        raise Error(
            "--format svg needs Graphviz, and its `dot` is not on PATH; install it "
            "(`apt install graphviz`, `brew install graphviz`), or use --format mermaid"
        ) from None
    except graphviz.CalledProcessError as error:
        reason = error.stderr.decode(errors="replace").strip()
        raise Error(f"Graphviz failed: {reason}; draw a part with --around NODE") from None
    return svg.decode().encode("ascii", "xmlcharrefreplace").decode().rstrip()


def _contents(cluster: Cluster, indent: str) -> Iterator[str]:
    for box in cluster.boxes:
        yield f"{indent}{box.id} [{_settings(box)}]"
    for inner in cluster.clusters:
        yield f"{indent}subgraph {inner.id} {{"
        yield (
            f'{indent}  graph [label=<{_escaped(inner.title)}> labeljust=l style="rounded,filled" '
            f'fillcolor="{CLUSTER.fill}" color="{CLUSTER.border}"]'
        )
        yield from _contents(inner, f"{indent}  ")
        yield f"{indent}}}"


def _settings(box: Box) -> str:
    ink = FAINT_INK if box.kind == "elsewhere" else INK
    lines = [f'<font color="{ink}" point-size="12"><b>{_escaped(box.title)}</b></font>']
    lines += map(_escaped, box.lines)
    lines += (
        f'<font color="{STYLES[severity].border}">{severity}: {_escaped(rule)}</font>'
        for severity, rule in box.marks
    )
    style = "filled" if box.kind == "weight" else "filled,rounded"
    if box.kind in DASHED:
        style += ",dashed"
    pen = " penwidth=2.5" if box.is_centre else ""
    colours = STYLES[style_of(box)]
    return (
        f'label=<{"<br/>".join(lines)}> style="{style}" '
        f'fillcolor="{colours.fill}" color="{colours.border}"{pen}'
    )


def _escaped(text: str) -> str:
    """In ASCII. Graphviz reads `\\N` and its kin even in HTML-like labels."""
    escaped = html.escape(text, quote=False).replace("\\", "\\\\")
    return escaped.encode("ascii", "xmlcharrefreplace").decode()
