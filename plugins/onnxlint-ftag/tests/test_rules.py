import json

import onnx
import pytest

import onnxlint


def block(name, *variables, scale=1.0):
    return {
        "name": name,
        "variables": [{"name": v, "offset": 0, "scale": scale} for v in variables],
    }


def labels(*names):
    return {"labels": names, "node_index": 0}


CONFIG = {
    "inputs": [block("jet_var", "pt", "eta")],
    "input_sequences": [block("tracks", "d0", "z0", "eta")],
    "outputs": {"flavour": labels("pb", "pc", "pu")},
    "layers": [],
    "nodes": [],
}


def findings(inputs="float[N,2] j, float[T,3] t", outputs="float[N,3] p", text=None, **changes):
    names = ", ".join(each.split()[1] for each in outputs.split(", "))
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 18, "acme": 1]>
        tagger ({inputs}) => ({outputs}) {{ {names} = acme.Network() }}""")
    config = {key: value for key, value in (CONFIG | changes).items() if value is not None}
    if text is not False:
        onnx.helper.set_model_props(model, {"gnn_config": text or json.dumps(config)})
    result = onnxlint.lint(model, select=["ftag"], isolated=True)
    assert result.failures == ()
    return result.diagnostics


@pytest.mark.parametrize(
    "case",
    [
        {},
        {"text": False},
        {"outputs": "float pb, float pc, float pu"},
        {"outputs": "float[N,3] p, int8[T] origin"},
        {"outputs": "float[N,classes] p"},
        {"inputs": "float[T,3] tracks, float[N,2] jet_var"},
        {"inputs": "float[T,3] tracks, float[N,2] j"},
        {"inputs": "float[N,F] j, float[] t, bool[T] mask"},
        {"inputs": "float[5] w = {1,2,3,4,5}, float[N,2] j, float[T,3] t"},
        {"inputs": "float[N,2] j", "input_sequences": None},
    ],
    ids=str,
)
def test_sound_taggers(case):
    assert findings(**case) == ()


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("{'inputs': []}", "JSON is malformed"),
        ("[]", "Expected `object`"),
        ('{"layers": ' + "[" * 100_000, "malformed"),
        (json.dumps({"inputs": []}), "`outputs`"),
        (json.dumps(CONFIG | {"inputs": [{"name": "a"}]}), "`variables` - at `$.inputs[0]`"),
        (json.dumps(CONFIG | {"inputs": [block("a", "b", scale="1")]}), "variables[0].scale"),
        (json.dumps(CONFIG | {"outputs": {"a": {"labels": []}}}), "`node_index`"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_config_is_one_finding(config, said):
    [finding] = findings(text=config)
    assert (finding.rule, finding.location) == ("ftag/invalid-config", "metadata[gnn_config]")
    assert said in finding.message


def test_a_versioned_config_needs_no_outputs():
    config = {key: CONFIG[key] for key in ("inputs", "input_sequences")}
    assert findings(text=json.dumps(config | {"onnx_model_version": "v1"})) == ()


@pytest.mark.parametrize(
    ("inputs", "location"),
    [
        ("float[N,2] j, float[T,4] t", "graph/input[t]"),
        ("float[T,2] tracks, float[N,2] jet_var", "graph/input[tracks]"),
        ("float[N,2] j", "metadata[gnn_config]"),
    ],
)
def test_a_block_that_does_not_fit_its_input(inputs, location):
    [finding] = findings(inputs)
    assert (finding.rule, finding.location) == ("ftag/input-mismatch", location)
    assert '"tracks"' in finding.message


@pytest.mark.parametrize("outputs", ["float[N,4] p", "float a, float b", "float[N] a, float[N] b"])
def test_outputs_that_do_not_fit_the_labels(outputs):
    [finding] = findings(outputs=outputs)
    assert finding.rule == "ftag/output-mismatch" and "3 labels" in finding.message


def test_several_groups_of_labels():
    text = json.dumps(CONFIG | {"outputs": {"a": labels(*"xyz"), "b": labels(*"uv")}})
    assert findings(outputs="float[N,3] a, float[N,2] b", text=text) == ()
    assert len(findings(outputs="float[N,3] a, float[N,4] b", text=text)) == 1


def test_a_repeated_variable():
    [finding] = findings(input_sequences=[block("tracks", "d0", "z0", "d0")])
    assert finding.rule == "ftag/repeated-variable" and '"d0" 2 times' in finding.message


def test_each_zero_scale():
    found = findings(input_sequences=[block("tracks", "d0", "z0", "eta", scale=0)])
    assert [finding.rule for finding in found] == ["ftag/zero-scale"] * 3
