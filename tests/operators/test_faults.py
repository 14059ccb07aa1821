"""Each case in `faults/` is a call with `«wrong|right»` parts, then its rule and some words."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

import onnxlint
from tests.calls import assert_only_the_first_is_blamed, call
from tests.models import errors, model

CASES = [
    case.splitlines()
    for path in sorted((Path(__file__).parent / "faults").glob("*.txt"))
    for case in path.read_text(encoding="utf-8").split("\n\n")[1:]
]


@pytest.mark.parametrize(("pair", "finding"), CASES, ids=[pair.split()[0] for pair, _ in CASES])
def test_a_fault_is_found_and_the_nearest_valid_node_is_not_blamed(pair, finding):
    assert_only_the_first_is_blamed(pair, *finding.strip().split(": ", 1))


@pytest.mark.parametrize(("length", "count"), [(513, 1), (512, 0)])
def test_positions_too_many_to_follow_must_still_fit_their_table(length, count):
    text = f"""(float[512,8] table) => (float[1,{length},8] y)
        <int64 zero = {{0}}, int64 one = {{1}}, int64 n = {{{length}}}, int64[1] axis = {{0}}> {{
        positions = Range(zero, n, one)
        row = Unsqueeze(positions, axis)
        y = Gather(table, row)
    }}"""
    assert len(errors(model(text))) == count


_, *KEYS = Path(__file__).with_name("released_keys.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize(("text", "key"), list(zip(KEYS[::2], KEYS[1::2], strict=True)))
def test_a_fingerprint_stays_as_released(text, key):
    hashed = json.dumps(["<model>", "off-specification", "graph/node[node]", key.strip(), 0])
    found = onnxlint.lint(call(text), select="off-specification", isolated=True).diagnostics
    assert found[0].fingerprint == sha256(hashed.encode()).hexdigest()[:32]


@pytest.mark.parametrize(
    ("operands", "opset", "words"),
    [
        ("none, cast, sizes", 13, "loaders cannot see that it is empty"),
        ("none, cast, sizes", 11, None),
        ("cast, none, sizes", 13, None),
        ("none, scales, no_sizes", 13, "counts though it is empty"),
    ],
)
def test_an_empty_operand_of_resize_that_does_not_count_as_left_out(operands, opset, words):
    text = f"""(float[1,4] x) => (float[1,8] y)
        <float[0] none = {{}}, int64[0] no_sizes = {{}}, int64[2] sizes = {{1,8}},
        float[2] scales = {{1,2}}> {{ cast = Cast<to = 1>(none)  y = Resize(x, {operands}) }}"""
    assert [words in each.message for each in errors(model(text, opset))] == [True] * bool(words)
