import pytest

from onnxlint.testing import check
from tests.models import healthy, with_metadata


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ('File "/home/user/net.py", line 3', "/home/user/net.py"),
        ("/opt/work/net.py(12): forward", "/opt/work/net.py"),
        (r"trained on C:\Users\user\data.yaml", r"C:\Users\user\data.yaml"),
        ("see https://example.com/home/page and /encoder/layer.0/MatMul", None),
        ("models/net.py", None),
    ],
)
def test_paths_in_free_text(text, path):
    on_node = healthy()
    on_node.graph.node[0].doc_string = text
    for proto in (on_node, with_metadata(healthy(), notes=text)):
        found = check("developer-paths", proto)
        assert [f'"{path}"' in each.message for each in found] == ([True] if path else [])
