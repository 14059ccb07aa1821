"""What must hold with every release of onnx. scripts/test_oldest runs it with the oldest."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from onnxlint import dtypes, onnx_releases
from tests.models import findings, healthy, model, saved

NEXT_OPSET = onnx.defs.onnx_opset_version() + 1
NEXT_IR = onnx.IR_VERSION + 1
NEXT_DTYPE = max(dtypes.NAMES) + 1


@pytest.mark.parametrize(
    ("dtype", "numbers", "stored"),
    [
        ("bfloat16", [1, -2], b"\x80\x3f\x00\xc0"),
        ("float8e4m3fn", [1, -2], b"\x38\xc0"),
        ("int4", [1, -2, 3], b"\xe1\x03"),
        ("float4e2m1", [0.5, -6], b"\xf1"),
    ],
)
def test_narrow_types_are_numbers(dtype, numbers, stored):
    tensor = onnx_releases.from_array(np.array(numbers).astype(dtypes.numpy_dtype(dtype)))
    assert (tensor.data_type, tensor.raw_data) == (dtypes.CODES[dtype], stored)
    assert onnx_releases.to_array(tensor).tolist() == numbers


@pytest.mark.newest
@pytest.mark.parametrize("dtype", dtypes.CODES)
def test_the_table_of_element_types_agrees_with_the_checker(dtype):
    value = helper.make_tensor_value_info("value", dtypes.CODES[dtype], [])
    context = onnx.checker.C.CheckerContext()
    context.ir_version = onnx_releases.DTYPE_SINCE_IR.get(dtype, 1)
    onnx.checker.check_value_info(value, context)
    if context.ir_version > 1:
        context.ir_version -= 1
        with pytest.raises(onnx.checker.ValidationError):
            onnx.checker.check_value_info(value, context)


@pytest.mark.parametrize("targets", [[], ["onnxruntime"]])
def test_a_newer_model_gets_one_finding_and_no_operator_is_blamed(targets):
    text = """(float[2] x, int64[2] n) => (float[2] y) {
        a = Relu<added_later = 1>(x) b = AddedLater(a) c = Add(b, n) y = Cast<to = 1>(c, w) }"""
    proto = model(text, NEXT_OPSET, NEXT_IR)
    proto.graph.initializer.append(TensorProto(name="w", data_type=NEXT_DTYPE, raw_data=b"1"))
    proto.graph.input[1].type.tensor_type.elem_type = NEXT_DTYPE
    found = findings(proto, targets=targets)
    [finding] = [each for each in found if each.rule != "unsupported-model"]
    assert finding.rule == "unknown-opset"
    assert f"newer than the installed onnx {onnx.__version__}" in finding.message


def test_with_only_a_newer_ir_version_the_nodes_are_still_checked():
    text = "(float[2] x, int64[2] n) => (float[2] y) { y = Add(x, n) }"
    found = findings(model(text, ir_version=NEXT_IR))
    assert sorted(each.rule for each in found) == ["type-mismatch", "unknown-ir-version"]


def test_an_operator_of_a_later_onnx_is_not_taken_for_defined():
    [finding] = findings(model("(float[2] x) => (float[2] y) { y = SwiGLU(x, x) }"))
    assert finding.rule in ("unknown-operator", "operator-too-new")


def test_a_configuration_may_name_a_type_of_a_later_onnx(cli, project):
    setting = 'rules.forbidden-dtype.deny = ["float6e2m3"]'
    assert cli(saved(healthy(), project / "m.onnx"), "--config", setting).code == 0
