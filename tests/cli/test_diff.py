import json

import numpy as np
import onnx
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


def weighty(path, **storage):
    proto = model("(float[N,512] x) => (float[N,512] y) { y = Mul(x, w) }")
    proto.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(512, "float32"), "w"))
    onnx.save(proto, path, **storage)


def test_weights_that_only_moved_are_no_change_in_size(cli, project):
    weighty(project / "inside.onnx")
    weighty(project / "outside.onnx", save_as_external_data=True, location="outside.data")
    weighty(project / "renamed.onnx", save_as_external_data=True, location="a_longer_name.data")
    for pair in (("inside", "outside"), ("outside", "inside"), ("outside", "renamed")):
        assert cli("diff", *(f"{name}.onnx" for name in pair)).out.startswith("No changes")
    grown = onnx.load(project / "outside.onnx", load_external_data=False)
    grown.doc_string = "x" * 1024
    onnx.save(grown, project / "outside.onnx")
    assert "file: 2.1 KiB -> 3.1 KiB" in cli("diff", "inside.onnx", "outside.onnx").out


@pytest.fixture
def diff_folders(cli, project):
    def run(old, new, *flags):
        for folder, models in (("old", old), ("new", new)):
            (project / folder / "part").mkdir(parents=True, exist_ok=True)
            for name, proto in models.items():
                content = proto if isinstance(proto, bytes) else proto.SerializeToString()
                (project / folder / name).write_bytes(content)
        return cli("diff", "old", "new", *flags)

    return run


def test_folders_are_paired_by_relative_path(diff_folders):
    old = {"a.onnx": healthy(), "part/a.onnx": healthy(), "z.onnx": healthy()}
    new = {"a.onnx": healthy(), "part/a.onnx": doubled(), "b.onnx": healthy()}
    code, out, _ = diff_folders(old, new)
    assert code == 1 and out.startswith('outputs of part/a.onnx\n  breaking  output "y" changed')
    assert (
        "models\n  breaking  part/a.onnx: 5 changes, 1 breaking\n  breaking  z.onnx is gone\n"
        "  added     b.onnx\n\n4 models: 1 added, 1 changed, 1 gone, 1 the same; 2 breaking\n"
    ) in out
    document = json.loads(diff_folders(old, new, "--format", "json").out)
    assert document["breaking"]
    assert [
        (m["path"], m["kind"], m["breaking"], len(m["changes"])) for m in document["models"]
    ] == [
        ("a.onnx", "same", False, 0),
        ("b.onnx", "added", False, 0),
        ("part/a.onnx", "changed", True, 5),
        ("z.onnx", "removed", True, 0),
    ]
    page = diff_folders(old, new, "--format", "markdown").out
    assert "- breaking  z.onnx is gone\n" in page
    assert '# model     part/a.onnx\n- breaking  outputs: output "y"' in page


@pytest.mark.parametrize(("names", "code"), [(["a.onnx", "b.onnx"], 0), (["b.onnx"], 1), ([], 1)])
def test_only_a_model_that_is_gone_breaks_a_folder(diff_folders, names, code):
    assert diff_folders({"a.onnx": healthy()}, dict.fromkeys(names, healthy()))[0] == code


def test_the_nodes_of_folders_are_compared_on_request(diff_folders):
    old, new = (
        {"a.onnx": model(f"(float[N] x) => (float[N] y) {{ y = Elu<alpha = {alpha}>(x) }}")}
        for alpha in (1.0, 2.0)
    )
    assert "1 the same" in diff_folders(old, new).out
    assert "nodes of a.onnx\n  changed   Elu: alpha" in diff_folders(old, new, "--graph").out


def test_an_unreadable_model_does_not_hide_the_others(diff_folders):
    old = {"a.onnx": healthy(), "b.onnx": healthy()}
    code, out, err = diff_folders(old, {"a.onnx": b"<html>", "b.onnx": doubled()})
    assert code == 2 and "a.onnx" in err
    assert "a.onnx could not be read" in out and "outputs of b.onnx" in out


def test_folders_that_cannot_be_compared(cli, diff_folders):
    code, _, err = diff_folders({}, {"a.onnx": healthy()})
    assert code == 2 and "found no .onnx file in old" in err
    code, _, err = cli("diff", "new/a.onnx", "old")
    assert code == 2 and "give two models or two folders" in err
