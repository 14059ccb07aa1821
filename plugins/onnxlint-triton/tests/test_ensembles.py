import onnx
import pytest

import onnxlint

DOUBLE = "net (float[N,n] x) => (float[N,m] y) { y = Concat<axis = 1>(x, x) }"
# It takes a length of at most 8.
PLACE = """net (float[N,k] a) => (float[N,k] b)
    <float[8] table = {1,2,3,4,5,6,7,8}, int64[1] zero = {0}> {
    end = Shape<start = 1>(a)  used = Slice(table, zero, end)  b = Add(a, used) }"""
ENSEMBLE = """\
platform: "ensemble"
max_batch_size: 4
input { name: "TEXT" data_type: TYPE_STRING dims: 1 }
output { name: "OUT" data_type: TYPE_FP32 dims: -1 }
ensemble_scheduling { step [
  { model_name: "split" model_version: -1
    input_map { key: "text" value: "TEXT" }
    output_map { key: "numbers" value: "NUMBERS" } },
  { model_name: "double" model_version: -1
    input_map { key: "x" value: "NUMBERS" }
    output_map { key: "y" value: "DOUBLED" } },
  { model_name: "place" model_version: -1
    input_map { key: "a" value: "DOUBLED" }
    output_map { key: "b" value: "OUT" } }
] }
"""


def config(taken, given, input_type="FP32", backend="onnxruntime"):
    return f"""backend: "{backend}" max_batch_size: 4
        input {{ name: "{taken}" data_type: TYPE_{input_type} dims: -1 }}
        output {{ name: "{given}" data_type: TYPE_FP32 dims: -1 }}"""


FILES = {
    "all/config.pbtxt": ENSEMBLE,
    "split/config.pbtxt": config("text", "numbers", "STRING", "python"),
    "double/config.pbtxt": config("x", "y"),
    "double/1/model.onnx": DOUBLE,
    "place/1/model.onnx": PLACE,  # Triton completes its configuration.
}


@pytest.fixture
def lint(tmp_path):
    def run(*edits, at="", more=(), **options):
        files = FILES | dict(more)
        for name, old, new in edits:
            assert old in files[name]
            files[name] = files[name].replace(old, new, 1)
        for name, text in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".onnx":
                header = '<ir_version: 10, opset_import: ["": 18]>'
                onnx.save(onnx.parser.parse_model(header + text), path)
            else:
                path.write_text(text)
        result = onnxlint.lint(tmp_path / at, select=["triton"], isolated=True, **options)
        assert result.failures == ()
        return list(result.diagnostics)

    return run


def test_an_ensemble_that_works(lint):
    assert lint() == lint(dims={"n": "1..4"}) == []
    assert lint(("double/config.pbtxt", "dims: -1", "dims: 4")) == []


ALL = "all/config.pbtxt"


@pytest.mark.parametrize("at", ["", "double", "place"])
@pytest.mark.parametrize(
    ("edit", "line", "said"),
    [
        ((ALL, 'key: "a"', 'key: "z"'), 13, 'input_map names "z", but place has no such input'),
        ((ALL, 'key: "y"', 'key: "z"'), 11, 'output_map names "z", but double has no such output'),
        ((ALL, 'input_map { key: "a" value: "DOUBLED" }', ""), 12, 'leaves out the input "a"'),
        ((ALL, '"a" value: "DOUBLED"', '"a" value: "DUBLED"'), 13, 'nothing gives "DUBLED"'),
        ((ALL, '"a" value: "DOUBLED"', '"a" value: "NUMBERS"'), 11, 'nothing takes "DOUBLED"'),
        ((ALL, '"OUT" } }', '"OUT" } }, { output_map { value: "OUT" } }'), 14, "given twice"),
        ((ALL, "TYPE_FP32", "TYPE_FP16"), 14, 'TYPE_FP16 [-1, -1] as the output "OUT" of the ens'),
        ((ALL, "dims: -1", "dims: [-1, 3]"), 14, 'TYPE_FP32 [-1, -1] as the output "b" of place'),
        (("split/config.pbtxt", "FP32", "INT64"), 10, 'as the output "numbers" of split'),
        (("double/config.pbtxt", "size: 4", "size: 2"), 2, "is 4, but that of double is 2"),
        (("double/config.pbtxt", "dims: -1", "dims: 5"), 13, "k must be at most 8"),
        ((ALL, "input_map", "inputs_map"), 7, "there is no field inputs_map"),
    ],
    ids=lambda each: str(each)[-30:],
)
def test_one_edit_is_one_finding_whichever_model_is_linted(lint, at, edit, line, said):
    [finding] = lint(edit, at=at)
    assert finding.rule == "triton/ensemble-mismatch" and said in finding.message
    assert finding.source.file.endswith(ALL) and finding.source.line == line


def test_declared_sizes_carry_across(lint):
    [finding] = lint(dims={"n": "1..5"})
    assert "k must be at most 8" in finding.message and "n=5" in finding.message


def test_a_models_own_fault_is_not_the_ensembles(lint):
    for old, new in (("FP32", "FP16"), ('"x"', '"z"'), ("dims: -1", "dims: [-1, 2]")):
        [finding] = lint(("double/config.pbtxt", old, new))
        assert finding.source.file.endswith("double/config.pbtxt")


def test_what_another_backend_or_repository_may_add(lint):
    assert lint((ALL, 'key: "numbers"', 'key: "added"')) == []
    assert lint((ALL, '"split"', '"elsewhere"')) == []
    assert lint((ALL, '"split"', r'"a\0b"')) == []


def test_a_step_that_does_not_batch(lint):
    whole = config("a", "b").replace("size: 4", "size: 0").replace("-1", "[-1, -1]")
    assert lint(more={"place/config.pbtxt": whole}) == []


def test_only_the_version_of_the_step_is_held_to_it(lint):
    wrong = (ALL, "TYPE_FP32", "TYPE_FP16")
    newer = {"double/2/model.onnx": DOUBLE}
    assert lint(wrong, at="double/1", more=newer) == []
    assert len(lint(wrong, at="double/2", more=newer)) == 1


@pytest.mark.parametrize("dtype", ["float", "double"])
def test_a_connection_that_is_configured_too_is_one_finding(lint, tmp_path, dtype):
    ends = 'from = "double/1/model.onnx:y"\nto = "place/1/model.onnx:a"'
    place = PLACE.replace("float", dtype)
    lint(more={"place/1/model.onnx": place, "own.toml": f"[[connections]]\n{ends}"})

    def rules(*select):
        options = {"config": tmp_path / "own.toml", "dims": {"n": "1..5"}}
        return [d.rule for d in onnxlint.lint(tmp_path, select=select, **options).diagnostics]

    assert rules("connections") == ["connection-mismatch"]
    assert rules("connections", "triton") == rules("triton") != []
