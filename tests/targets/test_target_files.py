import re
from pathlib import Path

import pytest

import onnxlint
from tests.models import function, healthy, model, saved

CUSTOM = model("(float[2] x) => (float[2] y) { [warp] t = acme.Warp(x) [act] y = Mish(t) }", acme=1)
CUSTOM.graph.value_info.add().CopyFrom(CUSTOM.graph.input[0])
CUSTOM.graph.value_info[0].name = "t"
CHAIN = model("""(float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
    folded = Erf(w)
    a = Relu(x) [middle] b = Erf(a) c = Relu(b) [side] d = Erf(a) e = Add(c, d) y = Add(e, folded)
}""")


def places(findings):
    return [each.location for each in findings]


def test_what_is_not_listed_is_unsupported(judged):
    assert places(judged('supported = ["Mish"]', CUSTOM)) == ["graph/node[warp]"]
    assert judged('supported = ["ai.onnx::Mish", "acme::*"]', CUSTOM) == []


@pytest.mark.parametrize("version", [1, 2])
def test_every_format_so_far_is_read(judged, version):
    table = f"""format = {version}
        extends = "onnxruntime@1.20"
        supported = ["acme::Warp"]
        operators.Mish.limits = [{{ holds = "shape(0)[0] % 8 == 0", note = "it works in eights" }}]
    """
    assert places(judged(table, CUSTOM)) == ["graph/node[act]"]


def test_unknown_is_never_reported(judged):
    assert judged('unlisted = "unknown"', CUSTOM) == []
    assert places(judged('unknown = ["acme::W*"]', CUSTOM)) == ["graph/node[act]"]


def test_a_runtime_may_ignore_domains(judged):
    assert judged('ignores-domains = true\nsupported = ["Mish", "other::Warp"]', CUSTOM) == []


def test_extending_adds_and_removes_operators(judged):
    base = 'extends = "onnxruntime@1.20"\n'
    assert places(judged(base, CUSTOM)) == ["graph/node[warp]"]
    assert judged(base + 'supported = ["acme::Warp"]', CUSTOM) == []
    found = judged(base + 'supported = ["acme::Warp"]\nunsupported = ["Mish"]', CUSTOM)
    assert places(found) == ["graph/node[act]"]


def test_extending_keeps_the_ceilings_until_they_are_set(judged):
    assert places(judged('extends = "onnxruntime@1.16"', healthy())) == ["model"]
    assert judged('extends = "onnxruntime@1.16"\nir-max = 10', healthy()) == []


def test_limits_narrow_an_inherited_operator(judged):
    table = 'extends = "onnxruntime"\n[[limits]]\noperators = ["*"]\ninput = 0\nrank = [4]\n'
    assert places(judged(table, healthy())) == ["graph/node[act]"]
    assert judged(table + 'except-operators = ["Relu"]', healthy()) == []


def test_an_operator_by_opset_says_which_would_work(judged):
    [finding] = judged('[operators.Relu]\nopsets = "7-12, 14-15"', healthy())
    assert finding.hint == "export for opset 7 to 12 or 14 to 15"
    assert judged('[operators.Relu]\nopsets = "18+"', healthy()) == []


def test_kernel_ranges_compare_the_version_of_the_operator(judged):
    assert judged('ranges = "kernel"\n[operators.Relu]\nopsets = "14+"', healthy()) == []
    assert judged('ranges = "kernel"\n[operators.Relu]\nopsets = "13+"', healthy())


def test_dtypes_are_for_the_data_and_not_the_condition(judged):
    proto = model("(bool[2] c, float[2] x) => (float[2] y) { y = Where(c, x, x) }")
    assert judged('[operators.Where]\ndtypes = ["float"]', proto) == []
    [finding] = judged('[operators.Where]\ndtypes = ["int8"]', proto)
    assert finding.hint == "use int8 in place of float"


def test_kernels_are_combinations(judged):
    proto = model("(float[2] x, int64[2] n) => (float[2] y) { y = Pow(x, n) }")
    table = """[operators.Pow]
    kernels = [{ types = { T = ["float"], T1 = ["float"] } }, { types = { T = ["int64"] } }]"""
    [finding] = judged(table, proto)
    assert finding.message.endswith("no kernel for float input X and int64 input Y together")
    assert finding.hint == "use float for input Y"


def test_fallback_is_one_warning_with_the_share_and_the_pieces(judged):
    [finding] = judged('fallback = "onnxruntime"\nsupported = ["Relu", "Add"]', CHAIN)
    assert (finding.rule, finding.severity) == ("cpu-fallback", "warning")
    assert "2 of 6 nodes (33%) fall back to the CPU" in finding.message
    assert "into 3 pieces" in finding.message
    assert (finding.location, finding.related) == ("graph/node[middle]", ("graph/node[side]",))
    assert judged('fallback = "onnxruntime"\nsupported = ["Relu", "Add", "Erf"]', CHAIN) == []


def test_the_hint_of_a_fallback_gives_each_remedy_once(judged):
    text = "(float[n] x) => (float[n] y) { a = Relu(x) b = Relu(a) c = Add(a, b) y = Erf(c) }"
    table = """fallback = "onnxruntime"
        supported = ["Relu", "Add"]
        limits = [{ operators = ["*"], input = 0, static-shape = true, hint = "fix the sizes" }]"""
    [finding] = judged(table, model(text))
    assert finding.hint == (
        "Relu: its input X must have a static shape (fix the sizes); Erf: it lacks this operator"
    )


