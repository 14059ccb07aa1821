import pytest

from onnxlint.testing import check
from tests.models import errors, healthy, model
from tests.rules.repairs import IO, acme_function, imports

SCALER = (
    "(float[1,2] x) => (float[1,2] y) { [s] y = ai.onnx.ml.Scaler<scale=[1.0], offset=[0.0]>(x) }"
)


def importing(domain, version):
    proto = healthy()
    proto.opset_import.add(domain=domain, version=version)
    return proto


def test_a_domain_without_an_import():
    [finding] = errors(model(SCALER))
    assert (finding.rule, finding.location) == ("missing-opset-import", "graph/node[s]")
    assert errors(model(SCALER, None, ai_onnx_ml=1)) == []


def test_no_import_at_all_is_one_finding():
    [finding] = errors(model("(float[2] x) => (float[2] y) { h = Neg(x) y = Relu(h) }", None))
    assert finding.rule == "missing-opset-import"


def test_a_function_needs_imports_of_its_own():
    text = """(float[2] x) => (float[2] y) { y = acme.F(x) }
        <domain: "acme", opset_import: ["acme": 1]> F(a) => (b) { b = Relu(a) }"""
    [finding] = errors(model(text, acme=1))
    assert "its function does not import" in finding.message


def test_both_spellings_of_the_default_domain_conflict():
    [finding] = check("conflicting-opset-imports", importing("ai.onnx", 11))
    assert finding.location == "opset[ai.onnx]"
    assert "18 and 11" in finding.message
    assert check("duplicate-opset-import", importing("ai.onnx", 11)) == []


def test_a_repeated_import_is_only_untidy():
    assert len(check("duplicate-opset-import", importing("", 18))) == 1
    assert check("conflicting-opset-imports", importing("", 18)) == []


def test_an_unused_import_but_never_the_default_domain():
    [finding] = check("unused-opset-import", importing("com.microsoft", 1))
    assert finding.location == "opset[com.microsoft]"
    assert check("unused-opset-import", model(SCALER, ai_onnx_ml=3)) == []


@pytest.mark.parametrize(
    ("node", "added"),
    [
        ("com.microsoft.Gelu(x)", [("com.microsoft", 1)]),
        ("ai.onnx.ml.Binarizer(x)", [("ai.onnx.ml", 1)]),
        ("ai.onnx.ml.LabelEncoder(x)", []),
        ("vendor.Custom(x)", []),
    ],
)
def test_an_import_is_added_only_if_its_version_is_certain(fix, node, added):
    assert imports(fix(model(f"{IO} {{ y = {node} }}")).proto) == [("", 18), *added]


def test_a_function_gets_the_models_opset_but_the_model_none(fix):
    before = model(f"{IO} {{ y = acme.F(x) }}" + acme_function("F", "b = Neg(a)"))
    del before.functions[0].opset_import[:]
    proto = fix(before).proto
    assert (imports(proto), imports(proto.functions[0])) == ([("", 18), ("acme", 1)], [("", 18)])
    assert fix(model(f"{IO} {{ y = Relu(x) }}", opset=None)).code == 1


def test_the_default_domain_is_imported_once_even_if_unused(fix):
    before = model(f"{IO} {{ y = com.microsoft.Gelu(x) }}", com_microsoft=1, ai_onnx=18)
    assert imports(fix(before, "--extend-select", "opsets").proto) == [
        ("", 18),
        ("com.microsoft", 1),
    ]
