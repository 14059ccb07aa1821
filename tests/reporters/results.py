"""Results for reporters to write."""

import io
from dataclasses import replace

from onnxlint import Diagnostic, Result
from onnxlint.api.result import Failure
from tests.models import broken, saved

HOSTILE = (
    "a\n::error::b\r\x1b[2J\0\u202e\ufffe %0A {0} <img src=x> ]]> &amp; ``c` [d](https://e.test) "
    "@team #1 www.e.test | *f* \\"
)
FAILURE = Failure("models/locked.onnx", "cannot read models/locked.onnx: Permission denied")
_FINDING = Diagnostic(
    "models/a.onnx", "type-mismatch", "error", "Add mixes types", "cast one", "graph/node[sum]"
)


def finding(**changes):
    return replace(_FINDING, **{"fingerprint": "f0"} | changes)


def many(count, **changes):
    return [finding(fingerprint=f"f{n}", location=f"node[{n}]", **changes) for n in range(count)]


def hostile():
    return finding(
        file=f"{HOSTILE.replace(chr(0), '').replace('//', '')}\udcff.onnx",
        message=HOSTILE,
        hint=HOSTILE,
        location=HOSTILE,
        related=(HOSTILE,),
    )


def written(reporter, *diagnostics, failures=(), **fields):
    files = tuple(dict.fromkeys(each.file for each in (*diagnostics, *failures)))
    out = io.StringIO()
    reporter.write(Result(files or ("models/a.onnx",), diagnostics, failures, **fields), out)
    return out.getvalue()


def exported(project):
    """Writes `models/a.onnx`, whose one error comes from line 2 of `src/tagger.py`."""
    proto = broken()
    proto.graph.node[0].doc_string = "project/src/tagger.py(2): forward"
    saved(proto, project / "models/a.onnx")
    (project / "src").mkdir()
    (project / "src/tagger.py").write_text("def forward(x, n):\n    return x + n\n")
