"""Each case in `faults/` is a call with `«wrong|right»` parts, then its rule and some words."""

from pathlib import Path

import pytest

from tests.calls import assert_only_the_first_is_blamed

CASES = [
    case.splitlines()
    for path in sorted((Path(__file__).parent / "faults").glob("*.txt"))
    for case in path.read_text(encoding="utf-8").split("\n\n")[1:]
]


@pytest.mark.parametrize(("pair", "finding"), CASES, ids=[pair.split()[0] for pair, _ in CASES])
def test_a_fault_is_found_and_the_nearest_valid_node_is_not_blamed(pair, finding):
    assert_only_the_first_is_blamed(pair, *finding.strip().split(": ", 1))
