"""`--format html`: one page for people, which needs no network and no Graphviz."""

from typing import Any, TextIO

from onnxlint import Findings, Model, Reporter, Result

# The page's code is imported on use, so that a run in another format does not wait for it.


def onnxlint_reporters() -> list[Reporter]:
    return [Reporter("html", write, collect, r"\s*<!DOCTYPE html>(?s:.{,999})<title>onnxlint: ")]


def collect(model: Model, findings: Findings) -> Any:
    from onnxlint.reporters.html.details import details

    return details(model, findings)


def write(result: Result, out: TextIO) -> None:
    from onnxlint.reporters.html.page import page

    # In ASCII, the page is right whatever the encoding of `out`.
    out.writelines(piece.encode("ascii", "xmlcharrefreplace").decode() for piece in page(result))
