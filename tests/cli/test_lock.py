import onnx
import pytest

import onnxlint
from onnxlint.interface.contract_file import read_contract
from onnxlint.interface.ports import interface_of
from tests.models import healthy, model, saved

VERSION_1 = """\
{
  "version": 1,
  "inputs": [
    {"name": "x", "type": {"dtype": "float", "shape": ["N", 4]}}
  ],
  "outputs": [
    {"name": "y", "type": {"dtype": "float", "shape": ["N", 4]}}
  ]
}
"""
VERSION_2 = VERSION_1.replace(": 1,", ": 2,").replace("]\n}", '],\n  "requirements": [\n  ]\n}')
VERSION_3 = VERSION_2.replace(": 2,", ": 3,")


@pytest.fixture
def contract(project):
    saved(healthy(), project / "a.int8.onnx")
    return project / "a.int8.contract.json"


def test_the_file(cli, contract):
    assert cli("lock", "a.int8.onnx") == (0, "", "Wrote a.int8.contract.json\n")
    assert contract.read_text() == VERSION_3
    assert "up to date" in cli("lock", ".").err


def test_every_kind_of_type_is_read_back(cli, project):
    proto = model(
        '(seq(float[?,"é\\""]) a, optional(bool) b, map(int64, float[]) c, float t = {1}) '
        "=> (y) { y = acme.Opaque(a) }",
        acme=1,
    )
    cli("lock", saved(proto, project / "a.onnx"))
    assert read_contract(project / "a.contract.json") == interface_of(onnxlint.load(proto))


def test_locking_again_tells_what_was_accepted(cli, contract):
    contract.write_text(VERSION_1.replace('"y"', '"logits"'))
    assert 'breaking: output "logits" was renamed to "y"' in cli("lock", ".").err
    assert contract.read_text() == VERSION_3


@pytest.mark.parametrize("stored", [VERSION_1, VERSION_2])
def test_an_older_contract_is_held_to_and_then_upgraded(cli, contract, stored):
    contract.write_text(stored.replace('"y"', '"logits"'))
    assert cli(".").code == 1
    contract.write_text(stored.replace('"y", ', '"y", "labels": 5, '))
    assert (cli(".").code, cli("lock", ".").code, contract.read_text()) == (0, 0, VERSION_3)


@pytest.mark.parametrize("content", [f"<<<<<<< HEAD\n{VERSION_2}", '{"abi": []}', "[1]"])
def test_what_is_no_sound_contract_is_left_alone(cli, contract, content):
    contract.write_text(content)
    for ran in (cli("lock", "."), cli(".")):
        assert ran.code == 2 and "merge conflict" in ran.err and "onnxlint lock" not in ran.err
    assert contract.read_text() == content


def test_an_empty_file_is_replaced(cli, contract):
    contract.touch()
    assert (cli("lock", ".").code, contract.read_text()) == (0, VERSION_3)


@pytest.mark.parametrize("named", [["m.onnx", "m.onnxtxt"], ["m.onnxtxt"], ["."]])
def test_models_that_differ_do_not_share_a_contract(cli, project, named):
    saved(healthy(), project / "m.onnx")
    text = project / "m.onnxtxt"
    text.write_text(onnx.printer.to_text(healthy()).replace("[N,4]", "[N,5]"))
    code, _, err = cli("lock", *named)
    assert code == 2 and "would share m.contract.json" in err
    assert not (project / "m.contract.json").exists()
    text.write_text(onnx.printer.to_text(healthy()))
    assert cli("lock", *named).code == 0


def test_a_newer_contract_is_left_alone(cli, contract):
    contract.write_text('{"version": 4}')
    code, _, err = cli("lock", ".")
    assert code == 2 and "upgrade onnxlint" in err
    assert contract.read_text() == '{"version": 4}'


def test_one_bad_file_does_not_stop_the_others(cli, project, contract):
    (project / "0.onnx").touch()
    code, _, err = cli("lock", ".")
    assert code == 2 and "error: 0.onnx: " in err
    assert list(project.glob("*.json")) == [contract]


def labelled(path, **metadata):
    proto = healthy()
    for key, value in metadata.items():
        proto.metadata_props.add(key=key, value=value)
    return saved(proto, path)


def test_only_pinned_metadata_is_held(cli, project):
    path = labelled(project / "a.onnx", labels="cat,dog", mean="0.5", built="Monday")
    cli("lock", path, "--metadata", "mean", "--metadata", "labels")
    pins = ',\n  "metadata": {\n    "labels": "cat,dog",\n    "mean": "0.5"\n  }\n}\n'
    assert (project / "a.contract.json").read_text() == VERSION_3.removesuffix("\n}\n") + pins
    assert cli(labelled(path, labels="cat,dog", mean="0.5", built="Friday")).code == 0
    code, out, _ = cli(labelled(path, labels="dog,cat"))
    assert code == 1 and out.count("broken-contract") == 2
    assert 'metadata labels: "cat,dog" -> "dog,cat"' in out and 'mean: "0.5" -> none' in out


def test_locking_again_keeps_the_pins(cli, project):
    path = labelled(project / "a.onnx", labels="cat,dog", mean="0.5")
    cli("lock", path, "--metadata", "labels")
    cli("lock", path, "--metadata", "mean")
    assert "up to date" in cli("lock", path).err
    assert "breaking: metadata labels" in cli("lock", labelled(path, labels="é\n", mean="0.5")).err
    assert read_contract(project / "a.contract.json").metadata == {"labels": "é\n", "mean": "0.5"}


def test_a_key_that_the_model_lacks_cannot_be_pinned(cli, project):
    code, _, err = cli("lock", labelled(project / "a.onnx", labels="cat"), "--metadata", "label")
    assert code == 2 and 'no metadata key "label" to pin; the model has "labels"' in err
    assert not (project / "a.contract.json").exists()
