"""Contracts of tree ensembles, whose nodes are rows across parallel lists."""

from collections.abc import Sequence

from onnxlint.inference.contracts.clauses import (
    POSITIVE,
    Bounds,
    Choices,
    Clause,
    Contracts,
    Lengths,
    OneOf,
    Operands,
    Requires,
    Span,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.attributes import Count, wrong_length
from onnxlint.inference.contracts.clauses.named import length_of
from onnxlint.inference.contracts.clauses.numbers import first_outside
from onnxlint.inference.contracts.ml import FEATURES, POST_TRANSFORM, class_count, feature_count
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site
from onnxlint.phrases import counted

_EXPORT_AGAIN = "the ensemble is damaged: convert it again from the trained model"
_MODES = "BRANCH_LEQ BRANCH_LT BRANCH_GTE BRANCH_GT BRANCH_EQ BRANCH_NEQ LEAF"
_MEMBER = 6  # The mode of TreeEnsemble that tests whether a feature is in a set.


def _damaged(message: str) -> Fault:
    return Fault(Kind.ATTRIBUTE_VALUE, message, _EXPORT_AGAIN)


def _parallel(first: str, *others: str) -> Clause:
    """Lists with one value for each row. An optional one may be empty."""

    def clause(site: Site) -> None:
        rows = length_of(site, first) or 0
        for name in others:
            if (length := length_of(site, name)) and length != rows:
                raise wrong_length(site, name, length, (rows, f"as many as in {first}"))

    return clause


def _together(*names: str, values: str) -> Clause:
    """The columns of one table, if it has rows. Its `values` may be a list or a tensor."""
    either = values, f"{values}_as_tensor"
    return When(
        lambda site: any(length_of(site, name) for name in (*names, *either)),
        Requires(*names),
        OneOf(*either),
        _parallel(*names, *either),
    )


def _check_features(site: Site, features: Sequence[int]) -> None:
    count, lowest, highest = feature_count(site), min(features, default=0), max(features, default=0)
    if lowest < 0:
        raise _damaged(f"has {lowest} in nodes_featureids")
    if features and count is not None and highest >= count:
        raise Fault(
            Kind.INDEX,
            f"branches on feature {highest}, but {site.describe(0)} has "
            f"{counted(count, 'feature')}",
            "feed every feature that the model was trained on",
        )


def _check_ids(site: Site, name: str, count: int | None, noun: str) -> None:
    if count and (number := first_outside(site, name, Span(0, count - 1))) is not None:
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


def _keys(site: Site, prefix: str) -> list[tuple[int, int]]:
    trees, nodes = site.attr(f"{prefix}_treeids", ()), site.attr(f"{prefix}_nodeids", ())
    return list(zip(trees, nodes, strict=False))


def _linked_by_id(leaves: str) -> Clause:
    """Before opset 5, a node is known by the id of its tree and its own."""

    def clause(site: Site) -> None:
        keys = _keys(site, "nodes")
        rows: dict[tuple[int, int], int] = {}
        for row, key in enumerate(keys):
            if rows.setdefault(key, row) != row:
                raise _damaged(f"has node {key[1]} of tree {key[0]} twice")
        branches = [row for row, mode in enumerate(site.attr("nodes_modes", ())) if mode != "LEAF"]
        children: list[list[int]] = [[] for _ in keys]
        for name in ("nodes_truenodeids", "nodes_falsenodeids"):
            ids = site.attr(name, ())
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
        for tree, node in _keys(site, leaves):
            if (tree, node) not in rows:
                raise _damaged(f"has a weight for node {node} of tree {tree}, but no such node")
        features = site.attr("nodes_featureids", ())
        _check_features(site, [features[row] for row in branches])

    return clause


def _linked_by_position(site: Site) -> None:
    """From opset 5 on, branches and leaves are apart, and each is known by its position."""
    branches, leaves = len(site.attr("nodes_featureids")), len(site.attr("leaf_targetids"))
    children: list[list[int]] = [[] for _ in range(branches)]
    for side in ("true", "false"):
        ids, are_leaves = site.attr(f"nodes_{side}nodeids"), site.attr(f"nodes_{side}leafs")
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
    _check_ids(site, "tree_roots", branches, "node")
    _check_ids(site, "leaf_targetids", site.attr("n_targets"), "target")
    _check_features(site, site.attr("nodes_featureids"))


def _modes_and_sets(site: Site) -> None:
    """Each set in `membership_values` ends with a NaN."""
    modes, members = site.attr("nodes_modes"), site.attr("membership_values")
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


def _by_id(leaves: str) -> list[Clause]:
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


def _targets(site: Site) -> Count | None:
    count = site.attr("n_targets")
    return (count, "one for each target") if count else None


def _classes(site: Site) -> Count | None:
    count = class_count(site)
    return (count, "one for each class label") if count > 2 else None


CONTRACTS: Contracts = {
    "TreeEnsemble": [
        Operands(X="batch features"),
        Requires("n_targets"),
        Bounds(n_targets=POSITIVE, aggregate_function=Span(0, 3), post_transform=Span(0, 4)),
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
    ],
    "TreeEnsembleClassifier": [
        OneOf("classlabels_strings", "classlabels_int64s"),
        *_by_id("class"),
        lambda site: _check_ids(site, "class_ids", class_count(site), "class label"),
        When(lambda site: length_of(site, "base_values"), Lengths(base_values=_classes)),
    ],
    "TreeEnsembleRegressor": [
        Requires("n_targets"),
        Bounds(n_targets=POSITIVE),
        *_by_id("target"),
        lambda site: _check_ids(site, "target_ids", site.attr("n_targets"), "target"),
        When(lambda site: length_of(site, "base_values"), Lengths(base_values=_targets)),
        Choices(aggregate_function="AVERAGE SUM MIN MAX"),
    ],
}
