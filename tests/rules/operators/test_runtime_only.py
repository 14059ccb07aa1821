import pytest

from onnxlint import Target
from onnxlint.rules.operators.runtime_only import runtime_only_operator
from onnxlint.testing import check
from tests.models import errors, model


def normalizing(opset, op="LayerNormalization", scale=4):
    text = f"""(float[2,4] x, float[{scale}] s) => (float[2,4] y) {{
        [first] t = {op}(x, s) [second] y = {op}(t, s) }}"""
    return model(text, opset)


class Silent(Target):
    name = "silent"


def test_layer_normalization_below_opset_17_is_one_finding():
    [finding] = check(runtime_only_operator, normalizing(13))
    assert (finding.location, finding.related) == ("graph/node[first]", ("graph/node[second]",))
    assert "--target onnxruntime" in finding.hint and "opset 17" in finding.hint
    assert check(runtime_only_operator, normalizing(17)) == []


def test_it_is_silent_only_if_every_target_runs_the_node():
    proto = normalizing(18, "SimplifiedLayerNormalization")
    assert check(runtime_only_operator, proto, targets=["onnxruntime"]) == []
    assert len(check(runtime_only_operator, proto, targets=["onnxruntime", Silent()])) == 1


def test_a_target_that_refuses_the_node_gives_its_reason_once():
    proto = normalizing(13, "LayerNormalization<axis = 0>", scale=8)
    [finding] = errors(proto, targets=["onnxruntime"])
    assert finding.rule == "runtime-only-operator" and "the scale must broadcast" in finding.message


@pytest.mark.parametrize(
    ("targets", "options", "severity"),
    [
        ([], {}, "warning"),
        ([Silent()], {}, "warning"),
        (["tensorrt"], {}, "error"),
        (["tensorrt"], {"severity": "info"}, "info"),
        ([], {"severity": "error"}, "error"),
    ],
)
def test_it_is_an_error_only_with_a_target_that_lacks_the_node(targets, options, severity):
    proto = normalizing(18, "SimplifiedLayerNormalization")
    [finding] = check(runtime_only_operator, proto, targets=targets, options=options)
    assert finding.severity == severity
