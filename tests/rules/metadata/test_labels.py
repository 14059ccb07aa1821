import pytest

from onnxlint import Error
from onnxlint.testing import check
from tests.models import healthy, with_metadata


def messages(value, **entry):
    """The model's output is float[N,4]."""
    options = {"lists": [{"key": "labels", **entry}, {"key": "absent"}]}
    proto = with_metadata(healthy(), labels=value)
    return [each.message for each in check("label-count-mismatch", proto, options=options)]


@pytest.mark.parametrize(
    ("value", "entry"),
    [
        ('["a", "b", "c", "d"]', {}),
        ('{"heads": [{"names": [1, 2, 3, 4]}]}', {"path": "heads.0.names"}),
        ("{0: 'a', 1: 'b', 2: 'c', 3: 'd'}", {"format": "python", "tensor": "x"}),
        ("a\r\nb\r\n", {"format": "lines", "offset": 2}),
        ("a\n \n\u2028\n\x0c", {"format": "lines"}),
        ("[1]", {"axis": 0}),
    ],
)
def test_labels_that_fit(value, entry):
    assert messages(value, **entry) == []


@pytest.mark.parametrize(
    ("value", "entry", "problem"),
    [
        ("[1, 2, 3]", {}, 'has 3 labels, but "y" float[N,4] has 4'),
        ("a\nb\nc", {"format": "lines", "offset": 2}, "3 labels, or 5 with the offset"),
        ("{0: 'a'}", {}, "cannot be read in the format json"),
        ("print(1)", {"format": "python"}, "cannot be read in the format python"),
        ('{"a": 1}', {"path": "b"}, 'nothing at "b"'),
        ('"abcd"', {}, "not a list"),
        ("[1]", {"tensor": "z"}, 'unknown input or output "z"'),
        ("[1]", {"axis": 2}, "does not have"),
    ],
)
def test_labels_that_do_not(value, entry, problem):
    [message] = messages(value, **entry)
    assert problem in message


def test_a_misspelt_key_of_an_entry_is_refused():
    with pytest.raises(Error, match='did you mean "offset"'):
        messages("[]", ofset=2)
