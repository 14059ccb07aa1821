import pytest

from onnxlint.rules.export.training import (
    batchnorm_in_training_mode,
    dropout_in_training_mode,
    random_output,
)
from onnxlint.testing import check
from tests.models import model


def dropout(nodes):
    return model(
        f"""(float[4] x, bool fed) => (float[4] y)
        <float half = {{0.5}}, float zero = {{0}}, bool on = {{1}}, bool off = {{0}}>
        {{ {nodes} }}"""
    )


def batchnorm(outputs, attributes="", opset=18):
    return model(
        f"""(float[2,1] x) => (float[2,1] y) <float[1] p = {{1}}>
        {{ [bn] {outputs} = BatchNormalization{attributes}(x, p, p, p, p) }}""",
        opset,
    )


@pytest.mark.parametrize("operands", ["half, on", '"", on', "half, computed"])
def test_active_dropout(operands):
    nodes = f"computed = Not(off) [drop] y = Dropout(x, {operands})"
    [finding] = check(dropout_in_training_mode, dropout(nodes))
    assert finding.location == "graph/node[drop]"


@pytest.mark.parametrize("operands", ["half", "half, off", "zero, on", "half, fed"])
def test_dropout_that_is_off_or_up_to_the_caller(operands):
    assert check(dropout_in_training_mode, dropout(f"y = Dropout(x, {operands})")) == []


def test_batchnorm_by_attribute_and_by_outputs():
    for proto in (batchnorm("y, m, v", "<training_mode = 1>"), batchnorm("y, m, v, a, b", "", 12)):
        [finding] = check(batchnorm_in_training_mode, proto)
        assert finding.location == "graph/node[bn]"


@pytest.mark.parametrize("opset", [12, 18])
def test_batchnorm_for_inference(opset):
    assert check(batchnorm_in_training_mode, batchnorm("y", opset=opset)) == []


def noisy(body):
    return f"""<ir_version: 10, opset_import: ["": 18]>
        g (float[2] x, bool c) => (float[2] y, float[2] z) {{ z = Relu(x)  {body} }}"""


def test_noise_that_reaches_an_output():
    [finding] = check(random_output, noisy("[draw] r = RandomNormalLike(x)  y = Add(x, r)"))
    assert finding.location == "graph/node[draw]" and finding.message.endswith('change "y"')


def test_noise_in_a_branch():
    body = """y = If(c) <then_branch = t () => (float[2] a) { [draw] a = RandomUniformLike(x) },
        else_branch = e () => (float[2] b) { b = Neg(x) }>"""
    [finding] = check(random_output, noisy(body))
    assert finding.location.endswith("node[draw]")


def test_noise_that_changes_nothing():
    for rest in ("y = Neg(x)", "s = Shape(r)  y = Reshape(x, s)"):
        assert check(random_output, noisy(f"r = RandomNormalLike(x)  {rest}")) == []
