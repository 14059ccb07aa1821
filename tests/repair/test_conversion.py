import numpy as np
import onnx
import onnxruntime
import pytest

from onnxlint.repair.conversion import nodes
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
FOR_NN = 'coordinate_transformation_mode = "tf_half_pixel_for_nn"'
UNEVEN_BRANCHES = """y = If(c) <then_branch = t () => (float[?,?,?,?] p) { p = Neg(x) },
    else_branch = e () => (float[?,?,?,?] q) { q = Transpose(x) }>"""
SCAN = """y = Scan(x) <num_scan_inputs = 1, scan_input_axes = [-1],
    body = b (float[?,?,?] p) => (float[?,?,?] q) { q = Neg(p) }>"""
GRID = "float[2,1,1,2] g = {0.1, 0.2, 0.3, 0.4}"


@pytest.mark.parametrize(
    ("body", "constants", "old", "new"),
    [
        ("y = Softmax<axis = 1>(x)", "", 11, 18),
        ("y = LogSoftmax(x)", "", 11, 13),
        ("y = Softmax<axis = -2>(x)", "", 13, 10),
        ("y = Softmax(x)", "", 21, 7),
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


CHANNELS = np.array([1, 2, 3, 4], "float32").reshape(4, 1, 1)


@pytest.mark.parametrize(
    ("body", "old", "expected"),
    [
        ("y = PRelu(x, c)", 6, np.where(X < 0, X * CHANNELS, X)),
        ("y = Sub<broadcast = 1, axis = 1>(x, c)", 6, X - CHANNELS),
        ("y = Mul<broadcast = 1, axis = 1, consumed_inputs = [0]>(x, c)", 1, X * CHANNELS),
        ("y = Add<broadcast = 1>(x, last)", 6, X + np.arange(5)),
        ("y = Dropout<is_test = 1, ratio = 0.5>(x)", 6, X),
        ("y = BatchNormalization<is_test = 1, epsilon = 0.0>(x, c, c, c, c)", 6, None),
        ("y = Reshape<shape = [0, 2, -1, 5]>(x)", 1, X.reshape(2, 2, 6, 5)),
        ("y = Concat(x, x)", 1, np.concatenate([X, X], 1)),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_what_no_runtime_runs_any_more_keeps_its_meaning(cli, project, body, old, expected):
    if expected is None:
        expected = (X - CHANNELS) * np.sqrt(CHANNELS) + CHANNELS
    proto = built(body, old, "float[4] c = {1, 2, 3, 4}, float[5] last = {0, 1, 2, 3, 4}")
    assert cli("fix", saved(proto, project / "m.onnx"), "--in-place", "--opset", 13).code == 0
    np.testing.assert_allclose(result("m.onnx"), expected, 1e-5, 1e-6)


HALVES = "a, y = Split<num_outputs = 2>({})"
IN_LOOP = """n = Constant<value_int = 2>()
    y = Loop(n, "", x) <body = b (int64 i, bool c, float[?] p) => (bool d, float[?] q) {
        d = Identity(c) q, r = Split<num_outputs = 2>(p) }>"""
SAME_SHAPE = "s = Shape(x) y = Reshape<allowzero = 1>(x, s)"
WITH_AXES = "(float[2,3] x, int64[1] a) => (float[?,?] y)"


@pytest.mark.parametrize(
    ("signature", "body", "config"),
    [
        ("(float[L] x) => (float[?] y)", HALVES.format("x"), "dims = { L = 5 }"),
        ("(float[?] x) => (float[?] y)", HALVES.format("x"), 'dims = { "x[0]" = 4 }'),
        ("(float[L] x) => (float[?] y) <float[5] t>", "t = Neg(x) " + HALVES.format("t"), ""),
        (
            "(float[L] x, int64[1] s) => (float[?] y) <float[5] t>",
            "t = Expand(x, s) " + HALVES.format("t"),
            "",
        ),
        ("(float[5] x) => (float[?] y)", IN_LOOP, ""),
        ("(float[L] x) => (float[?] y)", SAME_SHAPE, "dims = { L = 5 }"),
        (WITH_AXES, "y = ReduceMax(x, a)", "values = { a = 1 }"),
        (f"{WITH_AXES} <int64[1] a = {{1}}>", "y = ReduceMax(x, a)", ""),
    ],
)
def test_what_holds_for_only_some_inputs_is_not_written_in(cli, project, signature, body, config):
    (project / ".onnxlint.toml").write_text(config)
    path = saved(model(f"{signature} {{ {body} }}"), project / "m.onnx")
    code, _, err = cli("fix", path, "--in-place", "--opset", 13)
    assert code == 2 and "cannot convert to opset 13" in err


def test_a_local_function_does_not_give_way_to_an_operator_of_its_name(cli, project):
    own = function("Gelu(i) => (o) { o = Relu(i) }", 19, domain="")
    path = saved(built("y = Gelu(x)", 19, "", own), project / "m.onnx")
    code, _, err = cli("fix", path, "--in-place", "--opset", 20)
    assert code == 2 and "Gelu is a local function here" in err


def test_a_change_that_nobody_has_reviewed_is_refused(convert, monkeypatch):
    monkeypatch.setattr(nodes, "_NEWEST_REVIEWED", 13)
    assert convert(built("y = Add(x, x)", 13), "--opset", 14).code == 2
    assert convert(built("y = Relu(x)", 13), "--opset", 14).code == 0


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
        ("[pick] y = Gather(x, i)", "int64[1] i = {-1}", 11, 10, "takes negative indices"),
        ("i = ArgMax<keepdims = 0>(s) y = Gather(x, i)", "float[2] s = {1, 2}", 11, 10, "Gather"),
        ("y = Slice(x, i, i, i)", "int64[1] i = {-1}", 11, 10, "takes negative axes"),
        (f"y = Resize<{FOR_NN}>(x, s, s)", SCALES, 11, 13, "lacks the coordinate mode"),
        ("y = Max(x, s)", "float[1] s = {1}", 8, 7, "broadcasts its inputs"),
        (UNEVEN_BRANCHES, "bool c = {1}", 11, 10, "another shape in each branch"),
        (SCAN, "", 11, 10, "negative axes need opset 11"),
        ("c = Constant<value_float = 1.0>() y = Add(x, c)", "", 12, 11, "value_float"),
        ("d, m = Dropout(x) y = Cast<to = 1>(m)", "", 12, 11, "a mask of ones"),
        ("y = Dropout(x)", "", 6, 7, "may be in training"),
        ("y = Add(x, x)", "", 7, 6, "differs before opset 7"),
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


@pytest.mark.parametrize("op_type", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize(
    ("sizes", "axis"), [("A,B,C", 1), ("A,B,C", 0), ("A,3,4", 0), ("A,3,4", 1)]
)
def test_a_flattened_softmax_still_takes_empty_tensors(cli, project, op_type, sizes, axis):
    text = f"(float[{sizes}] x) => (float[{sizes}] y) {{ y = {op_type}<axis = {axis}>(x) }}"
    saved(model(text, 12, 8), project / "m.onnx")
    assert cli("fix", "m.onnx", "-o", "out.onnx", "--opset", "13").code == 0
    old, new = map(onnxruntime.InferenceSession, ("m.onnx", "out.onnx"))
    free = [(2, 3, 0), (2, 0, 4), (0, 3, 0), (0, 0, 0)] if "B" in sizes else []
    for shape in [(2, 3, 4), (0, 3, 4), *free]:
        feed = {"x": np.resize(X, shape)}
        [expected], [found] = old.run(None, feed), new.run(None, feed)
        assert found.shape == shape
        np.testing.assert_allclose(found, expected, 1e-5, 1e-6)


def test_the_hint_for_an_edited_opset_number_works(cli, project):
    def hints(body, opset):
        return cli(saved(built(body, opset), project / "m.onnx"), "--format", "json").out

    reduce = "y = ReduceMean<axes = [1]>(x)"
    assert "written for opset 17: set the import back" in hints(reduce, 19)
    assert "`onnxlint fix --opset 19`" in hints(reduce, 19)
    saved(built(reduce, 17), project / "m.onnx")
    assert cli("fix", "m.onnx", "-o", "out.onnx", "--opset", "19").code == 0
    # Mish came with opset 18, so no one number is right for both nodes.
    assert "onnxlint fix" not in hints(f"{reduce} z = Mish(x)", 19)
    assert "export it again" in hints("y = Clip(x, x)", 9)
