import pytest
from onnx import helper

from onnxlint.testing import check
from tests.calls import assert_only_the_first_is_blamed, call

BY_ID = """ml.TreeEnsembleRegressor <
    n_targets=1, nodes_treeids=[0,0,0], nodes_nodeids=[0,1,2], nodes_featureids=[1,0,0],
    nodes_modes=["BRANCH_LEQ","LEAF","LEAF"], nodes_values=[0.5,0.0,0.0],
    nodes_truenodeids=[1,0,0], nodes_falsenodeids=[2,0,0],
    target_treeids=[0,0], target_nodeids=[1,2], target_ids=[0,0], target_weights=[1.0,2.0]
> (float[N,2])"""
BY_POSITION = """ml.TreeEnsemble@5 <
    n_targets=1, tree_roots=[0], nodes_featureids=[0,1],
    nodes_modes=uint8[2] {0,0}, nodes_splits=float[2] {0.5,0.5},
    nodes_truenodeids=[1,0], nodes_trueleafs=[0,1],
    nodes_falsenodeids=[2,1], nodes_falseleafs=[1,1],
    leaf_targetids=[0,0,0], leaf_weights=float[3] {1,2,3}
> (float[N,2])"""


@pytest.mark.parametrize(
    ("ensemble", "right", "wrong", "words"),
    [
        (BY_ID, "[0.5,0.0,0.0]", "[0.5,0.0]", "2 values in nodes_values"),
        (BY_ID, "falsenodeids=[2", "falsenodeids=[7", "from node 0 of tree 0 to node 7"),
        (BY_ID, "falsenodeids=[2", "falsenodeids=[0", "a cycle in tree 0"),
        (BY_ID, "[0,1,2]", "[0,1,1]", "node 1 of tree 0 twice"),
        (BY_ID, "target_nodeids=[1", "target_nodeids=[5", "a weight for node 5"),
        (BY_ID, "target_ids=[0", "target_ids=[1", "1 in target_ids, but 1 target"),
        (BY_ID, "BRANCH_LEQ", "BRANCH_LE", 'did you mean "BRANCH_LEQ"?'),
        (BY_ID, "target_treeids=[0,0],", "", "needs target_treeids"),
        (BY_POSITION, "falsenodeids=[2", "falsenodeids=[3", "to leaf 3"),
        (BY_POSITION, "trueleafs=[0,1]", "trueleafs=[0,0]", "a cycle"),
        (BY_POSITION, "roots=[0]", "roots=[2]", "2 in tree_roots, but 2 nodes"),
        (BY_POSITION, "{0,0}", "{0,6}", "membership_values has 0 sets"),
    ],
    ids=lambda value: value if len(value) < 40 else value.split()[0],
)
def test_a_damaged_ensemble(ensemble, right, wrong, words):
    pair = ensemble.replace(right, f"«{wrong}|{right}»")
    assert_only_the_first_is_blamed(pair, "invalid-attribute-value", words)


@pytest.mark.parametrize("ensemble", [BY_ID, BY_POSITION], ids=["by id", "by position"])
def test_a_branch_needs_its_feature(ensemble):
    pair = ensemble.replace("[N,2]", "[N,«1|2»]")
    assert_only_the_first_is_blamed(pair, "index-out-of-range", "feature 1, but")


def test_ids_may_be_any_numbers_and_children_may_come_first():
    far = 2**62
    shuffled = f"""ml.TreeEnsembleRegressor <
        n_targets=1, nodes_treeids=[{far},-1,{far},{far}], nodes_nodeids=[{far},9,-5,0],
        nodes_featureids=[0,0,0,1], nodes_modes=["LEAF","LEAF","LEAF","BRANCH_LEQ"],
        nodes_values=[0.0,0.0,0.0,0.5],
        nodes_truenodeids=[0,0,0,{far}], nodes_falsenodeids=[0,0,0,«9|-5»],
        target_treeids=[{far},-1], target_nodeids=[-5,9], target_ids=[0,0], target_weights=[1.0,2.0]
    > (float[N,2])"""
    assert_only_the_first_is_blamed(shuffled, "invalid-attribute-value", f"tree {far} to node 9")


def test_a_deep_tree_whose_branches_share_their_children_is_walked_once():
    depth = 20_000
    children = [*range(1, depth), 0]
    columns = {
        "nodes_treeids": [0] * depth,
        "nodes_nodeids": range(depth),
        "nodes_featureids": [0] * depth,
        "nodes_modes": ["BRANCH_LEQ"] * (depth - 1) + ["LEAF"],
        "nodes_values": [0.0] * depth,
        "nodes_truenodeids": children,
        "nodes_falsenodeids": children,
    }
    model = call(BY_ID)
    for attribute in model.graph.node[0].attribute:
        if attribute.name in columns:
            attribute.CopyFrom(helper.make_attribute(attribute.name, columns[attribute.name]))
    assert check("invalid-attribute-value", model) == []
