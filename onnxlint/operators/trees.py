"""Tree ensembles, whose nodes are rows across parallel lists."""

import numpy as np
from numpy.typing import NDArray

from onnxlint import (
    AttributeFault,
    Fault,
    IndexFault,
    InferenceContext,
    Operator,
)
from onnxlint.clauses import (
    POSITIVE,
    Bounds,
    Choices,
    Count,
    Interval,
    Lengths,
    OneOf,
    Operands,
    Requires,
    Tolerated,
    When,
    first_outside,
    leading,
    wrong_length,
)
from onnxlint.operators.kit import scores
from onnxlint.operators.kit.operands import Step
from onnxlint.operators.ml import (
    FEATURES,
    POST_TRANSFORM,
    class_count,
    classification,
    regression,
)
from onnxlint.phrases import counted

Column = NDArray[np.int64]

_EXPORT_AGAIN = "the ensemble is damaged: convert it again from the trained model"

_MODES = "BRANCH_LEQ BRANCH_LT BRANCH_GTE BRANCH_GT BRANCH_EQ BRANCH_NEQ LEAF"

_MEMBER = 6  # The mode of TreeEnsemble that tests whether a feature is in a set.


def _damaged(message: str) -> Fault:
    return AttributeFault(message, _EXPORT_AGAIN)


def _parallel(first: str, *others: str) -> Step:
    """Lists with one value for each row. An optional one may be empty."""

    def step(op: InferenceContext) -> None:
        rows = op.list_length(first) or 0
        for name in others:
            if (length := op.list_length(name)) and length != rows:
                raise wrong_length(op, name, length, (rows, f"as many as in {first}"))

    return step


def _together(*names: str, values: str) -> Step:
    """The columns of one table, if it has rows. Its `values` may be a list or a tensor."""
    either = values, f"{values}_as_tensor"
    return When(
        lambda op: any(op.list_length(name) for name in (*names, *either)),
        Requires(*names),
        OneOf(*either),
        _parallel(*names, *either),
    )


def _column(op: InferenceContext, name: str) -> Column:
    return op.node.array(name).astype(np.int64, copy=False)


def _first(is_wrong: NDArray[np.bool_]) -> int | None:
    return int(is_wrong.argmax()) if is_wrong.any() else None


def _check_features(op: InferenceContext, features: Column) -> None:
    if not features.size:
        return
    count, lowest, highest = op.size(0, -1), int(features.min()), int(features.max())
    if lowest < 0:
        raise _damaged(f"has {lowest} in nodes_featureids")
    if not op.require_at_most(highest + 1, count, 0, because="for the features that it tests"):
        given = counted(count, "feature") if isinstance(count, int) else f"{count} features"
        raise IndexFault(
            f"branches on feature {highest}, but {op.describe(0)} has {given}",
            "feed every feature that the model was trained on",
        )


def _check_ids(op: InferenceContext, name: str, count: int | None, noun: str) -> None:
    if count and (number := first_outside(op, name, Interval(0, count - 1))) is not None:
        raise _damaged(f"has {number} in {name}, but {counted(count, noun)}")


def _row_on_cycle(sources: Column, targets: Column) -> int | None:
    """A row from which a path never ends, or that such a path leads to."""
    if (sources < targets).all():  # Converters write a node before its children.
        return None
    children: list[list[int]] = [[] for _ in range(1 + max(sources.max(), targets.max()))]
    for row, child in zip(sources.tolist(), targets.tolist(), strict=True):
        children[row].append(child)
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


class _Rows:
    """Finds a node's row by the id of its tree and its own, which may be any numbers."""

    def __init__(self, trees: Column, nodes: Column) -> None:
        self._trees, self._nodes = trees, nodes
        self._width = int(nodes.max(initial=0)) + 1
        # Ids that are negative or huge would make keys overflow, so their ranks stand for them.
        ends = (int(end(initial=0)) for ids in (trees, nodes) for end in (ids.min, ids.max))
        is_plain = all(0 <= end < 2**31 for end in ends)
        self._sorted_ids = None if is_plain else (np.unique(trees), np.unique(nodes))
        keys = self._key(trees, nodes)
        self._rows = keys.argsort(kind="stable")
        self._keys = keys[self._rows]

    @property
    def repeated(self) -> int | None:
        """The first row whose ids an earlier one has."""
        later = self._rows[1:][self._keys[1:] == self._keys[:-1]]
        return int(later.min()) if later.size else None

    def __call__(self, trees: Column, nodes: Column) -> Column:
        """The first row of each, or -1."""
        if not self._rows.size:
            return np.full_like(trees, -1)
        rows = self._rows.take(self._keys.searchsorted(self._key(trees, nodes)), mode="clip")
        return np.where((self._trees[rows] == trees) & (self._nodes[rows] == nodes), rows, -1)

    def _key(self, trees: Column, nodes: Column) -> Column:
        if self._sorted_ids is None:
            return trees * self._width + nodes
        all_trees, all_nodes = self._sorted_ids
        return all_trees.searchsorted(trees) * len(all_nodes) + all_nodes.searchsorted(nodes)


