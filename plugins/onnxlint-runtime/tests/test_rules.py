import os

import numpy as np
import onnx
import pytest

import onnxlint


def parsed(graph):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18, "acme": 1]> g {graph}')


@pytest.fixture
def lint(tmp_path):
    def run(graph, **keywords):
        onnx.save(parsed(graph), path := tmp_path / "model.onnx")
        return onnxlint.lint(path, select=["runtime"], isolated=True, **keywords)

    return run


def only(result):
    assert result.failures == ()
    [finding] = result.diagnostics
    return finding.rule.removeprefix("runtime/"), finding.location, finding.message


HEALTHY = """(float[N,S] x, int64[N] i, string[1] s, bool b) => (float[N,S] y, string[1] t) {
    y = Log(x)
    t = Identity(s) }"""


def test_a_model_that_runs(lint):
    assert lint(HEALTHY).exit_code("info") == 0


def test_the_rules_are_off_until_selected():
    rules = onnxlint.lint(parsed(HEALTHY), isolated=True).rules
    assert rules and not any(name.startswith("runtime/") for name in rules)


def test_a_load_failure_is_found_at_its_unnamed_node(lint):
    graph = "(int16[2] x) => (int16[2] y) { a = Identity(x) \n y = Sin(a) }"
    rule, location, message = only(lint(graph))
    assert (rule, location) == ("load-failure", "graph/node[#1]")
    assert "int16" in message and "model.onnx" not in message


def test_a_model_that_needs_a_library_of_custom_operators_is_no_error(lint):
    graph = "(float[2] x) => (float[2] y) {{ a = Relu(x) \n [own] y = {}(a) }}"
    rule, location, message = only(lint(graph.format("acme.Secret")))
    assert (rule, location) == ("inconclusive", "graph/node[own]")
    assert "acme::Secret" in message
    assert only(lint(graph.format("Secret")))[0] == "load-failure"


def test_a_batch_size_that_the_export_fixed(lint):
    graph = "(float[N,2,2] x) => (float[?,4] y) <int64[2] s = {1,4}> { [flat] y = Reshape(x, s) }"
    rule, location, message = only(lint(graph))
    assert (rule, location) == ("run-failure", "graph/node[flat]")
    assert 'fails on "x" [3,2,2], though it runs on "x" [1,2,2]' in message
    assert ".h:" not in message


def test_a_failure_inside_a_branch_that_is_always_taken(lint):
    graph = """(float[N,4] x) => (float[N,?] y) <bool on = {1}, int64[1] i = {7}> {
        [route] y = If(on) <
            then_branch = t () => (float[N,?] a) { [pick] a = Gather<axis = 1>(x, i) },
            else_branch = e () => (float[N,?] b) { b = Relu(x) }> }"""
    assert only(lint(graph))[1].endswith("node[pick]")


def test_a_failure_from_a_generated_index_is_no_error(lint):
    graph = """(float[2] x) => (float[2] y) <float[1] table = {5}> {
        up = Ceil(x)
        i = Cast<to = 7>(up)
        [look] y = Gather(table, i) }"""
    assert only(lint(graph))[:2] == ("inconclusive", "graph/node[look]")


def test_a_failure_from_a_shape_that_follows_the_values_is_no_error(lint):
    graph = """(float[4] x) => (float[2] y) <int64[1] s = {2}> {
        found = NonZero(x)
        f = Cast<to = 1>(found)
        [pair] y = Reshape(f, s) }"""
    assert only(lint(graph))[:2] == ("inconclusive", "graph/node[pair]")


def test_a_failure_from_a_guessed_size_is_no_error_and_dim_settles_it(lint):
    graph = "(float[1,T] x) => (float[?,?] y) <int64[2] s = {-1,521}> { y = Reshape(x, s) }"
    assert only(lint(graph))[0] == "inconclusive"
    assert lint(graph, dims={"T": 521}).diagnostics == ()
    assert only(lint(graph, dims={"T": 11}))[0] == "run-failure"


def test_unnamed_sizes_are_not_all_taken_for_the_batch(lint):
    graph = "(float[?,?] x) => (float[?,?] y) <int64[2] s = {0,64}> { y = Reshape(x, s) }"
    assert lint(graph).diagnostics == ()


