import json
from unittest.mock import ANY

from tests.models import broken, saved


def test_the_document(cli, project):
    proto = broken()
    trace = 'File "models/net.py", line 41, in forward'
    proto.graph.node[0].metadata_props.add(key="pkg.torch.onnx.stack_trace", value=trace)
    saved(proto, project / "model.onnx")
    assert json.loads(cli("model.onnx", "--format", "json").out) == {
        "version": 1,
        "files": ["model.onnx"],
        "diagnostics": [
            {
                "file": "model.onnx",
                "rule": "type-mismatch",
                "severity": "error",
                "message": 'Add needs one element type for "x" float[N,4] and "n" int64[N,4]',
                "hint": ANY,
                "location": "graph/node[sum]",
                "related": [],
                "source": {"file": "models/net.py", "line": 41},
                # Code-scanning services remember alerts by it, so it must never change.
                "fingerprint": "af896182f13af2f7e364833aea3d2d86",
            }
        ],
        "failures": [],
    }
