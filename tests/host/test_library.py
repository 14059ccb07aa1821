import gc
import pickle
import weakref

import pytest

import onnxlint
from tests.models import broken, healthy, saved


def test_a_result_is_plain_data(project):
    result = onnxlint.lint([saved(broken(), project / "m.onnx")])
    assert pickle.loads(pickle.dumps(result)) == result
    assert result.rules["type-mismatch"].summary.startswith("An operator gets a type")
    assert (result.exit_code(), result.exit_code("never")) == (1, 0)


def test_a_model_is_freed_when_it_is_done(project, monkeypatch):
    seen = []
    monkeypatch.setattr(
        "onnxlint.Model.size_names", property(lambda m: seen.append(weakref.ref(m)) or set())
    )
    result = onnxlint.lint(saved(broken(), project / "m.onnx"))
    gc.collect()
    assert result.diagnostics and seen[0]() is None


def test_a_proto_is_left_as_it_was(project):
    proto = broken()
    [finding] = onnxlint.lint(proto, options={"type-mismatch": {"severity": "info"}}).diagnostics
    assert (finding.file, finding.severity) == ("<model>", "info")
    assert proto == broken()


def test_dims_bind_named_sizes():
    assert onnxlint.load(healthy(), dims={"N": 8}).graph.outputs[0].type.shape == (8, 4)


@pytest.mark.parametrize("function", [onnxlint.lint, onnxlint.load])
def test_what_cannot_start_raises(project, function):
    with pytest.raises(onnxlint.Error, match='unknown input size "n"; did you mean "N"'):
        function(healthy(), dims={"n": 8})
    with pytest.raises(onnxlint.Error, match="absent"):
        function("absent.onnx")


def test_a_proto_nested_deeper_than_any_file_can_be(project):
    proto = healthy()
    graph = proto.graph
    for _ in range(1000):
        graph = graph.node.add().attribute.add(name="body", type="GRAPH").g
        graph.name = "inner"
    assert [each.rule for each in onnxlint.lint(proto).diagnostics] == ["limit-exceeded"]