def test_nan_is_traced_to_its_node_with_external_weights(tmp_path):
    model = parsed("""(float[N,512] x) => (float[N,512] y, float[N,512] z) {
        a = Mul(x, w)
        [root] b = Sqrt(a)
        y = Tanh(b)
        z = Neg(b) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(-np.ones(512, "float32"), "w"))
    onnx.save(model, path := tmp_path / "model.onnx", save_as_external_data=True)
    rule, location, message = only(onnxlint.lint(path, select=["runtime"], isolated=True))
    assert (rule, location) == ("nan-output", "graph/node[root]")
    assert 'Sqrt gives NaN, which reaches "y", "z"' in message


def test_an_endless_loop_is_stopped(lint, monkeypatch):
    monkeypatch.setenv("ONNXLINT_RUNTIME_TIMEOUT", "1.5")
    graph = """(bool go, float x) => (float y) {
        y = Loop("", go, x) <body = b (int64 i, bool c, float v) => (bool d, float w) {
            d = Identity(c)
            w = Neg(v) }> }"""
    rule, _, message = only(lint(graph))
    assert rule == "inconclusive" and "after 1.5 s" in message


def test_a_time_limit_that_is_no_number(lint, monkeypatch):
    monkeypatch.setenv("ONNXLINT_RUNTIME_TIMEOUT", "soon")
    assert "ONNXLINT_RUNTIME_TIMEOUT must be" in lint(HEALTHY).failures[0].message


@pytest.mark.parametrize("declared", ["seq(float[2])", "float[100000,100000]"])
def test_inputs_that_cannot_be_generated(lint, declared):
    rule, _, message = only(lint(f"({declared} x) => ({declared} y) {{ y = Identity(x) }}"))
    assert rule == "inconclusive" and "loads, but was not run" in message


def test_a_model_in_memory_is_not_passed_in_silence():
    result = onnxlint.lint(parsed(HEALTHY), select=["runtime"], isolated=True)
    assert only(result)[0] == "inconclusive"


@pytest.fixture
def mock_runtime(tmp_path, monkeypatch):
    """Puts a module in the place of onnxruntime, for the child alone."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return (tmp_path / "onnxruntime.py").write_text


def test_a_crash_while_loading(lint, mock_runtime):
    mock_runtime(
        "import os\n__version__ = '0'\n"
        "set_default_logger_severity = int\nSessionOptions = lambda: os._exit(139)"
    )
    rule, _, message = only(lint(HEALTHY))
    assert rule == "load-failure" and "crashed while loading" in message


def test_a_broken_installation_fails_the_run(lint, mock_runtime):
    mock_runtime("raise ImportError('no such library')")
    assert "did not start: ImportError: no such library" in lint(HEALTHY).failures[0].message


FIVES = "(float[1,T] x) => (float[?,5] y) <int64[2] s = {-1,5}> { [cut] y = Reshape(x, s) }"


def test_generated_sizes_obey_the_requirements(lint):
    assert lint(FIVES).diagnostics == ()


CACHED = """(float[1,new] x, float[1,total] mask, float[1,past] cache) => (float[2,?] y) {
    joined = Concat<axis = 1>(cache, x)
    y = Concat<axis = 0>(joined, mask)
}"""


def test_generated_sizes_leave_room_for_a_cache(lint):
    assert lint(CACHED).diagnostics == ()
    assert lint(CACHED, dims={"new": "1..600", "past": "0..600"}).diagnostics == ()
    assert lint(CACHED, dims={"total": "1..1000"}).diagnostics == ()


def test_both_ends_of_a_declared_range_are_tried(lint):
    assert lint(FIVES, dims={"T": "5..100:5"}).diagnostics == ()
    for declared, end in (("4..100", 4), ("5..101", 101)):
        rule, _, message = only(lint(FIVES, dims={"T": declared}))
        assert rule == "run-failure" and f'fails on "x" [1,{end}]' in message


def test_generated_elements_obey_the_requirements_and_try_what_is_declared(lint):
    graph = "(int64[2] i) => (float[2] y) <float[1] table = {5}> { [look] y = Gather(table, i) }"
    assert lint(graph).diagnostics == ()
    assert only(lint(graph, values={"i": "0..1"}))[:2] == ("run-failure", "graph/node[look]")


@pytest.mark.parametrize(
    ("graph", "dims"),
    [
        ("(int16[2] x) => (int16[2] y) { y = Sin(x) }", {}),
        ("(float[2] x) => (float[2] y) { y = Add(x, nowhere) }", {}),
        ("(float[2] x) => (int64[2] y) { y = Relu(x) }", {}),
        ("(float[2] x) => (float[2] y) { y = Secret(x) }", {}),
        ("(float[2] x) => (float[2] y) <float w = {nan}> { y = Add(x, w) }", {}),
        (FIVES, {"T": 11}),
        (FIVES, {"T": "5..11"}),
    ],
)
def test_what_a_built_in_rule_reports_is_not_said_twice(save, graph, dims):
    both = onnxlint.lint(save(graph), extend_select=["runtime"], dims=dims, isolated=True)
    assert both.failures == () and both.exit_code("warning") == 1
    assert [each.rule for each in both.diagnostics if "/" in each.rule] == []
