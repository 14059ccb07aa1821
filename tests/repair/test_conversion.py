import numpy as np
import onnx
import onnxruntime
import pytest

from tests.models import function, model, saved, with_metadata, with_weights

X = np.random.default_rng(0).normal(size=(2, 4, 3, 5)).astype("float32")


def built(body, opset, constants="", functions=""):
    text = f"(float[N,4,3,5] x) => (float[?,?,?,?] y) <{constants}> {{ {body} }}{functions}"
    return model(text.replace("<>", ""), opset, 8, acme=1 if functions else None)


def result(path):
    return onnxruntime.InferenceSession(path).run(None, {"x": X})[0]


@pytest.fixture
def convert(cli, project):
    """Runs `fix`. If that wrote a model, it must compute what the old one does."""

    def run(proto, *flags):
        ran = cli("fix", saved(proto, project / "m.onnx"), "-o", "out.onnx", *flags)
        if ran.code != 2:
            np.testing.assert_allclose(result("out.onnx"), result("m.onnx"), 1e-5, 1e-6)
        assert (project / "out.onnx").exists() == (ran.code != 2)
        return ran

    return run


SCALES = "float[4] s = {1, 1, 1.7, 2.5}"
SHRINK = "float[4] s = {1, 1, 0.7, 0.5}"
BOXES = "float[1,4] r = {0, 0, 2, 2}, int64[1] i = {0}"
GRID = "float[2,1,1,2] g = {0.1, 0.2, 0.3, 0.4}"


@pytest.mark.parametrize(
    ("body", "constants", "old", "new"),
    [
        ("y = Softmax<axis = 1>(x)", "", 11, 18),
        ("y = LogSoftmax(x)", "", 11, 13),
        ("y = ReduceMean<axes = [1]>(x)", "", 11, 21),
        ("y = ReduceMean(x, a)", "int64[1] a = {-1}", 21, 11),
        ("y = Clip<min = 0.0>(x)", "", 9, 13),
        ('y = Clip(x, "", "")', "", 13, 10),
        ("y = Pad<pads = [0,0,1,0,0,0,0,2], value = 3.0>(x)", "", 9, 19),
        ("y = Upsample(x, s)", SCALES, 9, 13),
        ('y = Resize<mode = "linear">(x, s)', SCALES, 10, 19),
        ("y = Resize(x, s)", SCALES, 10, 11),
        ("y = Resize(x, s)", SHRINK, 10, 11),
        ('y = Resize<antialias = 0>(x, "", s)', SCALES, 19, 11),
        ("y = RoiAlign(x, r, i)", BOXES, 13, 16),
        ('y = GridSample<mode = "cubic">(x, g)', GRID, 20, 16),
        ("y = GridSample(x, g)", GRID, 16, 20),
        ("z, y = Split<axis = 1>(x)", "", 11, 18),
        ("z, y = Split<axis = 1, num_outputs = 2>(x)", "", 18, 11),
        ("z, y = Split<axis = 3, num_outputs = 2>(x)", "", 18, 13),
        ("y = Reshape<allowzero = 1>(x, s)", "int64[4] s = {-1, 2, 2, 15}", 18, 13),
        (
            "s = Shape<start = 1, end = -1>(x) c = Cast<to = 1>(s) m = ReduceSum(c) y = Mul(x, m)",
            "",
            18,
            13,
        ),
    ],
)
def test_the_result_is_the_same(convert, body, constants, old, new):
    code, out, err = convert(built(body, old, constants), "--opset", new)
    assert (code, err) == (0, "") and f"converted from opset {old} to {new}" in out
    assert onnx.load("out.onnx").opset_import[0].version == new
    onnx.checker.check_model("out.onnx", full_check=True)


def test_where_nothing_changes_it_is_a_relabelling(convert):
    proto = with_metadata(built("[act] y = Relu(x)", 18), author="Ada")
    assert "relabelled from opset 18 to 13" in convert(proto, "--opset", 13).out
    proto.opset_import[0].version = 13
    assert onnx.load("out.onnx") == proto


