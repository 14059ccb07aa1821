"""ONNX Runtime's table, held against the installed release."""

from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import onnxruntime
import pytest

import onnxlint
from onnxlint.targets.catalog import built_in
from onnxlint.targets.node_limits import check_limit
from tests.models import findings
from tests.targets.onnxruntime_cases import ACCEPTED, REFUSED, Case
from tests.targets.onnxruntime_releases import BY_RELEASE

NEWEST = built_in()["onnxruntime"]


def runs(case, level=onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(case.proto.SerializeToString(), options).run(None, case.feeds)
    except Exception:
        return False
    return True


def runs_optimized(proto):
    feeds = {
        value.name: np.ones(
            value.type.shape, {"float": "float32"}.get(value.type.dtype, value.type.dtype)
        )
        for value in onnxlint.load(proto).graph.inputs
    }
    return runs(Case("", proto, feeds), onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL)


def runs_in_a_child(proto):
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        try:
            return child.submit(runs_optimized, proto).result()
        except BrokenProcessPool:
            return False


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


@pytest.mark.parametrize("pair", BY_RELEASE, ids=lambda pair: pair.words)
def test_a_limit_holds_in_its_releases_alone(pair):
    def said(proto, release):
        found = onnxlint.lint(proto, targets=[f"onnxruntime@{release}"], select=["targets"])
        return [each.message for each in found.diagnostics]

    [message] = said(pair.broken, pair.release)
    assert pair.words in message
    assert said(pair.mended, pair.release) == []
    if pair.spared:
        assert said(pair.broken, pair.spared) == []


@pytest.mark.skipif(
    not onnxruntime.__version__.startswith(f"{NEWEST.version}."), reason="another release"
)
def test_the_real_runtime_agrees_when_it_optimizes():
    for pair in (each for each in BY_RELEASE if not each.depends_on_machine):
        assert runs_optimized(pair.mended), pair.words
        assert not pair.crashes or runs_in_a_child(pair.mended)
        found = findings(pair.broken, targets=["onnxruntime"], select=["unsupported-operator"])
        runs_broken = runs_in_a_child if pair.crashes else runs_optimized
        assert runs_broken(pair.broken) != bool(found), pair.words


def test_every_limit_has_a_case_that_breaks_it():
    protos = [case.proto for case in REFUSED + ACCEPTED] + [each.broken for each in BY_RELEASE]
    nodes = [node for proto in protos for node in onnxlint.load(proto).nodes()]
    idle = [
        limit
        for limit in NEWEST.table.limits
        if not any(check_limit(limit, n) for n in nodes if n.operator in limit.operators)
    ]
    assert [(limit.operators, limit.note) for limit in idle] == []
