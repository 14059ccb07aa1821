import pytest
from onnx import helper

from onnxlint.testing import check
from tests.models import findings, healthy, with_metadata

SELECTED = "--extend-select=developer-paths"


def test_a_plain_export_from_pytorch_is_quiet():
    proto = healthy()
    trace = {"pkg.torch.onnx.stack_trace": 'File "/home/ada/net.py", line 3, in forward'}
    helper.set_metadata_props(proto.graph.node[0], trace)
    assert findings(proto) == []
    assert len(findings(proto, select=["developer-paths"])) == 1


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


@pytest.mark.parametrize(
    ("written", "stripped"),
    [
        ("from /home/ada/runs/best.pt, epoch 3", "from <stripped>/best.pt, epoch 3"),
        ("data=/home/ada/x.csv;split=train/val", "data=<stripped>/x.csv;split=train/val"),
        (r'"/home/ada/x.csv\nmean: 1/255"', r'"<stripped>/x.csv\nmean: 1/255"'),
        ("/home/ada/a.pt|/home/ada/b.pt", "<stripped>/a.pt|<stripped>/b.pt"),
        (r'File "C:\Users\Ada King\net.py", line 3', 'File "<stripped>/net.py", line 3'),
        (r'"{\"data\": \"/home/ada/x.yaml\"}"', r'"{\"data\": \"<stripped>/x.yaml\"}"'),
    ],
)
def test_paths_lose_their_folders_and_stack_traces_go(fix, written, stripped):
    def with_text(content, **of_node):
        proto = healthy()
        proto.doc_string = proto.graph.node[0].doc_string = content
        helper.set_model_props(proto, {"origin": content, "licence": "MIT"})
        helper.set_metadata_props(proto.graph.node[0], {"namespace": "act", **of_node})
        return proto

    before = with_text(written, **{"pkg.torch.onnx.stack_trace": written})
    assert fix(before, SELECTED, "--unsafe").proto == with_text(stripped)


def test_a_safe_fix_strips_only_what_callers_cannot_read(fix):
    labels = '["/home/kitchen/table.n.01", "/home/office/table.n.01"]'
    before = with_metadata(healthy(), labels=labels)
    before.doc_string = before.graph.doc_string = before.graph.node[0].doc_string = labels
    _, out, proto = fix(before, SELECTED)
    before.graph.node[0].doc_string = '["<stripped>/table.n.01", "<stripped>/table.n.01"]'
    assert proto == before and out.count("--unsafe strips it") == 3


def test_metadata_that_only_looks_like_a_path_needs_unsafe(fix):
    before = with_metadata(healthy(), routes='["/home/index", "/cart"]')
    _, out, proto = fix(before, SELECTED)
    assert proto == before and "--unsafe strips it" in out
    assert (
        fix(before, SELECTED, "--unsafe").proto.metadata_props[0].value == '["<stripped>", "/cart"]'
    )
