import onnx
import pytest

import onnxlint
from onnxlint.rules.export.cache import cache_mismatch
from onnxlint.testing import check

JOINED = "Concat<axis = 2>(past_0, new)"


def decoder(body=f"present_0 = {JOINED}", past="float[B,4,P,8]", present="float[B,?,?,?]", more=""):
    return f"""<ir_version: 10, opset_import: ["": 18]>
        step (float[B,4,S,8] new, {past} past_0 {more}) => ({present} present_0) {{ {body} }}"""


def test_a_cache_that_goes_round():
    assert check(cache_mismatch, decoder()) == []
    assert check(cache_mismatch, decoder(), dims={"B": 1, "P": 5, "S": 2}) == []


def test_another_element_type():
    body = f"all = {JOINED}  present_0 = Cast<to = 10>(all)"
    [finding] = check(cache_mismatch, decoder(body, present="float16[B,4,T,8]"))
    assert finding.location == "graph/output[present_0]"
    assert "float16[" in finding.message and "float[B,4,P,8]" in finding.message


def test_heads_that_were_repeated_before_they_were_returned():
    body = f"all = {JOINED}  present_0 = Concat<axis = 1>(all, all)"
    [finding] = check(cache_mismatch, decoder(body))
    assert finding.message.endswith("axis 1 has 8, not 4")


def test_another_rank():
    body = f"all = {JOINED}  present_0 = Flatten(all)"
    [finding] = check(cache_mismatch, decoder(body, present="float[B,?]"))
    assert "ranks" in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "present_0 = Identity(new)",
        "n = Size(past_0)  f = Cast<to = 1>(n)  present_0 = Add(new, f)",
    ],
)
def test_the_past_left_out(body):
    [finding] = check(cache_mismatch, decoder(body))
    assert '"present_0" leaves out "past_0"' in finding.message


def test_a_cache_of_fixed_length_is_its_callers_to_move():
    for body in (f"present_0 = {JOINED}", "present_0 = Identity(new)"):
        assert check(cache_mismatch, decoder(body, past="float[B,4,127,8]"), dims={"S": 1}) == []


def test_a_layer_without_its_output():
    [finding] = check(cache_mismatch, decoder(more=", float[B,4,P,8] past_1"))
    assert finding.location == "graph/input[past_1]"


def test_an_encoders_cache_is_not_returned():
    assert check(cache_mismatch, decoder(more=", float[B,4,E,8] past_cross_0")) == []


def test_the_names_of_optimum():
    model = decoder("present_0 = Identity(new)").replace("past_0", '"past_key_values.0.key"')
    assert len(check(cache_mismatch, model.replace("present_0", '"present.0.key"'))) == 1


def test_caches_are_found_by_their_names():
    names = ["past_key_values.3.decoder.key", "past_key_cross_0", "past_values", "pastry"]
    inputs = ", ".join(f'float[2] "{name}"' for name in names)
    graph = f"""({inputs}) => (float[2] "present.3.decoder.key") {{
        "present.3.decoder.key" = Neg(pastry) }}"""
    proto = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18]> g {graph}')
    own, cross = onnxlint.load(proto).caches
    assert (own.present.name, own.layer, own.kind) == ("present.3.decoder.key", 3, "key")
    assert (cross.present, cross.is_of_encoder, own.is_of_encoder) == (None, True, False)


@pytest.mark.parametrize(("part", "count"), [("encoder", 0), ("decoder", 1)])
def test_the_cache_of_cross_attention_does_not_grow(part, count):
    text = decoder("present_0 = Identity(new)").replace("_0", f"_0_{part}")
    assert len(check(cache_mismatch, text)) == count
