import pytest

from onnxlint import Target, Verdict
from onnxlint.testing import check
from tests.models import findings, function, healthy, model


def using(call, opset=18, **domains):
    text = f"(float[2] x) => (float[2] y) {{ [a] h = {call}(x) [b] y = {call}(h) }}"
    return model(text, opset, **domains)


def serious(proto):
    return [each for each in findings(proto) if each.severity != "info"]


class RunsAll(Target):
    name = "all"

    def supports(self, node):
        return Verdict.yes()


@pytest.mark.parametrize(
    ("proto", "rule", "advice"),
    [
        (using("Reluu"), "unknown-operator", "did you mean Relu?"),
        (using("RELU"), "unknown-operator", "did you mean Relu?"),
        (using("Normalizer"), "unknown-operator", '"ai.onnx.ml"'),
        (using("HardSwish", 11), "operator-too-new", "opset 14"),
        (using("Upsample", 13), "removed-operator", "Resize"),
        (using("Scatter", 13), "removed-operator", "ScatterElements"),
        (using("ConstantFill"), "removed-operator", "ConstantOfShape"),
        (using("GroupNormalization", 18), "removed-operator", "opset 21"),
        (using('ATen<operator = "roll">'), "fallback-operator", "export"),
        (using("aten.roll"), "fallback-operator", "export"),
        (using("mmcv.Warp", mmcv=1), "custom-operator", "known"),
        (using("com.microsoft.FastGelo", com_microsoft=1), "custom-operator", "FastGelu"),
    ],
)
def test_each_cause_is_one_finding_with_all_its_places(proto, rule, advice):
    [finding] = serious(proto)
    assert finding.rule == rule
    assert (finding.location, finding.related) == ("graph/node[a]", ("graph/node[b]",))
    assert finding.message.endswith("(2 places)")
    assert advice in finding.hint
    assert check(rule, healthy()) == []


def test_all_missing_operators_come_at_once():
    text = "(float[2] x) => (float[2] y) { a = Reluu(x) b = Mish(a) y = Sigmod(b) }"
    assert len(serious(model(text, 13))) == 3


def test_the_fallback_names_what_it_stands_for():
    [finding] = check("fallback-operator", using('ATen<operator = "roll">'))
    assert "ATen (roll)" in finding.message


def test_operators_of_onnx_runtime_and_local_functions_are_known():
    assert serious(using("com.microsoft.FastGelu", com_microsoft=1)) == []
    text = "(float[2] x) => (float[2] y) { y = acme.F(x) }" + function("F(a) => (b) { b = Neg(a) }")
    assert serious(model(text, acme=1)) == []


@pytest.mark.parametrize(
    ("known", "count"), [("mmcv::Warp", 0), ("mmcv::*", 0), ("mmcv::Other", 1)]
)
def test_a_team_declares_its_operators(known, count):
    found = check("custom-operator", using("mmcv.Warp", mmcv=1), options={"known": [known]})
    assert len(found) == count


def test_the_default_domain_is_not_spelt_out_on_a_node():
    proto = healthy()
    proto.opset_import[0].domain = "ai.onnx"
    assert serious(proto) == []
    proto.graph.node[0].domain = "ai.onnx"
    assert [each.rule for each in serious(proto)] == ["unknown-operator"]


def test_a_target_that_runs_the_operator_settles_it():
    assert check("removed-operator", using("Upsample", 13), targets=[RunsAll()]) == []
    assert check("custom-operator", using("mmcv.Warp", mmcv=1), targets=[RunsAll()]) == []


def test_an_opset_from_the_future_may_have_any_operator():
    assert [each.rule for each in serious(using("Reluu", 999))] == ["unknown-opset"]
