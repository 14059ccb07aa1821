"""Tree ensembles, whose nodes are rows across parallel lists."""

from collections.abc import Sequence

from onnxlint import AttributeFault, Fault, IndexFault, InferenceContext, Operator
from onnxlint.operators.clauses.attributes import (
    Choices,
    Count,
    Lengths,
    OneOf,
    Requires,
    wrong_length,
)
from onnxlint.operators.clauses.conditions import Tolerated, When
from onnxlint.operators.clauses.numbers import POSITIVE, Bounds, Interval, first_outside
from onnxlint.operators.clauses.patterns import Operands
from onnxlint.operators.kit.operands import Step, length_of
from onnxlint.operators.ml import (
    FEATURES,
    POST_TRANSFORM,
    class_count,
    classification,
    feature_count,
    regression,
)
from onnxlint.phrases import counted

_EXPORT_AGAIN = "the ensemble is damaged: convert it again from the trained model"

_MODES = "BRANCH_LEQ BRANCH_LT BRANCH_GTE BRANCH_GT BRANCH_EQ BRANCH_NEQ LEAF"

_MEMBER = 6  # The mode of TreeEnsemble that tests whether a feature is in a set.


def _damaged(message: str) -> Fault:
    return AttributeFault(message, _EXPORT_AGAIN)


def _parallel(first: str, *others: str) -> Step:
    """Lists with one value for each row. An optional one may be empty."""

    def step(op: InferenceContext) -> None:
        rows = length_of(op, first) or 0
        for name in others:
            if (length := length_of(op, name)) and length != rows:
                raise wrong_length(op, name, length, (rows, f"as many as in {first}"))

    return step


def _together(*names: str, values: str) -> Step:
    """The columns of one table, if it has rows. Its `values` may be a list or a tensor."""
    either = values, f"{values}_as_tensor"
    return When(
        lambda op: any(length_of(op, name) for name in (*names, *either)),
        Requires(*names),
        OneOf(*either),
        _parallel(*names, *either),
    )


def _check_features(op: InferenceContext, features: Sequence[int]) -> None:
    count, lowest, highest = feature_count(op), min(features, default=0), max(features, default=0)
    if lowest < 0:
        raise _damaged(f"has {lowest} in nodes_featureids")
    if features and count is not None and highest >= count:
        raise IndexFault(
            f"branches on feature {highest}, but {op.describe(0)} has {counted(count, 'feature')}",
            "feed every feature that the model was trained on",
        )


def _check_ids(op: InferenceContext, name: str, count: int | None, noun: str) -> None:
    if count and (number := first_outside(op, name, Interval(0, count - 1))) is not None:
        raise _damaged(f"has {number} in {name}, but {counted(count, noun)}")


def _row_on_cycle(children: Sequence[Sequence[int]]) -> int | None:
    """A row from which a path never ends, or that such a path leads to."""
    parents = [0] * len(children)
    for each in children:
        for child in each:
            parents[child] += 1
    ready = [row for row, count in enumerate(parents) if not count]
    while ready:
        for child in children[ready.pop()]:
            parents[child] -= 1
            if not parents[child]:
                ready.append(child)
    return next((row for row, count in enumerate(parents) if count and children[row]), None)


def _keys(op: InferenceContext, prefix: str) -> list[tuple[int, int]]:
    trees, nodes = op.attr(f"{prefix}_treeids", ()), op.attr(f"{prefix}_nodeids", ())
    return list(zip(trees, nodes, strict=False))


def _linked_by_id(leaves: str) -> Step:
    """Before opset 5, a node is known by the id of its tree and its own."""

    def step(op: InferenceContext) -> None:
        keys = _keys(op, "nodes")
        rows: dict[tuple[int, int], int] = {}
        for row, key in enumerate(keys):
            if rows.setdefault(key, row) != row:
                raise _damaged(f"has node {key[1]} of tree {key[0]} twice")
        branches = [row for row, mode in enumerate(op.attr("nodes_modes", ())) if mode != "LEAF"]
        children: list[list[int]] = [[] for _ in keys]
        for name in ("nodes_truenodeids", "nodes_falsenodeids"):
            ids = op.attr(name, ())
            for row in branches:
                tree, node = keys[row]
                if (child := rows.get((tree, ids[row]))) is None:
                    raise _damaged(
                        f"goes from node {node} of tree {tree} to node {ids[row]} in {name}, "
                        "but that tree has no such node"
                    )
                children[row].append(child)
        if (looping := _row_on_cycle(children)) is not None:
            raise _damaged(f"has a cycle in tree {keys[looping][0]}")
        for tree, node in _keys(op, leaves):
            if (tree, node) not in rows:
                raise _damaged(f"has a weight for node {node} of tree {tree}, but no such node")
        features = op.attr("nodes_featureids", ())
        _check_features(op, [features[row] for row in branches])

    return step


