import subprocess
import sys

from onnxlint_example.rules import large_kernel, unnamed_node

from onnxlint.testing import check


def conv(size, attributes=""):
    return f"""
        <ir_version: 10, opset_import: ["": 18]>
        net (float[1,3,32,32] x, float[8,3,{size},{size}] w) => (float[1,8,H,W] y) {{
            [stem] y = Conv{attributes}(x, w)
        }}"""


def test_a_large_kernel():
    [finding] = check(large_kernel, conv(9, "<kernel_shape = [9, 9]>"))
    assert finding.location == "graph/node[stem]"
    assert finding.message == "Conv has a kernel of size 9, and the limit is 7"


def test_the_filter_gives_the_size_where_the_attribute_is_missing():
    assert len(check(large_kernel, conv(9))) == 1
    assert check(large_kernel, conv(7)) == []


def test_an_unknown_size_is_not_wrong():
    assert check(large_kernel, conv("K")) == []


def test_the_option_of_the_installed_rule():
    assert len(check("example/large-kernel", conv(5), options={"max-size": 3})) == 1


def test_an_unnamed_node_is_found_and_fixed(tmp_path):
    path, fixed = tmp_path / "model.onnxtxt", tmp_path / "fixed.onnx"
    path.write_text(conv(3).replace("[stem]", ""))
    assert len(check(unnamed_node, path)) == 1
    subprocess.run([sys.executable, "-m", "onnxlint", "fix", path, "-o", fixed], check=True)
    assert check(unnamed_node, fixed) == []
