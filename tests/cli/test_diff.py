import json

import pytest

from tests.models import healthy, model, saved, with_metadata


@pytest.fixture
def diff(cli, project):
    def run(old, new, *flags):
        saved(old, project / "old.onnx")
        saved(new, project / "new.onnx")
        return cli("diff", "old.onnx", "new.onnx", *flags)

    return run


def doubled():
    return model("(float[N,4] x) => (float[N,8] y) { y = Concat<axis = 1>(x, x) }", opset=19)


def test_equal_models(diff):
    code, out, _ = diff(healthy(), healthy())
    assert code == 0 and out.startswith("No changes")


def test_every_section_is_shown_and_a_break_exits_1(diff):
    code, out, _ = diff(healthy(), with_metadata(doubled(), author="me"))
    assert code == 1
    assert out.startswith(
        'outputs\n  breaking  output "y" changed from float[N,4] to float[N,8]: '
        "axis 1 is no longer 4\n\n"
        "opsets\n  changed   ai.onnx: 18 -> 19\n\n"
        'metadata\n  added     author: none -> "me"\n\n'
        "operators\n  added     Concat: none -> 1\n  removed   Relu: 1 -> none\n\n"
        "size\n  changed   file: "
    )
    assert out.endswith("6 changes, 1 breaking\n")


def test_other_changes_exit_0(diff):
    new = model("(float[B,4] x) => (float[B,4] y) <float[4] w = {1,2,3,4}> { y = Mul(x, w) }")
    code, out, _ = diff(healthy(), new)
    assert code == 0
    assert "parameters: 0 -> 4 (+4)" in out and "weights: 0 bytes -> 16 bytes" in out


def test_json(diff):
    document = json.loads(diff(healthy(), doubled(), "--format", "json").out)
    first = document.pop("changes")[0]
    assert document == {"version": 1, "old": "old.onnx", "new": "new.onnx", "breaking": True}
    assert first.pop("message")
    assert first == {
        "section": "outputs",
        "kind": "changed",
        "name": "y",
        "old": "float[N,4]",
        "new": "float[N,8]",
        "breaking": True,
    }


def test_long_metadata_is_shown_where_it_differs(diff):
    old, new = (
        with_metadata(healthy(), labels="x" * 500 + each + "x" * 500) for each in ("cat", "dog")
    )
    out = diff(old, new).out
    assert "cat" in out and "dog" in out and len(out) < 300


def test_names_stay_text(diff):
    out = diff(healthy(), with_metadata(healthy(), **{"::error::a\n::error::b": "\x1b[2J"})).out
    assert "\x1b" not in out
    assert not any(line.lstrip().startswith("::") for line in out.splitlines())


@pytest.mark.parametrize(("name", "said"), [("empty.onnx", "empty.onnx: "), ("no.onnx", "exist")])
def test_what_is_no_model_exits_2(cli, project, name, said):
    (project / "empty.onnx").touch()
    code, out, err = cli("diff", saved(healthy(), project / "a.onnx"), name)
    assert (code, out) == (2, "") and said in err


@pytest.mark.parametrize("paths", [("a.contract.json", "a.onnx"), ("a.onnx", "a.contract.json")])
def test_a_contract_is_refused_by_name(cli, project, paths):
    cli("lock", saved(healthy(), project / "a.onnx"))
    code, out, err = cli("diff", *paths)
    assert (code, out) == (2, "")
    assert "a.contract.json: the file is a contract, not a model; `onnxlint check a.onnx`" in err


def test_parameters_are_counted_as_info_counts_them(diff, cli):
    new = model("""(float[N,4] x) => (float[N,4] y) {
        s = Constant<value_ints = [1, 4]>() z = ConstantOfShape<value = float[1] {1}>(s)
        y = Add(x, z) }""")
    assert "parameters: 0 -> 2 " in diff(healthy(), new).out
    assert json.loads(cli("info", "new.onnx", "--format", "json").out)["parameters"]["count"] == 2
