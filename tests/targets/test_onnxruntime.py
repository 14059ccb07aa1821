"""Where a plain look-up of kernels would be wrong about ONNX Runtime."""

import subprocess
import sys

import pytest
from onnx import TensorProto, helper

import onnxlint
from tests.models import errors, findings, healthy, model, saved


def refusals(proto, target="onnxruntime"):
    return errors(proto, targets=[target])


def unary(op, dtype="float", opset=18, ir_version=9):
    return model(f"({dtype}[2,3] x) => ({dtype}[2,3] y) {{ [n] y = {op}(x) }}", opset, ir_version)


def test_constant_needs_no_kernel():
    assert refusals(model("() => (float y) { y = Constant<value_float = 1.0>() }")) == []


def test_ir_version_past_the_ceiling_names_the_release_that_reads_it():
    [finding] = refusals(unary("Relu", ir_version=10), "onnxruntime@1.17")
    assert (finding.rule, finding.location) == ("unsupported-model", "model")
    assert "up to 9, but the model has 10" in finding.message
    assert finding.hint == "set `ir_version` to 9, or use onnxruntime 1.18"
    assert refusals(unary("Relu", ir_version=10), "onnxruntime@1.18") == []


@pytest.mark.parametrize(("dtype", "is_refused"), [("bfloat16", True), ("float", False)])
def test_a_body_is_judged_when_optional_outputs_are_left_out(dtype, is_refused):
    text = f"({dtype}[1,2,3,4] q) => ({dtype}[1,2,3,4] y) {{ y = Attention(q, q, q) }}"
    assert bool(refusals(model(text, 23, 11))) == is_refused


def test_a_lower_ir_version_is_not_advised_when_the_content_needs_this_one():
    proto = unary("Relu", ir_version=10)
    proto.graph.initializer.append(helper.make_tensor("w", TensorProto.INT4, [2], [1, 2]))
    [finding] = refusals(proto, "onnxruntime@1.17")
    assert "int4, which needs 10" in finding.hint


def test_the_default_import_is_never_to_be_removed():
    text = "(float[2] x) => (float[2] y) { y = ai.onnx.ml.Binarizer(x) }"
    [finding] = refusals(model(text, 20, 9, ai_onnx_ml=3), "onnxruntime@1.16")
    assert finding.hint.startswith("change the import")


def test_an_opset_past_the_ceiling_is_one_finding_for_all_nodes():
    [finding] = refusals(unary("Elu", opset=22, ir_version=10), "onnxruntime@1.20")
    assert "opset 21 or earlier, but the model imports 22" in finding.message


def test_the_ceiling_is_measured_and_not_taken_from_the_registry():
    assert refusals(unary("Relu", opset=27, ir_version=13), "onnxruntime@1.31")
    assert refusals(unary("Relu", opset=27, ir_version=13), "onnxruntime@1.32") == []


def test_an_unused_import_counts_only_if_the_domain_is_known():
    text = "(float[2] x) => (float[2] y) { y = Relu(x) }"
    [finding] = refusals(model(text, ir_version=9, ai_onnx_ml=4), "onnxruntime@1.16")
    assert finding.hint.startswith("remove the import")
    assert refusals(model(text, ir_version=9, acme=7), "onnxruntime@1.16") == []


def test_an_opset_too_new_for_onnx_is_not_reported_twice():
    assert len(refusals(unary("Relu", opset=99))) == 1


def test_an_open_kernel_range_matches_only_its_first_version():
    [finding] = refusals(unary("RandomUniformLike", opset=22, ir_version=10))
    assert finding.message.endswith("no kernel for this operator at opset 22")
    assert finding.hint == "export for opset 7 to 21"
    assert refusals(unary("RandomUniformLike", opset=21, ir_version=10)) == []


def test_a_missing_dtype_names_those_that_work():
    text = (
        "(T[1,1,3,3] x, T[1,1,1,1] w) => (T[1,1,3,3] y) { [a] t = Conv(x, w) [b] y = Conv(t, w) }"
    )
    [finding] = refusals(model(text.replace("T[", "double[")))
    assert finding.message == (
        "onnxruntime 1.32 cannot run Conv: it has no kernel for double (2 places)"
    )
    assert (finding.location, finding.related) == ("graph/node[a]", ("graph/node[b]",))
    assert finding.hint.startswith("use float")
    assert refusals(model(text.replace("T[", "float16["))) == []


def test_only_float16_gets_casts():
    assert refusals(unary("Erf", "float16")) == []
    assert refusals(unary("Tan", "float16")) == []
    assert refusals(unary("Tan", "bfloat16", opset=22, ir_version=10))


def test_a_function_body_stands_in_for_a_kernel():
    assert refusals(unary("Mish")) == []
    [finding] = refusals(unary("Mish", "bfloat16", opset=22, ir_version=10))
    assert "cannot run Mish" in finding.message and "Softplus" in finding.message


def test_a_body_is_built_for_the_types_at_hand():
    text = "(float[2] x, int32 like) => (int32[2] y) { y = CastLike(x, like) }"
    assert refusals(model(text)) == []


def test_a_fixed_body_goes_stale():
    assert refusals(unary("Swish", opset=24, ir_version=12), "onnxruntime@1.24") == []
    assert refusals(unary("Swish", opset=25, ir_version=13), "onnxruntime@1.24")


