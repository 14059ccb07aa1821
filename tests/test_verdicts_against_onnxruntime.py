"""Working nodes, each with one change, judged by onnxlint and by running them."""

import random
from pathlib import Path

import pytest

import onnxlint
from tests.calls import call, remarks
from tests.mutation import changes, in_children, works

NODES = (Path(__file__).parent / "operators/working_nodes.txt").read_text().splitlines()
CHANGES_PER_NODE = 4


@pytest.fixture(scope="module")
def mutants():
    """A description of each, whether it works, and whether onnxlint finds a fault in its node."""
    generator = random.Random(1)
    models = {
        f"{node}: {change}": make()
        for node in NODES
        for change, make in generator.sample(list(changes(call(node))), CHANGES_PER_NODE)
    }
    faults = [bool(onnxlint.load(each).graph.nodes[0].fault) for each in models.values()]
    return list(zip(models, in_children(works, list(models.values())), faults, strict=True))


def test_the_unchanged_nodes_work_and_get_no_finding():
    ran = in_children(works, [call(node) for node in NODES])
    assert [node for node, ok in zip(NODES, ran, strict=True) if not ok or remarks(node)] == []


def test_no_node_that_works_is_blamed(mutants):
    working = [(name, blamed) for name, ran, blamed in mutants if ran]
    assert len(working) > len(mutants) / 4
    assert [name for name, blamed in working if blamed] == []


def test_nearly_every_node_that_fails_is_blamed(mutants):
    """The rest are valid, and meet a limit of ONNX Runtime: they are for its target to report."""
    failing = [(name, blamed) for name, ran, blamed in mutants if not ran]
    missed = [name for name, blamed in failing if not blamed]
    assert len(failing) > len(mutants) / 4
    assert len(missed) < 0.05 * len(failing), missed
