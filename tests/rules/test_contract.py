import json

import pytest

from onnxlint.rules.contract import broken_contract
from onnxlint.testing import check
from tests.models import model, saved


def tiled(times, batch="N", x="x"):
    """Its output's sizes are left for inference to find."""
    inputs = ", ".join([x] * times)
    return model(f"(float[{batch},4] {x}) => (float[?,?] y) {{ y = Concat<axis = 1>({inputs}) }}")


@pytest.fixture
def locked(cli, project):
    path = saved(tiled(2), project / "a.onnx")
    cli("lock", path)
    return path


def test_a_changed_output_size(locked):
    assert check(broken_contract, locked) == []
    [finding] = check(broken_contract, saved(tiled(3), locked))
    assert (finding.severity, finding.location) == ("error", "graph/output[y]")
    assert "from float[N,8] to float[N,12]" in finding.message
    assert "a.contract.json" in finding.hint


@pytest.mark.parametrize("own", [{}, {"metadata": {"owner": "search"}, "requirements": "a GPU"}])
def test_a_contract_of_version_1_means_what_it_meant(project, own):
    """Keys that version 1 did not know were passed over, so a user may have added them."""
    inputs = [{"name": "x", "type": {"dtype": "float", "shape": ["N", 4]}}]
    outputs = [{"name": "y", "type": {"dtype": "float", "shape": ["N", 8]}}]
    stored = {"version": 1, "inputs": inputs, "outputs": outputs} | own
    (project / "a.contract.json").write_text(json.dumps(stored))
    assert check(broken_contract, saved(tiled(2), project / "a.onnx")) == []
    [finding] = check(broken_contract, saved(tiled(3), project / "a.onnx"))
    assert "from float[N,8] to float[N,12]" in finding.message


def test_a_renamed_input_is_found_under_its_new_name(locked):
    [finding] = check(broken_contract, saved(tiled(2, x="image"), locked))
    assert finding.location == "graph/input[image]"


def test_a_renamed_size_is_no_break(locked):
    assert check(broken_contract, saved(tiled(2, batch="batch"), locked)) == []


def test_a_size_bound_for_the_run_is_no_break(locked):
    assert check(broken_contract, locked, dims={"N": 8}) == []


def test_without_a_contract_nothing_is_checked(locked):
    assert check(broken_contract, saved(tiled(3), locked.with_name("b.onnx"))) == []
    assert check(broken_contract, tiled(3)) == []


def test_a_baselined_break_does_not_hide_the_next(cli, locked):
    cli(saved(tiled(3), locked), "--baseline", "known.json", "--update-baseline")
    assert cli(locked, "--baseline", "known.json").code == 0
    assert cli(saved(tiled(4), locked), "--baseline", "known.json").code == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_contract_saved_on_windows(locked, encoding):
    contract = locked.with_name("a.contract.json")
    contract.write_text(contract.read_text(), encoding, newline="\r\n")
    assert len(check(broken_contract, saved(tiled(3), locked))) == 1


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda text: "", "is damaged"),
        (lambda text: text[:50], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: "[" * 100_000, "is damaged"),
        (lambda text: text.replace("shape", "shap"), "`shape`"),
        (lambda text: text.replace("8", "8.5"), "outputs[0].type.shape[1]"),
        (lambda text: text.replace('"version": 3', '"version": 0'), "no version 0"),
        (lambda text: '{"version": 4}', "version 4, and this onnxlint reads up to 3"),
    ],
)
def test_a_contract_that_cannot_be_read_fails_the_run(cli, locked, edit, said):
    contract = locked.with_name("a.contract.json")
    contract.write_text(edit(contract.read_text()))
    code, _, err = cli("a.onnx")
    assert code == 2 and "a.contract.json" in err and said in err


def test_a_dangling_link_is_not_taken_for_no_contract(cli, project):
    (project / "a.contract.json").symlink_to("gone")
    assert cli(saved(tiled(2), project / "a.onnx")).code == 2


def test_a_size_lost_behind_a_fault_is_no_break(cli, project):
    text = "(float[N,3] x) => (float[A,B] y) {{ y = {}(x) }}"
    cli("lock", saved(model(text.format("Relu")), project / "m.onnx"))
    out = cli(saved(model(text.format("Rellu")), project / "m.onnx")).out
    assert "unknown-operator" in out and "broken-contract" not in out
