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


@pytest.fixture
def contract(project):
    saved(healthy(), project / "a.int8.onnx")
    return project / "a.int8.contract.json"


def test_the_file(cli, contract):
    assert cli("lock", "a.int8.onnx") == (0, "", "Wrote a.int8.contract.json\n")
    assert contract.read_text() == VERSION_2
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
    assert contract.read_text() == VERSION_2


def test_a_damaged_contract_is_replaced(cli, contract):
    contract.write_text("<<<<<<< HEAD")
    assert cli("lock", ".").code == 0
    assert contract.read_text() == VERSION_2


def test_a_newer_contract_is_left_alone(cli, contract):
    contract.write_text('{"version": 3}')
    code, _, err = cli("lock", ".")
    assert code == 2 and "upgrade onnxlint" in err
    assert contract.read_text() == '{"version": 3}'


def test_one_bad_file_does_not_stop_the_others(cli, project, contract):
    (project / "0.onnx").touch()
    code, _, err = cli("lock", ".")
    assert code == 2 and "error: 0.onnx: " in err
    assert list(project.glob("*.json")) == [contract]
