import numpy as np
import pytest

import onnxlint
from onnxlint import limits
from onnxlint.rules.requirements import restricted_input, undecided_requirement, unmet_requirement
from onnxlint.testing import check
from tests.models import findings, healthy, model, saved, with_weights


def encoder(rows=512):
    text = """(int64[batch,length] ids) => (float[batch,length,2] y)
        <int64 zero = {0}, int64 one = {1}> {
        [embed] words = Gather(vocabulary, ids)
        sizes = Shape(ids)
        count = Gather(sizes, one)
        positions = Range(zero, count, one)
        [place] places = Gather(table, positions)
        y = Add(words, places)
    }"""
    arrays = {"vocabulary": np.eye(100, 2, dtype="f"), "table": np.eye(rows, 2, dtype="f")}
    return with_weights(model(text), **arrays)


def decoder():
    """Its mask is as long as the cache and the new keys together, which are 36 at most."""
    text = """(float[past] cache, float[length] keys, float[total] mask) => (float[2,total] y)
        <int64[1] zero = {0}> {
        all = Concat<axis = 0>(cache, keys)
        count = Shape(all)
        places = Slice(table, zero, count)
        a = Unsqueeze(all, zero)  b = Unsqueeze(mask, zero)  c = Unsqueeze(places, zero)
        [masked] m = Concat<axis = 0>(a, b)
        [placed] p = Concat<axis = 0>(a, c)
        y = Add(m, p)
    }"""
    return with_weights(model(text), table=np.arange(36, dtype="f"))


def folding(axis="H"):
    text = "(float[1,1,{},8] x) => (float[1,64,?,1] y) {{ y = SpaceToDepth<blocksize = 8>(x) }}"
    return model(text.format(axis))


def test_the_smallest_input_that_fails_is_named():
    [finding] = check(unmet_requirement, encoder(), dims={"length": "1..2000000000"})
    assert (finding.severity, finding.location) == ("error", "graph/node[place]")
    assert finding.message == (
        'length must be at most 512, for the rows of "table"; it fails at length=513'
    )
    assert check(unmet_requirement, encoder(), dims={"length": "1..512", "batch": "1,8"}) == []


@pytest.mark.parametrize(
    ("written", "failing"),
    [("8..2000000000:8", None), ("8..800:12", 20), ("8,16,1024", None), ("64,9,30", 9)],
)
def test_steps_and_lists(written, failing):
    found = check(unmet_requirement, folding(), dims={"H": written})
    assert [int(each.message.rpartition("=")[2]) for each in found] == [failing] * bool(failing)


@pytest.mark.parametrize(("axis", "name"), [("?", "x[2]"), ("H", "x[2]"), ("?", "x[-2]")])
def test_an_axis_goes_by_its_input(axis, name):
    assert len(check(unmet_requirement, folding(axis), dims={name: "8..9"})) == 1
    assert check(unmet_requirement, folding(axis), dims={name: "8..16:8"}) == []


def test_values():
    [finding] = check(unmet_requirement, encoder(), values={"ids": "0..5000"})
    assert finding.location == "graph/node[embed]" and '"ids" holds 100' in finding.message
    assert check(unmet_requirement, encoder(), values={"ids": "0..99"}) == []


def test_tied_inputs_are_declared_by_their_free_sizes():
    assert findings(decoder(), dims={"past": "0..20", "length": "1..16"}) == []
    [finding] = check(unmet_requirement, decoder(), dims={"past": "0..20", "length": "1..17"})
    assert finding.message.endswith("it fails at past=20, length=17")


def test_declaring_the_tied_size_too_claims_every_combination():
    dims = {"past": "0..4", "length": "1..4", "total": "1..8"}
    [finding] = check(unmet_requirement, decoder(), dims=dims)
    assert finding.location == "graph/node[masked]"


def test_one_size_gives_one_finding_that_states_the_requirement():
    [finding] = findings(encoder(), dims={"length": 600})
    assert finding.rule == "index-out-of-range" and "at most 512" in finding.message


def test_a_size_that_was_bound_is_not_blamed_on_tracing():
    text = "(float[1,p] past, float[1,s] k) => (float[1,total] y) { y = Concat<axis = 1>(past, k) }"
    assert findings(model(text), dims={"s": 8, "p": 0}) == []


def test_a_size_of_1_broadcasts():
    [finding] = findings(model("(float[B,4] x, float[3,4] w) => (float[3,4] y) { y = Add(x, w) }"))
    assert finding.message.endswith("works only when B is 1 or 3")


def test_what_the_budget_leaves_open_is_not_called_proven(monkeypatch):
    dims = {"past": "0..20", "length": "1..16"}
    assert check(undecided_requirement, decoder(), dims=dims) == []
    monkeypatch.setattr(limits, "SOLVING_STEPS", 0)
    monkeypatch.setattr(limits, "TRIED_NODES", 0)
    [finding] = check(undecided_requirement, decoder(), dims=dims)
    assert finding.severity == "error" and "too hard to solve" in finding.message
    with pytest.raises(onnxlint.Error, match="cannot decide"):
        onnxlint.load(decoder()).counterexample(dims=dims)


