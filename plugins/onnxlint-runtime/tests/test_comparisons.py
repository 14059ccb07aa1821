import os
import re

import numpy as np
import onnx
import pytest
from onnxlint_runtime.trial import try_model
from onnxruntime import quantization

import onnxlint
from onnxlint.cli.main import run

LAYERS = """(float[N,32] x) => (float[N,32] y) {
    [first] a = MatMul(x, u)  [act] b = Relu(a)
    [second] c = MatMul(b, v)  [soft] d = Tanh(c)
    [third] y = MatMul(d, w) }"""
WEIGHTS = dict(
    zip("uvw", np.random.default_rng(0).normal(0, 0.2, (3, 32, 32)).astype("f"), strict=True)
)


def test_the_node_where_two_models_part(save, found):
    reference = save(LAYERS, "reference.onnx", **WEIGHTS)
    assert found("diverges", save(LAYERS, **WEIGHTS), reference=reference) == []
    for graph in (LAYERS, re.sub(r"\b([a-dxy])\b", r"\1_renamed", LAYERS)):
        path = save(graph, **WEIGHTS | {"v": WEIGHTS["v"] * 1.25})
        [finding] = found("diverges", path, reference=reference)
        assert finding.location == "graph/node[second]"
        assert "the error is about 0.25 after 0 before it" in finding.message
    assert found("diverges", path, reference=reference, tolerance=0.5) == []


def test_a_difference_that_reaches_no_output_is_not_blamed(save, found):
    graph = """(float[1,4] x) => (float[1,4] y) <float s = {{{}}}, float k = {{{}}}> {{
        [shift] a = Add(x, s)  b = Softmax(a)  [scale] y = Mul(b, k) }}"""
    reference = save(graph.format(1, 1), "reference.onnx")
    [finding] = found("diverges", save(graph.format(5, 2)), reference=reference)
    assert finding.location == "graph/node[scale]"


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self._inputs = iter(np.random.default_rng(1).random((20, 4, 32), "f"))

    def get_next(self):
        return next(({"x": each} for each in self._inputs), None)


@pytest.mark.parametrize("form", [*quantization.QuantFormat, "dynamic"])
def test_the_spoiled_layer_of_a_quantized_model(save, found, tmp_path, form):
    reference, path = save(LAYERS, "reference.onnx", **WEIGHTS), tmp_path / "int8.onnx"
    if form == "dynamic":
        quantization.quantize_dynamic(reference, path, reduce_range=True)
    else:
        quantization.quantize_static(
            reference, path, Calibration(), quant_format=form, reduce_range=True
        )
    assert found("diverges", path, reference=reference, tolerance=0.1) == []
    model = onnx.load(path)
    [scale] = [each for each in model.graph.initializer if each.name == "v_scale"]
    scale.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(scale) / 3, "v_scale"))
    onnx.save(model, path)
    [finding] = found("diverges", path, reference=reference, tolerance=0.001)
    assert finding.location.startswith("graph/node[second")


@pytest.mark.parametrize(
    ("reference", "said"),
    [
        (None, "cannot read"),
        ("(float[2] a, float[2] b) => (float[2] y) { y = Add(a, b) }", 'takes "a", "b"'),
        ("(float[2] x) => (float[2] y) { y = acme.Secret(x) }", "does not load"),
    ],
)
def test_a_reference_that_will_not_do(save, tmp_path, reference, said):
    path = save(reference, "r.onnx") if reference else tmp_path / "r.onnx"
    model = save("(float[2] x) => (float[2] y) { y = Relu(x) }")
    result = onnxlint.lint(model, options={"runtime/diverges": {"reference": path}}, isolated=True)
    assert said in result.failures[0].message


def test_a_model_that_cannot_be_compared_does_not_pass(save, found):
    reference = save("(float[2] x) => (float[2] y) { y = Relu(x) }", "reference.onnx")
    path = save("(float[2] x) => (float[2] y) { y = acme.Secret(x) }")
    [finding] = found("diverges", path, reference=reference)
    assert "could not be compared" in finding.message and "cannot load" in finding.message


NORM = """(float[N,4] x) => (float[N,4] y) <float k = {1000}> {
    [scale] a = Mul(x, k)  [square] b = Mul(a, a)  [mean] c = ReduceMean(b)
    [root] d = Sqrt(c)  [norm] y = Div(a, d) }"""


def test_the_nodes_that_overflow_float16(save, found, tmp_path):
    [finding] = found("float16-overflow", save(NORM))
    assert finding.location == "graph/node[square]"
    assert finding.hint.endswith('(node_block_list=["square", "mean", "root"])')
    np.savez(tmp_path / "small.npz", x=np.full((1, 4), 0.1, "f"))
    assert found("float16-overflow", save(NORM), samples=tmp_path / "small.npz") == []
    assert found("float16-overflow", save(NORM), samples=tmp_path / "small.npz", limit=5000)


def test_infinity_is_no_overflow_and_an_unnamed_node_goes_by_operator(save, found):
    graph = "(float[2] x) => (float[2] y) { a = Add(x, w)  y = Tanh(a) }"
    assert found("float16-overflow", save(graph, w=np.array([0, -np.inf], "f"))) == []
    [finding] = found("float16-overflow", save(graph, w=np.array([1e5, -np.inf], "f")))
    assert finding.hint.endswith('op_block_list=DEFAULT_OP_BLOCK_LIST + ["Add", "Tanh"])')


def test_a_cast_is_left_off_the_list(save, found):
    graph = """(float[2] x) => (float[2] y) <float k = {1e9}> {
        [grow] a = Mul(x, k)  [same] b = Cast<to = 1>(a)  [shrink] y = Div(b, k) }"""
    [finding] = found("float16-overflow", save(graph))
    assert finding.hint.endswith('(node_block_list=["grow", "shrink"])')


