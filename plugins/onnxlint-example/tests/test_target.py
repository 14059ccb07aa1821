import onnx

import onnxlint


def findings(operator="Relu", dtype="float", opset=18, target="example-npu"):
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": {opset}]>
        net ({dtype}[4] x) => ({dtype}[4] y) {{ [act] y = {operator}(x) }}""")
    result = onnxlint.lint(model, select=["targets"], targets=[target], isolated=True)
    assert result.failures == ()
    return result.diagnostics


def test_a_model_that_it_runs():
    assert findings() == ()


def test_an_operator_that_it_lacks():
    [finding] = findings(operator="Erf")
    assert finding.location == "graph/node[act]" and "no kernel" in finding.message


def test_a_type_that_it_lacks():
    [finding] = findings(dtype="double")
    assert "cannot compute in double" in finding.message


def test_an_opset_that_is_too_new():
    [finding] = findings(opset=21)
    assert "up to 18" in finding.message


def test_the_target_from_a_file():
    assert findings(target="example-server") == ()
    [finding] = findings(operator="Erf", target="example-server")
    assert "lacks this operator" in finding.message