@pytest.mark.parametrize(
    ("demand", "is_marked"),
    [
        ("ir-max = 7", True),
        ('opsets = { "ai.onnx" = "7-11" }', True),
        ("demands = [{ static-shapes = true }]", False),
    ],
)
def test_only_versions_are_offered_to_fix(judged, demand, is_marked):
    proto = model("(float[n] x) => (float[n] y) { y = Relu(x) }")
    [finding] = judged(f'supported = ["Relu"]\n{demand}', proto)
    assert (finding.rule, finding.fixable) == ("unsupported-model", is_marked)


def test_fallback_is_an_error_if_the_cpu_refuses_too(judged):
    found = judged('fallback = "onnxruntime"\nsupported = ["Mish"]', CUSTOM)
    assert [each.rule for each in found] == ["unsupported-operator"]


def test_a_function_body_may_stay_on_the_accelerator(judged):
    table = 'fallback = "onnxruntime"\nsupported = ["acme::Warp", "Mul", "Tanh", {}]'.format
    assert judged(table('"Softplus"'), CUSTOM) == []
    assert [each.rule for each in judged(table(""), CUSTOM)] == ["cpu-fallback"]


def test_an_error_does_not_fall_back(judged):
    table = (
        'fallback = "onnxruntime"\n[operators.Relu]\nlimits = [{{ note = "no", effect = "{}" }}]'
    )
    assert judged(table.format("error"), healthy())[0].rule == "unsupported-operator"
    assert judged(table.format("refusal"), healthy())[0].rule == "cpu-fallback"


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("suported = []", 'did you mean "supported"'),
        ("[operators.Conv]\ndtype = []", 'operators: Conv: unknown key "dtype"; did you mean'),
        ("[operators.Conv]\nlimits = [{ input = 0, rnak = [4] }]", 'did you mean "rank"'),
        ("[[demands]]\nstatic-shape = true", 'did you mean "static-shapes"'),
        ("[[demands]]\nnote = 'all'", "demands nothing"),
        ("supported = ['Reul']", 'did you mean "Relu"'),
        ("[operators.Conv]\ndtypes = ['float32']", 'unknown dtype "float32"'),
        ("[operators.Conv]\nlimits = [{ attribute = 'stride', max = 2 }]", '"strides"'),
        ("[operators.Conv]\nlimits = [{ holds = 'grop == 1', note = 'n' }]", '"group"'),
        ("[operators.Conv]\nlimits = [{ holds = 'group ==', note = 'n' }]", "not an expression"),
        ("[operators.Conv]\nlimits = [{ holds = 'open(1)', note = 'n' }]", "unknown function"),
        ("[operators.Conv]\nlimits = [{ holds = 'group.real', note = 'n' }]", "Attribute"),
        ("[operators.Conv]\nlimits = [{ holds = 'group == 1' }]", 'needs a "note"'),
        ("[operators.Conv]\nlimits = [{ attribute = 'group', rank = [1] }]", "does not apply"),
        ("[operators.Conv]\nlimits = [{ input = 0 }]", "says nothing"),
        ("[operators.Conv]\nkernels = [{ types = { U = ['float'] } }]", "type variable"),
        ("[operators.Conv]\nopsets = '13..17'", "is not a range"),
        ("[[limits]]\nnote = 'n'", 'needs "operators"'),
        ("supported = ['Relu']\nunsupported = ['Relu']", "both"),
        ("extends = 'onnxruntim'", 'did you mean "onnxruntime"'),
        ("extends = 'npu'", "circle"),
        ("name = 'onnxruntime'", "already"),
        ("format = 3", "upgrade onnxlint"),
        ("operators = 3", "expected a table"),
        ("supported = [", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_file_stops_the_run(cli, project, table, words):
    (project / "npu.toml").write_text(table)
    (project / ".onnxlint.toml").write_text('target-files = ["npu.toml"]')
    ran = cli(saved(healthy(), project / "model.onnx"))
    assert ran.code == 2
    assert "npu.toml" in ran.err and words in ran.err


def test_the_examples_in_the_manual_work(judged):
    manual = (Path(onnxlint.__file__).parents[1] / "docs/target-files.md").read_text("utf-8")
    _, accelerator, extension = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert [each.rule for each in judged(accelerator, CUSTOM)] == ["cpu-fallback"]
    assert judged(extension, CUSTOM) == []


@pytest.mark.parametrize(("argument", "count"), [("x", 1), ("w", 0)])
def test_a_node_in_a_function_falls_back_unless_its_calls_pass_constants(judged, argument, count):
    text = f"""(float[1] x) => (float[1] y) <float[1] w = {{1}}> {{
        h = acme.F({argument}) y = Add(x, h) }}"""
    proto = model(text + function("F(a) => (b) { b = Erf(a) }"), acme=1)
    found = judged('fallback = "onnxruntime"\nsupported = ["Add"]', proto)
    assert ["1 of 2 nodes" in each.message for each in found] == [True] * count
