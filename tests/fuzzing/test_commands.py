import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.fuzzing.commands import assert_all_commands_cope
from tests.fuzzing.mutation import mutated, starting_models
from tests.models import findings, healthy, saved

MODELS = starting_models()
seeds = st.integers(0, 2**32).map(random.Random)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


@pytest.mark.parametrize("original", MODELS, ids=range(len(MODELS)))
class TestMutants:
    @seeded(100)
    @given(chance=seeds, changes=st.integers(1, 6))
    def test_no_rule_fails(self, original, chance, changes):
        found = findings(mutated(original, chance, changes), select="all", targets="onnxruntime")
        assert all(each.message and each.location for each in found)

    @seeded(8)
    @given(chance=seeds, changes=st.integers(1, 6), is_damaged=st.booleans())
    def test_no_command_fails(self, project, original, chance, changes, is_damaged):
        content = bytearray(mutated(original, chance, changes).SerializeToString())
        if is_damaged and content:
            content[chance.randrange(len(content))] = 0xFF
        (path := project / "m.onnx").write_bytes(content)
        assert_all_commands_cope(path, saved(healthy(), project / "other.onnx"))
        path.with_suffix(".contract.json").unlink(missing_ok=True)