def _linked_by_position(op: InferenceContext) -> None:
    """From opset 5 on, branches and leaves are apart, and each is known by its position."""
    branches, leaves = len(op.attr("nodes_featureids")), len(op.attr("leaf_targetids"))
    children: list[list[int]] = [[] for _ in range(branches)]
    for side in ("true", "false"):
        ids, are_leaves = op.attr(f"nodes_{side}nodeids"), op.attr(f"nodes_{side}leafs")
        for row, (child, is_leaf) in enumerate(zip(ids, are_leaves, strict=False)):
            count = leaves if is_leaf else branches
            if not 0 <= child < count:
                noun, plural = ("leaf", "leaves") if is_leaf else ("node", "nodes")
                raise _damaged(
                    f"goes from node {row} to {noun} {child} in nodes_{side}nodeids, but has "
                    f"{counted(count, noun, plural)}"
                )
            if not is_leaf:
                children[row].append(child)
    if (looping := _row_on_cycle(children)) is not None:
        raise _damaged(f"has a cycle on the way to node {looping}")
    _check_ids(op, "tree_roots", branches, "node")
    _check_ids(op, "leaf_targetids", op.attr("n_targets"), "target")
    _check_features(op, op.attr("nodes_featureids"))


def _modes_and_sets(op: InferenceContext) -> None:
    """Each set in `membership_values` ends with a NaN."""
    modes, members = op.attr("nodes_modes"), op.attr("membership_values")
    if modes.fault or modes.dtype != "uint8" or (members and members.fault):
        return
    if (highest := max((c.max(initial=0) for c in modes.chunks()), default=0)) > _MEMBER:
        raise _damaged(f"has {highest} in nodes_modes, where a mode is from 0 to {_MEMBER}")
    tests = sum(int((chunk == _MEMBER).sum()) for chunk in modes.chunks())
    sets = sum(int((chunk != chunk).sum()) for chunk in members.chunks()) if members else 0
    if sets < tests:
        raise _damaged(
            f"tests for membership in {counted(tests, 'node')}, but membership_values has "
            f"{counted(sets, 'set')}"
        )


def _by_id(leaves: str) -> list[Step]:
    links = ("nodes_treeids", "nodes_featureids", "nodes_truenodeids", "nodes_falsenodeids")
    weights = f"{leaves}_weights"
    return [
        FEATURES,
        Tolerated(Requires("nodes_nodeids")),
        _together("nodes_nodeids", "nodes_modes", *links, values="nodes_values"),
        _together(f"{leaves}_ids", f"{leaves}_treeids", f"{leaves}_nodeids", values=weights),
        Choices(nodes_modes=f"{_MODES} BRANCH_MEMBER"),
        _linked_by_id(leaves),
        Tolerated(
            _parallel(
                "nodes_nodeids",
                "nodes_missing_value_tracks_true",
                "nodes_hitrates",
                "nodes_hitrates_as_tensor",
            )
        ),
        POST_TRANSFORM,
    ]


def _targets(op: InferenceContext) -> Count | None:
    count = op.attr("n_targets")
    return (count, "one for each target") if count else None


def _classes(op: InferenceContext) -> Count | None:
    count = class_count(op)
    return (count, "one for each class label") if count > 2 else None


ensemble = Operator(
    "ai.onnx.ml::TreeEnsemble",
    Operands(X="batch features"),
    Requires("n_targets"),
    Bounds(n_targets=POSITIVE, aggregate_function=Interval(0, 3), post_transform=Interval(0, 4)),
    Lengths(
        **dict.fromkeys(
            (
                *("nodes_modes", "nodes_splits", "nodes_truenodeids", "nodes_trueleafs"),
                *("nodes_falsenodeids", "nodes_falseleafs", "nodes_hitrates"),
                "nodes_missing_value_tracks_true",
            ),
            "nodes_featureids",
        ),
        leaf_weights="leaf_targetids",
    ),
    _modes_and_sets,
    _linked_by_position,
)
classifier = Operator(
    "ai.onnx.ml::TreeEnsembleClassifier",
    OneOf("classlabels_strings", "classlabels_int64s"),
    *_by_id("class"),
    lambda op: _check_ids(op, "class_ids", class_count(op), "class label"),
    When(lambda op: length_of(op, "base_values"), Lengths(base_values=_classes)),
    result=classification,
)
regressor = Operator(
    "ai.onnx.ml::TreeEnsembleRegressor",
    Requires("n_targets"),
    Bounds(n_targets=POSITIVE),
    *_by_id("target"),
    lambda op: _check_ids(op, "target_ids", op.attr("n_targets"), "target"),
    When(lambda op: length_of(op, "base_values"), Lengths(base_values=_targets)),
    Choices(aggregate_function="AVERAGE SUM MIN MAX"),
    result=regression(lambda op: op.attr("n_targets")),
)
