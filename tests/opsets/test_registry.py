import json

import onnxruntime

from onnxlint.opsets.registry import RUNTIME_SCHEMAS, find_schema
from onnxlint.opsets.versions import ir_version_for, ir_version_for_dtype


def test_the_version_in_force():
    assert find_schema("", "Relu", 13).since_version == 13
    assert find_schema("", "Relu", 12).since_version == 6
    assert find_schema("", "HardSwish", 13) is None


def test_onnx_runtime_fills_in_only_where_onnx_has_nothing():
    assert find_schema("", "LayerNormalization", 16).provider == "onnxruntime"
    assert find_schema("", "LayerNormalization", 17).provider == "onnx"
    schema = find_schema("com.microsoft", "MatMulNBits", 1)
    assert schema.attributes["K"].required
    assert "tensor(float16)" in schema.input(0).types


def test_the_table_is_from_the_onnxruntime_that_the_tests_use():
    assert json.loads(RUNTIME_SCHEMAS.read_bytes())["onnxruntime"] == onnxruntime.__version__


def test_ir_versions():
    assert [ir_version_for("", opset) for opset in (8, 9, 18, 19, 21, 999)] == [
        3,
        4,
        8,
        9,
        10,
        None,
    ]
    assert [ir_version_for_dtype(dtype) for dtype in ("float", "bfloat16", "int4")] == [1, 4, 10]
