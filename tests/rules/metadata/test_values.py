import json

import pytest

from onnxlint import Error
from onnxlint.testing import check
from tests.models import healthy, with_metadata


def messages(value, **options):
    proto = with_metadata(healthy(), k=value)
    return [each.message for each in check("invalid-metadata", proto, options=options)]


def test_a_pattern_must_match_the_whole_value():
    assert messages("1.2", patterns={"k": r"\d+\.\d+", "absent": "x"}) == []
    assert len(messages("1.2-dev", patterns={"k": r"\d+\.\d+"})) == 1


@pytest.mark.parametrize(
    ("value", "count"),
    [('{"a": 1}', 0), ("{'a': 1}", 1), ("NaN", 1), ("[" * 100_000, 1)],
    ids=range(4),
)
def test_json(value, count):
    assert len(messages(value, json=["k"])) == count


def test_each_violation_of_a_schema(project):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}, "s": {"type": "string"}}}
    (project / "k.json").write_text(json.dumps(schema))
    assert messages('{"n": 1}', schemas={"k": "k.json"}) == []
    first, second = messages('{"n": "1", "s": 2}', schemas={"k": "k.json"})
    assert "$.n" in first and "$.s" in second


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"patterns": {"k": "("}}, "unterminated"),
        ({"schemas": {"k": "absent.json"}}, "cannot read"),
        ({"schemas": {"k": "bad.json"}}, "not a JSON Schema"),
    ],
)
def test_bad_options_are_refused(project, options, complaint):
    (project / "bad.json").write_text('{"type": 3}')
    with pytest.raises(Error, match=complaint):
        messages("", **options)
