"""ONNX Runtime's table, held against the installed release."""

import onnxruntime
import pytest

import onnxlint
from onnxlint.dataflow.folding import Foldable
from onnxlint.targets.catalog import built_in
from onnxlint.targets.node_limits import check_limit
from tests.targets.onnxruntime_cases import ACCEPTED, REFUSED

NEWEST = built_in()["onnxruntime"]


def runs(case):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(case.proto.SerializeToString(), options).run(None, case.feeds)
    except Exception:
        return False
    return True


def verdict(case):
    node = onnxlint.load(case.proto).graph.nodes[0]
    return node.fault is None and NEWEST.supports(node).supported


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case.label)
def test_refused(case):
    assert verdict(case) is False


@pytest.mark.parametrize("case", ACCEPTED, ids=lambda case: case.label)
def test_accepted(case):
    assert verdict(case) is not False


@pytest.mark.skipif(
    not onnxruntime.__version__.startswith(f"{NEWEST.version}."), reason="another release"
)
def test_the_real_runtime_agrees():
    assert [case.label for case in REFUSED if runs(case)] == []
    assert [case.label for case in ACCEPTED if not runs(case)] == []


def test_every_limit_has_a_case_that_breaks_it():
    nodes = [onnxlint.load(case.proto).graph.nodes[0] for case in REFUSED + ACCEPTED]
    idle = [
        limit
        for limit in NEWEST.table.limits
        if not any(
            check_limit(limit, n, Foldable()) for n in nodes if n.operator in limit.operators
        )
    ]
    assert [(limit.operators, limit.note) for limit in idle] == []
