from onnxlint.testing import check
from tests.models import healthy, with_metadata


def test_nothing_is_required_until_configured():
    assert check("missing-metadata", healthy()) == []


def test_required_keys():
    proto = with_metadata(healthy(), author="A", notes=" ", Labels="[]")
    empty, missing = check(
        "missing-metadata", proto, options={"keys": ["author", "notes", "labels"]}
    )
    assert (empty.location, missing.location) == ("metadata[notes]", "metadata[labels]")
    assert "empty" in empty.message
    assert '"Labels"' in missing.hint


def test_required_fields():
    options = {"fields": ["producer_name", "model_version", "doc_string", "license"]}
    proto = healthy()
    assert (
        len({each.fingerprint for each in check("missing-metadata", proto, options=options)}) == 4
    )
    proto.producer_name, proto.model_version, proto.doc_string = "p", 1, "d"
    assert check("missing-metadata", with_metadata(proto, license="MIT"), options=options) == []


def test_a_key_given_twice():
    proto = with_metadata(healthy(), a="1", b="2")
    assert check("duplicate-metadata-key", proto) == []
    proto.metadata_props.add(key="a", value="3")
    assert [each.location for each in check("duplicate-metadata-key", proto)] == ["metadata[a]"]
