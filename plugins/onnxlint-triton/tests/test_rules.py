import onnx
import pytest

import onnxlint

MODEL = """net (float[N,3,H] x, int64[N] n) => (float[N,3] y, float[N,3,H] z)
    <int64[1] last = {2}> { y = ReduceMean<keepdims = 0>(x, last)  z = Relu(x) }"""
CONFIG = """\
backend: "onnxruntime"  # A comment.
max_batch_size: 8
input [
  {
    name: "x"
    data_type: TYPE_FP32
    dims: [ 3, -1 ]
  },
  { name: "n", data_type: TYPE_INT64, dims: 1, reshape: { shape: [ ] } }
]
output {
  name: "y"
  data_type: TYPE_FP32
  dims: [ 3 ]
  label_filename: "labels.txt"
}
output < name: 'z'; data_type: 11; dims: 3 dims: -1 >
instance_group [ { count: 2, kind: KIND_CPU } ]
parameters { key: "a" value: { string_value: "b" "c" } }
"""
N = '{ name: "n", data_type: TYPE_INT64, dims: 1, reshape: { shape: [ ] } }'
WITHOUT_N = CONFIG.replace(f",\n  {N}", "")


@pytest.fixture
def lint(tmp_path):
    def run(config=CONFIG, model=MODEL, at="1/model.onnx", labels=b"a\nb\nc\n", dims=None):
        path = tmp_path / at
        path.parent.mkdir(exist_ok=True, parents=True)
        onnx.save(
            onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18]> {model}'), path
        )
        if config is not None:
            (tmp_path / "config.pbtxt").write_bytes(config.encode())
        if labels is not None:
            (tmp_path / "labels.txt").write_bytes(labels)
        result = onnxlint.lint(path, select=["triton"], dims=dims, isolated=True)
        assert result.failures == ()
        return list(result.diagnostics)

    return run


def told(findings):
    [finding] = findings
    assert finding.source.file.endswith("/config.pbtxt")
    return f"{finding.rule.removeprefix('triton/')} {finding.source.line}: {finding.message}"


def single(input_dims, output_dims, batch=0, more=""):
    return (
        f"max_batch_size: {batch}\n"
        f'input {{ name: "x" data_type: TYPE_FP32 dims: {input_dims} {more} }}\n'
        f'output {{ name: "y" data_type: TYPE_FP32 dims: {output_dims} }}\n'
    )


def relu(shape, result=None):
    return f"net (float{shape} x) => (float{result or shape} y) {{ y = Relu(x) }}"


def test_a_folder_that_works(lint):
    assert lint(None, labels=None) == lint() == lint("") == []
    assert lint(dims={"N": 2, "H": 5}) == []
    assert lint(CONFIG.replace("[ 3, -1 ]", "[ 3, 7 ]") + "a_newer_setting { on: true }") == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"x"', '"image"', 'unknown-name 5: the model has no input "image"; it has "x", "n"'),
        ('"y"', '"scores"', 'unknown-name 12: the model has no output "scores"'),
        ("FP32", "FP16", 'type-mismatch 6: "x" has the data_type TYPE_FP16, but is float[N,3,H]'),
        ("11;", "TYPE_INT8;", "type-mismatch 17: "),
        ("[ 3, -1 ]", "[ 4, -1 ]", 'dims-mismatch 7: "x" has the dims [4, -1] after the batch'),
        ("[ 3, -1 ]", "[ -1, -1 ]", "dims-mismatch 7: "),
        ("[ 3, -1 ]", "[ -1, 3, -1 ]", "dims-mismatch 7: "),
        ("[ ]", "[ 1 ]", 'dims-mismatch 9: "n" has the reshape [1]'),
        ("dims: -1 >", "dims: 7 >", 'dims-mismatch 17: "z" has the dims [3, 7]'),
        (f",\n  {N}", "", 'missing-input 4: the file leaves out the input "n" int64[N]'),
        ("dims: 1,", "dims: 1, optional: true,", 'missing-input 9: "n" is optional, but'),
        ("},\n", "}\n", 'invalid-config 9: config.pbtxt is invalid at line 9: expected "," or "]"'),
        ('"x"', '"x', "invalid-config 5: "),
        ('"x"', "x", "name takes text in quotes"),
        ('"c" } }', '"c" }', 'line 19: expected a field or "}", and found the end'),
        ("max_batch_size", "max_batchsize", "line 2: there is no field max_batchsize; did you"),
        (": 8", ": 8 max_batch_size: 4", "line 2: max_batch_size is given twice"),
        (": 8", ": -1", "line 2: max_batch_size is negative"),
        (": 8", ": 8.5", "line 2: max_batch_size takes a whole number"),
        (": 8", ": 0", "line 9: reshape cannot be empty"),
        ("TYPE_FP32", "TYPE_FLOAT", "line 6: data_type takes one of"),
        ("    dims: [ 3, -1 ]\n", "", "line 4: this input has no dims"),
        ("[ 3, -1 ]", "[ 3, 0 ]", "line 7: dims takes sizes from 1 up"),
        ("dims: 1,", "dims: 2,", "line 9: dims [2] and reshape [] have other numbers"),
        ("[ 3, -1 ]", "[ 3, -1 ] format: FORMAT_NCHW", "line 7: this format needs three dims"),
        ("[ 3, -1 ]", "[ 3, -1 ] is_shape_tensor: true", "line 7: is_shape_tensor is for TensorRT"),
        ("[ 3 ]", "[ 3 ] is_non_linear_format_io: true", "line 14: is_non_linear_format_io is"),
        ("[ 3, -1 ]", '[ 3, -1 ] label_filename: "a"', "line 7: only an output has the field"),
        ("[ 3 ]", "[ 3 ] optional: false", "line 14: only an input has the field optional"),
        (": 8", ": 8 dynamic_batching {}\nsequence_batching {}", "line 3: sequence_batching foll"),
        (": 8", ': 8 name: "other"', 'name-mismatch 2: the name is "other", but the folder is'),
        ("labels.txt", "names.txt", 'missing-label-file 15: label_filename is "names.txt", but'),
        ("labels.txt", "../labels.txt", "missing-label-file 15: "),
        ("parameters {", "parameters " + "{ a " * 99, "nested more than 32 deep"),
    ],
    ids=lambda each: each[:30],
)
def test_one_edit_is_one_finding_at_its_line(lint, old, new, said):
    edited = CONFIG.replace(old, new, 1)
    found = lint(edited)
    assert said in told(found)
    assert lint("\ufeff" + edited.replace("\n", "\r\n")) == found