def _linked_by_id(leaves: str) -> Step:
    """Before opset 5, a node is known by the id of its tree and its own."""

    def step(op: InferenceContext) -> None:
        trees, nodes = _column(op, "nodes_treeids"), _column(op, "nodes_nodeids")
        rows_of = _Rows(trees, nodes)
        if (row := rows_of.repeated) is not None:
            raise _damaged(f"has node {nodes[row]} of tree {trees[row]} twice")
        branches = np.flatnonzero(np.fromiter(op.attr("nodes_modes", ()), object) != "LEAF")
        children = []
        for name in ("nodes_truenodeids", "nodes_falsenodeids"):
            ids = _column(op, name)
            children.append(rows_of(trees[branches], ids[branches]))
            if (branch := _first(children[-1] < 0)) is not None:
                row = branches[branch]
                raise _damaged(
                    f"goes from node {nodes[row]} of tree {trees[row]} to node {ids[row]} in "
                    f"{name}, but that tree has no such node"
                )
        if (row := _row_on_cycle(np.tile(branches, 2), np.concatenate(children))) is not None:
            raise _damaged(f"has a cycle in tree {trees[row]}")
        trees, nodes = _column(op, f"{leaves}_treeids"), _column(op, f"{leaves}_nodeids")
        if (row := _first(rows_of(trees, nodes) < 0)) is not None:
            raise _damaged(
                f"has a weight for node {nodes[row]} of tree {trees[row]}, but no such node"
            )
        _check_features(op, _column(op, "nodes_featureids")[branches])

    return step


def _linked_by_position(op: InferenceContext) -> None:
    """From opset 5 on, branches and leaves are apart, and each is known by its position."""
    branches, leaves = (
        op.list_length(name) or 0 for name in ("nodes_featureids", "leaf_targetids")
    )
    sources, targets = [], []
    for side in ("true", "false"):
        ids, is_leaf = _column(op, f"nodes_{side}nodeids"), _column(op, f"nodes_{side}leafs") != 0
        counts = np.where(is_leaf, leaves, branches)
        if (row := _first((ids < 0) | (ids >= counts))) is not None:
            noun, plural = ("leaf", "leaves") if is_leaf[row] else ("node", "nodes")
            raise _damaged(
                f"goes from node {row} to {noun} {ids[row]} in nodes_{side}nodeids, but has "
                f"{counted(int(counts[row]), noun, plural)}"
            )
        sources.append(np.flatnonzero(~is_leaf))
        targets.append(ids[~is_leaf])
    if (looping := _row_on_cycle(np.concatenate(sources), np.concatenate(targets))) is not None:
        raise _damaged(f"has a cycle on the way to node {looping}")
    _check_ids(op, "tree_roots", branches, "node")
    _check_ids(op, "leaf_targetids", op.attr("n_targets"), "target")
    _check_features(op, _column(op, "nodes_featureids"))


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
    values=scores.scored(scores.rooted_forest, scores.fewer_than_two("n_targets")),
    axes=leading(),
)
classifier = Operator(
    "ai.onnx.ml::TreeEnsembleClassifier",
    OneOf("classlabels_strings", "classlabels_int64s"),
    *_by_id("class"),
    lambda op: _check_ids(op, "class_ids", class_count(op), "class label"),
    When(lambda op: op.list_length("base_values"), Lengths(base_values=_classes)),
    result=classification,
    learned=["class_weights", "base_values"],  # Not the thresholds, which may well be infinite.
    values=scores.scored(scores.forest("class"), scores.is_one_vote),
    axes=leading(),
)
regressor = Operator(
    "ai.onnx.ml::TreeEnsembleRegressor",
    Requires("n_targets"),
    Bounds(n_targets=POSITIVE),
    *_by_id("target"),
    lambda op: _check_ids(op, "target_ids", op.attr("n_targets"), "target"),
    When(lambda op: op.list_length("base_values"), Lengths(base_values=_targets)),
    Choices(aggregate_function="AVERAGE SUM MIN MAX"),
    result=regression(lambda op: op.attr("n_targets")),
    learned=["target_weights", "base_values"],
    values=scores.scored(scores.forest("target"), scores.fewer_than_two("n_targets")),
    axes=leading(),
)