def test_functions_subgraphs_and_notes_are_kept(convert):
    branch = "() => (float[?,?,?,?] {0}) {{ [in_{0}] {0} = ReduceMax<axes = [2]>(a) }}"
    proto = built(
        f"a = acme.Mean(x) y = If(c) <then_branch = t {branch.format('p')}, "
        f"else_branch = e {branch.format('q')}>",
        13,
        "bool c = {1}",
        function("Mean(i) => (o) { [mean] o = ReduceMean<axes = [1]>(i) }", 13),
    )
    proto.functions[0].node[0].doc_string = "kept"
    assert convert(proto, "--opset", 18).code == 0
    [mean] = onnx.load("out.onnx").functions
    assert mean.opset_import[0].version == 18
    assert (mean.node[-1].name, mean.node[-1].doc_string) == ("mean", "kept")


def test_external_weights_stay_where_they_are(cli, project):
    proto = built("a = ReduceMean<axes = [1]>(x) y = MatMul(a, w)", 13)
    with_weights(proto, w=np.ones((5, 500), "float32"))
    onnx.save(proto, "m.onnx", save_as_external_data=True, location="w.bin")
    assert "wrote out.onnx\n" in cli("fix", "m.onnx", "-o", "out.onnx", "--opset", 18).out
    assert (project / "out.onnx").stat().st_size < 1000
    np.testing.assert_array_equal(result("out.onnx"), result("m.onnx"))


@pytest.mark.parametrize(
    ("body", "constants", "old", "new", "said"),
    [
        ("[a] h = HardSwish(x) [b] y = HardSwish(h)", "", 18, 13, "node[a] and graph/node[b]"),
        ("[norm] y = LayerNormalization(x, s)", "float[1] s = {1}", 17, 16, "node[norm]"),
        ("[soft] y = Softmax<axis = 1>(x)", "", 13, 12, "node[soft]"),
        ("s = Shape(x) [r] y = Reshape<allowzero = 1>(x, s)", "", 14, 13, "node[r]"),
        ("[cut] z, y = Split<num_outputs = 2>(x)", "", 18, 17, "node[cut]"),
        ("[big] y = Resize(x, s)", "float[4] s = {1, 1, 0.7, 2}", 10, 11, "node[big]"),
        ("y = Relu(x)", "", 18, 999, "knows opsets 1 to"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(convert, body, constants, old, new, said):
    code, _, err = convert(built(body, old, constants), "--opset", new)
    assert code == 2 and said in err


def test_an_attribute_of_the_function_is_not_frozen(convert):
    mean = function("Mean<at>(i) => (o) { [m] o = ReduceMean<axes: ints = @at>(i) }", 13)
    code, _, err = convert(built("y = acme.Mean<at = [1]>(x)", 13, "", mean), "--opset", 18)
    assert code == 2 and "function[acme::Mean]/node[m]" in err


def test_a_target_chooses_the_nearest_opset_that_it_takes(convert):
    proto = built("y = Relu(x)", 22)
    proto.ir_version = 10
    assert convert(proto, "--target", "onnxruntime@1.17").code == 0
    written = onnx.load("out.onnx")
    assert (written.opset_import[0].version, written.ir_version) == (20, 9)


def test_a_target_leaves_an_opset_that_is_no_obstacle(convert):
    assert "No changes" in convert(built("y = Relu(x)", 17), "--target", "onnxruntime@1.17").out


def test_a_target_names_the_nodes_in_its_way(convert):
    proto = built("[norm] y = RMSNormalization(x, s)", 23, "float[1] s = {1}")
    code, out, _ = convert(proto, "--target", "onnxruntime@1.17")
    assert code == 1 and "cannot convert to opset 20: RMSNormalization does not exist" in out