def test_an_input_that_the_server_feeds(lint):
    for entry in (
        'batch_input { target_name: "n" }',
        'sequence_batching { control_input { name: "n" } }',
        'sequence_batching { state { input_name: "n" } }',
    ):
        assert lint(WITHOUT_N + entry) == []
        assert "unknown-name" in told(lint(WITHOUT_N + entry.replace('"n"', '"m"')))


def test_settings_that_triton_takes(lint, tmp_path):
    assert lint(f'{CONFIG} name: "{tmp_path.name}" dynamic_batching {{}}') == []
    image = single([3, 8, 8], [3, 8, 8], 4, "format: FORMAT_NCHW is_shape_tensor: false")
    assert lint(image, relu("[N,3,8,8]")) == []


def test_the_output_of_a_state(lint):
    config = WITHOUT_N + 'sequence_batching { state { input_name: "n" output_name: "z" } }'
    assert lint(config) == []
    assert 'no output "w"' in told(lint(config.replace('"z" }', '"w" }')))


def test_an_output_that_is_no_tensor(lint):
    model = """net (float[2] x) => (float[2] y, seq(float[2]) more) {
        y = Relu(x)  more = SequenceConstruct(x) }"""
    for config in ("", single(2, 2), single(2, 2).replace('"y"', '"more"')):
        assert "outputs are all tensors" in told(lint(config, model))


def test_an_input_with_a_default(lint):
    model = "net (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1,2}> { y = Add(x, w) }"
    listed = single(2, 2) + 'input { name: "w" data_type: TYPE_FP32 dims: 2 optional: true }'
    assert lint(single(2, 2), model) == lint(listed, model) == []
    assert "has a default" in told(lint(listed.replace("true", "false"), model))


def test_a_scalar_has_dims_of_one(lint):
    assert lint(single(1, 1), relu("")) == []
    assert "dims-mismatch 2" in told(lint(single(2, 1), relu("")))


def test_a_ragged_input_has_one_free_axis(lint):
    config = single(-1, -1, 4, "allow_ragged_batch: true") + 'batch_output { target_name: "y" }'
    assert lint(config, relu("[T]")) == []
    assert "dims-mismatch 2" in told(lint(config, relu("[N,T]")))


def test_an_outputs_size_that_onnx_runtime_infers(lint):
    model = relu("[N,3]", "[N,unknown]")
    assert lint(single(3, 3, 4), model) == []
    for wrong in (4, -1):
        assert "dims-mismatch 3" in told(lint(single(3, wrong, 4), model))


def test_an_outputs_size_that_onnx_runtime_may_not_infer(lint):
    model = "net (float[N,3] x) => (float[N,unknown] y) { s = Shape(x)  y = Reshape(x, s) }"
    assert lint(single(3, 3, 4), model) == lint(single(3, -1, 4), model) == []
    assert "dims-mismatch 3" in told(lint(single(3, 4, 4), model))