SCALED = """(float[2,2] x) => (float[2,2] y) <float k = {1e30}> {
    a = Mul(x, k)  b = MatMul(a, w)  y = Div(b, k) }"""


def test_an_optimization_that_changes_the_result(save, found):
    """The two scales cancel once they are fused into the MatMul, which then does not overflow."""
    [finding] = found("optimizer-changes-result", save(SCALED, w=np.full((2, 2), 1e30, "f")))
    assert "at the level ORT_ENABLE_EXTENDED" in finding.message
    assert "ORT_ENABLE_BASIC" in finding.hint
    assert found("optimizer-changes-result", save(SCALED, w=np.ones((2, 2), "f"))) == []


def test_an_optimization_that_breaks_the_model(save, found, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        """if True:
        import onnxruntime as ort
        real = ort.InferenceSession
        def session(model, options, **keywords):
            if options.graph_optimization_level == ort.GraphOptimizationLevel.ORT_ENABLE_ALL:
                raise RuntimeError("no kernel for the fused node")
            return real(model, options, **keywords)
        ort.InferenceSession = session"""
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    [finding] = found("optimizer-changes-result", save(NORM))
    assert "level ORT_ENABLE_ALL" in finding.message and "no kernel for" in finding.message


def test_random_outputs_are_not_laid_to_the_optimizer(save, found):
    path = save("(float[64] x) => (float[64] y) { y = RandomNormalLike(x) }")
    assert found("optimizer-changes-result", path) == []


def test_a_baseline_accepts_an_error_until_it_has_doubled(save, tmp_path):
    reference = save(LAYERS, "reference.onnx", **WEIGHTS)
    flags = ["--select", "runtime/diverges", "--fail-on", "warning", "--isolated"]
    flags += ["--config", f"rules.runtime.reference = '{reference}'"]
    flags += ["--baseline", str(tmp_path / "baseline.json")]

    def check(factor, *more):
        return run([str(save(LAYERS, **WEIGHTS | {"w": WEIGHTS["w"] * factor})), *flags, *more])

    assert [check(1.1, "--update-baseline"), check(1.11), check(1.5)] == [0, 0, 1]


def test_bfloat16_outputs_are_read(save, found):
    graph = "(float[N,2] x) => (bfloat16[N,2] y, float[N,2] z) {{ z = {}(x) y = Cast<to = 16>(z) }}"
    path = save(graph.format("Neg"))
    assert onnxlint.lint(path, select=["runtime"], isolated=True).diagnostics == ()
    wide = save("(float[N,2] x) => (float[N,2] y) { y = Neg(x) }", "wide.onnx")
    assert found("diverges", path, reference=wide) == []
    [finding] = found("diverges", save(graph.format("Abs")), reference=wide)
    assert '"y" has an error of 2' in finding.message


def test_levels_that_take_too_long_are_inconclusive(save, found, monkeypatch):
    def late(task, *arguments, **named):
        return try_model(task, *arguments, **named)._replace(events=[], exit_code=None)

    monkeypatch.setattr("onnxlint_runtime.bench.try_model", late)
    path = save("(float[2] x) => (float[2] y) { y = Neg(x) }")
    rules = ["runtime/inconclusive", "runtime/optimizer-changes-result"]
    [finding] = onnxlint.lint(path, select=rules, isolated=True).diagnostics
    assert finding.rule == "runtime/inconclusive" and "had not finished" in finding.message
    [alone] = found("optimizer-changes-result", path)
    assert alone.severity == "info" and "could not be compared" in alone.message


def test_a_wider_type_is_advised_for_a_node_that_is_narrow(save, found):
    graph = """(float[2] x) => (float[2] y) <float large = {{1000}}> {{
        a = Add(x, large)
        {}
        [wide] y = Sub(b, large) }}"""
    original = save(graph.format("b = Abs(a)"), "original.onnx")
    half = save(graph.format("h = Cast<to = 10>(a) [half] k = Abs(h) b = Cast<to = 1>(k)"))
    [finding] = found("diverges", half, reference=original)
    assert finding.location == "graph/node[wide]"
    assert finding.hint.startswith("keep the layer of the Abs at graph/node[half] in a wider type")


def test_values_inside_a_branch_are_not_passed_off_as_measured(save, found):
    graph = """(float[2] x, bool c) => (float[2] y) <float k = {1e9}> { [choose] y = If(c) <
        then_branch = a () => (float[2] t) { big = Mul(x, k)  t = Div(big, k) },
        else_branch = b () => (float[2] e) { e = Neg(x) }> }"""
    [finding] = found("float16-overflow", save(graph.replace("1e9", "2")))
    assert finding.location == "graph/node[choose]"
    assert finding.message == "the values inside If could not be measured"


def test_an_if_is_not_called_a_layer(save, found):
    graph = """(bool c, float[2] x) => (float[2] y) <float large = {{1000}}> {{
        [merged] y = If(c) <
            then_branch = t () => (float[2] r) {{ a = Add(x, large) {} r = Sub(b, large) }},
            else_branch = e () => (float[2] s) {{ s = Neg(x) }}> }}"""
    original = save(graph.format("b = Abs(a)"), "original.onnx")
    layer = "h = Cast<to = 10>(a) k = Mul(h, w) b = Cast<to = 1>(k)"
    half = save(graph.format(layer), w=np.ones(2, "float16"))
    [finding] = found("diverges", half, reference=original)
    assert finding.hint.startswith("convert fewer of the layers in this If")
