"""The traces have the forms that both exporters of PyTorch 2.13 write."""

import onnx
import pytest

import onnxlint
from onnxlint.index.source import Source
from tests.models import healthy

TORCH = "/env/lib/python3.11/site-packages/torch"
CONV_FRAME = f'File "{TORCH}/nn/modules/conv.py", line 565, in forward\n    return conv(input)'


def source(doc_string="", **recorded):
    proto = healthy()
    node = proto.graph.node[0]
    node.doc_string = doc_string
    for key, value in recorded.items():
        node.metadata_props.add(key=f"pkg.torch.onnx.{key}", value=value)
    return onnxlint.load(proto).graph.nodes[0].source


def test_the_innermost_frame_outside_packages():
    trace = (
        'File "/src/models/net.py", line 16, in forward\n    y = self.neck(x)\n'
        f'  File "/src/models/neck.py", line 7, in forward\n    y = self.conv(x)\n  {CONV_FRAME}'
    )
    found = source(stack_trace=trace, name_scopes="['', 'neck', 'neck.conv', 'conv2d']")
    assert found == Source("/src/models/neck.py", 7)
    assert str(found) == "/src/models/neck.py:7"


@pytest.mark.parametrize(
    "file",
    [
        "<eval_with_key>.70",
        "torch/fx/passes/runtime_assert.py",
        "/usr/lib/python3.11/contextlib.py",
        "/usr/local/lib/python3/dist-packages/timm/layers/mlp.py",
        r"C:\env\Lib\site-packages\torch\nn\modules\conv.py",
    ],
)
def test_frames_that_are_not_the_users(file):
    trace = f'File "C:\\src\\net.py", line 3, in forward\n  File "{file}", line 9, in forward'
    assert source(stack_trace=trace) == Source("C:\\src\\net.py", 3)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_traced_doc_string_has_its_innermost_frame_first(newline):
    frames = [
        f"{TORCH}/nn/modules/conv.py(560): _conv_forward",
        "/src/my models (old)/neck.py(7): forward",
        f"{TORCH}/nn/modules/module.py(1768): _slow_forward",
        "/src/export.py(8): <module>",
    ]
    assert source(newline.join(frames) + newline) == Source("/src/my models (old)/neck.py", 7)


def test_a_scripted_doc_string():
    doc_string = '  File "/src/net.py", line 11\ndef f(x):\n    return x.relu()\n    ~~ <--- HERE\n'
    assert source(doc_string) == Source("/src/net.py", 11)


def test_the_module_path_when_all_frames_are_in_packages():
    found = source(stack_trace=CONV_FRAME, name_scopes="['', 'stem', 'stem.0', 'conv2d']")
    assert found == Source(module="stem.0")
    assert str(found) == "module stem.0"


@pytest.mark.parametrize(
    "scopes",
    [
        "['', 'relu']",
        "['relu']",
        "['_empty_nn_module_stack_from_metadata_hook', 'sym_size_int_3']",
        "'relu'",
        "[1, 2]",
        "['a', ",
        "[" * 5_000,
        "print('a')",
        "\0",
    ],
    ids=lambda scopes: ascii(scopes[:20]),
)
def test_scopes_that_name_no_module(scopes):
    assert source(name_scopes=scopes) is None


def test_a_doc_string_that_is_no_trace():
    assert source("Rectifies (see figure 2).") is None
    assert source("\n" * 1_000_000) is None


def test_a_path_that_is_not_utf8():
    proto = healthy()
    proto.graph.node[0].doc_string = "/src/caf?.py(7): forward"
    proto = onnx.ModelProto.FromString(proto.SerializeToString().replace(b"caf?", b"caf\xe9"))
    assert onnxlint.load(proto).graph.nodes[0].source == Source("/src/caf\\xe9.py", 7)
