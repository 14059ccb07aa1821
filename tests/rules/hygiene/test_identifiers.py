import pytest

from onnxlint.testing import check
from tests.models import findings, model


def named(first, second):
    return model(
        f'(float[2] "{first}") => (float[2] "{second}") {{ "{second}" = Relu("{first}") }}'
    )


@pytest.mark.parametrize(("name", "count"), [("x_1", 0), ("a/b", 1), ("1x", 1), ("é", 1)])
def test_identifiers(name, count):
    assert len(check("non-identifier-name", named(name, "y"))) == count


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [("a.b", "a/b", 1), ("a::b", "a_b", 1), ("1", "_1", 1), ("a:b", "a_b", 0), ("a1", "a_1", 0)],
)
def test_collisions(first, second, count):
    assert len(check("colliding-names", named(first, second))) == count


def test_both_are_off_by_default():
    assert findings(named("a.b", "a/b")) == []