def test_each_release_has_its_own_attributes():
    text = """(float[2,8] x, uint8[8,1,16] w, float[8] s) => (float[2,8] y) {
        y = com.microsoft.MatMulNBits<K=8, N=8, bits=4, block_size=32, accuracy_level=4>(x, w, s)
    }"""
    proto = model(text, ir_version=9, com_microsoft=1)
    [finding] = refusals(proto, "onnxruntime@1.16")
    assert 'does not know the attribute "accuracy_level"' in finding.message
    assert finding.hint.endswith("use onnxruntime 1.17")
    assert refusals(proto, "onnxruntime@1.17") == []


def test_an_older_release_that_lets_a_mistake_through_is_no_remedy():
    text = """(float[1,16] x, uint8[16] w, float[2] s) => (float[1,2] y) {
        y = com.microsoft.MatMulNBits<K = 16, N = 2, bits = 4, block_size = 16>(x, w, s) }"""
    proto = model(text, com_microsoft=1)
    [refusal] = refusals(proto)
    assert "use onnxruntime" not in refusal.hint
    assert refusals(proto, "onnxruntime@1.26") == []


def test_a_custom_operator_is_one_error():
    proto = model("(float[2] x) => (float[2] y) { y = acme.Warp(x) }", acme=1)
    [finding] = findings(proto, targets=["onnxruntime"])
    assert finding.rule == "unsupported-operator" and "target file" in finding.hint


@pytest.mark.parametrize("op", ["Relux", "Gelu", "ATen", "Upsample"])
def test_what_an_operator_rule_reports_gets_no_second_error(op):
    [finding] = refusals(unary(op))
    assert finding.rule != "unsupported-operator"


def test_only_functions_that_are_called_count():
    text = """(double[2] x) => (double[2] y) { y = CALL(x) }
        <domain: "local", opset_import: ["": 18]> Odd (a) => (b) { [inner] b = Tan(a) }"""
    [finding] = refusals(model(text.replace("CALL", "local.Odd"), local=1), "onnxruntime@1.20")
    assert finding.location == "function[local::Odd]/node[inner]"
    assert refusals(model(text.replace("CALL", "Abs"), local=1), "onnxruntime@1.20") == []


def test_a_branch_that_never_runs_is_dropped_if_its_condition_is_constant():
    text = """(double[2] x) => (double[2] y) <bool c = {0}> { y = If(c) <
        then_branch = t () => (double[2] a) { a = Tan(x) },
        else_branch = e () => (double[2] b) { b = Abs(x) }> }"""
    assert list(findings(model(text), targets=["onnxruntime@1.20"], select=["targets"])) == []
    [finding] = findings(
        model(text.replace("Tan", "Bernoulli")), targets=["tract"], select=["targets"]
    )
    assert finding.rule == "unverified-support"


@pytest.mark.parametrize(
    ("node", "sizes", "count"),
    [
        ("LRN<size = 3>", "2..8", 0),
        ("LRN<size = 3>", "2", 0),
        ("LRN<size = 3>", "1..8", 1),
        ("LRN<size = 2>", "2..8", 1),  # It does not load, whichever branch is taken.
    ],
)
def test_sizes_are_not_judged_in_a_branch_that_no_declared_input_takes(node, sizes, count):
    text = f"""(float[N,2,2] x) => (float[N,2,2] y) <int64[1] one = {{1}}> {{
        rows = Shape<end = 1>(x)  single = Equal(rows, one)
        y = If(single) <then_branch = t () => (a) {{ a = {node}(x) }},
            else_branch = e () => (b) {{ b = Abs(x) }}> }}"""
    found = findings(model(text), dims={"N": sizes}, targets=["onnxruntime"], select=["targets"])
    assert [finding.rule for finding in found] == ["unsupported-operator"] * count


def test_a_patch_release_counts_as_its_series():
    [finding] = refusals(unary("Relu", ir_version=10), "onnxruntime@1.16.2")
    assert finding.message.startswith("onnxruntime 1.16 ")


@pytest.mark.parametrize("version", ["1.15", "1.2", "1", "", "latest", "2.0"])
def test_an_unknown_release_is_refused(version):
    with pytest.raises(onnxlint.Error, match=r"knows 1\.16 to 1\.32"):
        refusals(healthy(), f"onnxruntime@{version}")


def test_a_run_without_a_target_imports_no_table(tmp_path):
    path = saved(healthy(), tmp_path / "model.onnx")
    program = (
        "import sys, onnxlint; onnxlint.lint(sys.argv[1], isolated=True, plugins=False);"
        "print([name for name in sys.modules if name.startswith('onnxlint.targets')])"
    )
    assert subprocess.check_output([sys.executable, "-c", program, path], text=True).strip() == "[]"


def test_a_patch_that_lacks_an_operator_answers_for_itself():
    text = """(float[2,32] x, uint8[8,1,16] w, float[8] s) => (float[2,8] y) {
        y = com.microsoft.MatMulNBits<K=32, N=8, bits=4, block_size=32>(x, w, s)
    }"""
    proto = model(text, ir_version=9, com_microsoft=1)
    [finding] = refusals(proto, "onnxruntime@1.16.0")
    assert finding.message.startswith("onnxruntime 1.16.0 cannot run")
    assert finding.hint == "use onnxruntime 1.16.3"
    assert refusals(proto, "onnxruntime@1.16.2") == []