def test_a_restriction_is_said_once_until_it_is_declared():
    [finding] = check(restricted_input, encoder())
    assert finding.message == "the model works only if length is at most 512"
    assert check(restricted_input, encoder(), dims={"length": "1..512"}) == []
    assert check(restricted_input, healthy()) == []


def test_the_hint_for_a_multiple_has_a_step():
    proto = model("(float[1,1,H,4] x) => (float[1,4,?,2] y) { y = SpaceToDepth<blocksize=2>(x) }")
    assert "--dim H=LOW..HIGH:STEP`" in check(restricted_input, proto)[0].hint
    assert "--dim length=LOW..HIGH`" in check(restricted_input, encoder())[0].hint


def test_at_least_1_is_no_restriction():
    proto = model("(float[N] x) => (int64[1] y) { y = ArgMax(x) }")
    assert [each.text for each in onnxlint.load(proto).requirements] == ["N is at least 1"]
    assert check(restricted_input, proto) == []


def test_a_locked_restriction_is_not_said(cli, project):
    cli("lock", path := saved(encoder(), project / "m.onnx"))
    assert check(restricted_input, path) == []


def test_a_narrower_requirement_breaks_the_contract(cli, project):
    cli("lock", path := saved(encoder(), project / "m.onnx"))
    assert findings(saved(encoder(1024), path)) == []
    [finding] = findings(saved(encoder(256), path))
    assert finding.rule == "broken-contract" and "refuses length=257" in finding.message


def test_a_contract_of_version_1_promises_no_requirement(cli, project):
    path = saved(encoder(), project / "m.onnx")
    (project / "m.contract.json").write_text(
        """{"version": 1,
        "inputs": [{"name": "ids", "type": {"dtype": "int64", "shape": ["batch", "length"]}}],
        "outputs": [{"name": "y", "type": {"dtype": "float", "shape": ["batch", "length", 2]}}]}"""
    )
    assert [each.rule for each in findings(path)] == ["restricted-input"]


def test_diff_takes_narrower_for_a_break_and_wider_for_none(cli, project):
    old, new = saved(encoder(), project / "a.onnx"), saved(encoder(256), project / "b.onnx")
    narrower = cli("diff", old, new)
    assert narrower.code == 1 and "now length is at most 256" in narrower.out
    assert cli("diff", new, old).code == 0


def test_the_configuration_and_its_overrides_declare(cli, project):
    saved(encoder(), project / "long.onnx")
    saved(encoder(), project / "short.onnx")
    (project / ".onnxlint.toml").write_text(
        'dims = { length = "1..512", batch = [1, 8] }\nvalues = { ids = "0..99" }\n'
        '[[overrides]]\nfiles = ["long.onnx"]\ndims = { length = "1..513" }\n'
    )
    assert cli("short.onnx").code == 0
    assert "length=513" in cli("long.onnx").out
    assert "holds 100" in cli("short.onnx", "--values", "ids=0..100").out


@pytest.mark.parametrize(
    ("flag", "written", "said"),
    [
        ("--dim", "length=5..1", "is empty"),
        ("--dim", "length=1..9:0", "its step is 0"),
        ("--dim", "length=1-9", "such as 1..512"),
        ("--dim", "length=1,024", "thousands without a comma"),
        ("--values", "ids=0..30,521", "thousands without a comma"),
        ("--dim", "length=-1..9", "cannot be -1"),
        ("--dim", "lenght=1..9", 'did you mean "length"'),
        ("--dim", "ids[2]=1..9", "no dynamic axis"),
        ("--values", "id=1..9", 'did you mean "ids"'),
        ("--values", "ids=many", "such as 0..30521"),
    ],
)
def test_a_bad_declaration_is_a_clear_error(cli, project, flag, written, said):
    code, _, err = cli(saved(encoder(), project / "m.onnx"), flag, written)
    assert code == 2 and said in err


def halves_and_pairs(parts):
    return model(f"""(float[n] x) => (float[a,2] y, float[b,2] z)
        <int64[2] pairs = {{-1, 2}}, float[{parts}] more = {{{",".join("0" * parts)}}}> {{
        [first] y = Reshape(x, pairs)
        longer = Concat<axis = 0>(x, more)
        [second] z = Reshape(longer, pairs)
    }}""")


def test_requirements_that_contradict_each_other_need_no_declaration():
    [finding] = check(unmet_requirement, halves_and_pairs(1))
    assert finding.location == "graph/node[second]"
    assert finding.message.startswith("no input can run: n must be")
    assert finding.message.endswith("other nodes work only if n is a multiple of 2")
    assert check(unmet_requirement, halves_and_pairs(2)) == []


def test_a_size_that_is_named_as_a_sum_is_no_hidden_restriction():
    text = """(float[1,past] cache, float[1,new] x, float[1,{}] mask) => (y) {{
        all = Concat<axis = 1>(cache, x)
        y = Concat<axis = 0>(all, mask)
    }}"""
    proto = model(text.format('"past + new"'))
    [requirement] = onnxlint.load(proto).requirements
    assert "mask[1]" in requirement.text and "past + new" not in requirement.text
    assert check(restricted_input, proto) == []
    assert len(check(restricted_input, model(text.format("total")))) == 1