def test_a_batch_on_a_fixed_first_axis(lint):
    assert lint(single([1, 3], [1, 3]), relu("[1,3]")) == []
    for config in (single(3, 3, 1), "max_batch_size: 1"):
        said = told(lint(config, relu("[1,3]")))
        assert 'cannot-batch 1: max_batch_size is 1, but "x" float[1,3] has a fixed' in said


def test_a_batch_size_that_is_baked_in(lint):
    fixed = "net (float[N,3] x) => (float[N,3] y) <int64[2] s = {1,3}> { y = Reshape(x, s) }"
    assert '"y" float[1,3] has a fixed first axis' in told(lint(single(3, 3, 1), fixed))
    model = fixed.replace("y = Reshape(x, s)", "one = Reshape(x, s)  y = Add(x, one)")
    assert lint(single(3, 3, 1), model) == []
    said = told(lint(single(3, 3, 8), model))
    assert "cannot-batch 1: max_batch_size is 8, but N must be 1" in said and "N=2" in said


def test_triton_turns_batching_on_where_it_completes_a_file(lint):
    template = 'input {{ name: "x" data_type: TYPE_FP32 dims: {} }}'
    assert lint(template.format(3), relu("[N,3]")) == []
    assert "max_batch_size of 4" in told(lint(template.format([-1, 3]), relu("[N,3]")))


def test_dims_that_break_a_requirement(lint):
    model = "net (float[N,1,H,W] x) => (float[N,16,?,?] y) { y = SpaceToDepth<blocksize = 4>(x) }"
    assert lint(single([1, 8, -1], [16, -1, -1], 2), model) == []
    said = told(lint(single([1, 8, 10], [16, -1, -1], 2), model))
    assert 'unmet-requirement 2: "x" has the dims [1, 8, 10], but W must be a multiple of 4' in said


def test_labels(lint):
    for labels in (b"a\nb\nc", b"\xef\xbb\xbfa\r\nb\r\nc\r\n\r\n", b"a\nb\n\n", b"\xe9\n\x0c\nc"):
        assert lint(labels=labels) == []
    said = told(lint(labels=b"a\nb\n"))
    assert said.startswith('label-count-mismatch 15: labels.txt has 2 lines, but "y" float[N,3]')


BROKEN = CONFIG.replace("FP32", "FP16", 1)


def test_only_the_file_that_triton_loads_is_held_to_it(lint):
    assert lint(BROKEN, at="1/other.onnx") == lint(BROKEN, at="old/model.onnx") == []
    assert lint(BROKEN.replace("onnxruntime", "python")) == []
    assert lint(BROKEN + 'default_model_filename: "other.onnx"', at="1/other.onnx")
    assert lint(BROKEN, at="2/model.onnx/model.onnx")
    assert lint(BROKEN + 'default_model_filename: "large"', at="3/large/model.onnx")


def test_without_a_backend_tensorrt_comes_first(lint, tmp_path):
    unnamed = BROKEN.replace('backend: "onnxruntime"', "")
    assert lint(unnamed)
    (tmp_path / "1" / "model.plan").touch()
    assert lint(unnamed) == []
    assert lint(BROKEN) and lint(unnamed + 'default_model_filename: "model.onnx"')


@pytest.mark.parametrize(
    ("policy", "is_loaded"),
    [
        ("", False),
        ("all {}", True),
        ("latest { num_versions: 2 }", True),
        ("specific { versions: [9] }", True),
        ("specific { versions: [10] }", False),
    ],
)
def test_an_older_version(lint, policy, is_loaded):
    assert lint(at="10/model.onnx") == []
    assert bool(lint(f"{BROKEN} version_policy {{ {policy} }}", at="9/model.onnx")) is is_loaded


@pytest.mark.parametrize(
    ("axis", "more", "count"),
    [(0, "dynamic_batching {}", 1), (1, "dynamic_batching {}", 0), (0, "", 0)],
)
def test_dynamic_batching_on_a_model_that_mixes_rows(lint, axis, more, count):
    model = f"net (float[N,3] x) => (float[N,3] y) {{ y = Softmax<axis = {axis}>(x) }}"
    found = lint(single("[3]", "[3]", batch=8) + more, model)
    assert [finding.rule for finding in found] == ["triton/batch-mixes-requests"] * count


@pytest.mark.parametrize(
    ("more", "count"), [("", 1), ("max_batch_size: 1", 0), ("sequence_batching {}", 0)]
)
def test_triton_adds_dynamic_batching_to_a_file_that_it_completes(lint, more, count):
    model = "net (float[N,3] x) => (float[N,3] y) { y = Softmax<axis = 0>(x) }"
    found = lint(f'backend: "onnxruntime" {more}', model)
    assert [finding.rule for finding in found] == ["triton/batch-mixes-requests"] * count
    assert all("Triton completes this file" in finding.message for finding in found)
