"""Which vertex of the new model is which of the old.

Each vertex has several signatures, from strict to lax. In turn, each pairs the vertices that alone
have it, and then the pairs spread to their neighbours. An edit changes what lies above the vertices
after it, and what lies below those before it, but never both: so all but the edit pair up at once.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from onnxlint.describe.diff.network import Edge, Vertex
from onnxlint.index.tensor import Tensor

Signatures = Mapping[Vertex, Hashable]
Digest = Callable[[Tensor], Hashable]

_RADIUS = 3  # How far a vertex's surroundings reach.


def match(old: Sequence[Vertex], new: Sequence[Vertex], digest: Digest) -> dict[Vertex, Vertex]:
    """Each vertex of either side that has a partner, and that partner."""
    matching = _Matching(old, new)
    both = [*old, *new]
    form, exact = _Labels(both, lambda tensor: tensor.shape), _Labels(both, digest)
    weighted = list(filter(_has_many_weights, both))
    by_name = {v: (v.kind, v.node.name) for v in both if v.node and v.node.name}
    by_kind = {vertex: (vertex.kind, vertex.scope) for vertex in both}
    matching.pair_all((a, b) for a, b in _alone(old, new, by_kind) if not a.node)
    # Each with whether it is telling enough to pair vertices that have no paired neighbour.
    stages: list[tuple[Callable[[], Signatures], bool]] = [
        (lambda: {vertex: (form.above[vertex], form.below[vertex]) for vertex in both}, True),
        (lambda: exact.above, True),
        (lambda: exact.below, True),
        (lambda: {vertex: exact.own[vertex] for vertex in weighted}, True),
        (lambda: exact.around, True),
        (lambda: form.above, True),
        (lambda: form.below, True),
        (lambda: form.around, True),
        (lambda: exact.own, False),
        (lambda: form.own, False),
        (lambda: by_name, True),
        (lambda: by_kind, False),
    ]
    for signatures, anchors in stages:
        if len(matching.partners) == 2 * min(len(old), len(new)):
            return matching.partners
        matching.add_stage(signatures(), anchors)
    matching.pair_twins(exact.above, anywhere=True)
    matching.pair_twins(form.own, anywhere=False)
    matching.pair_replacements()
    return matching.partners


def _has_many_weights(vertex: Vertex) -> bool:
    return any(isinstance(given, Tensor) and given.size > 8 for given in vertex.operands.values())


class _Labels:
    """Hashes of each vertex, with as much of its weights as `of_weight` tells."""

    def __init__(self, vertices: Sequence[Vertex], of_weight: Digest) -> None:
        self._vertices = vertices
        self._of_weight = of_weight

    @cached_property
    def own(self) -> dict[Vertex, int]:
        def label(vertex: Vertex) -> int:
            node, operands = vertex.node, vertex.operands.items()
            specs = node.schema.attributes if node and node.schema else {}
            settings = frozenset(
                (name, repr(value))  # The hashes of -1 and -2 are equal, and those of NaN are not.
                for name, value in vertex.settings.items()
                if name not in specs or specs[name].default != value
            )
            weights = ((role, self._of_weight(t)) for role, t in operands if type(t) is Tensor)
            return hash((vertex.kind, vertex.scope, settings, frozenset(weights)))

        return {vertex: label(vertex) for vertex in self._vertices}

    @cached_property
    def above(self) -> dict[Vertex, int]:
        """With all that it is computed from."""
        found: dict[Vertex, int] = {}
        for vertex in self._vertices:
            found[vertex] = _combined(self.own[vertex], vertex.sources, found)
        return found

    @cached_property
    def below(self) -> dict[Vertex, int]:
        """With all that is computed from it."""
        found: dict[Vertex, int] = {}
        for vertex in reversed(self._vertices):
            found[vertex] = _combined(self.own[vertex], vertex.readers, found)
        return found

    @cached_property
    def around(self) -> dict[Vertex, int]:
        found = self.own
        for _ in range(_RADIUS):
            found = {
                vertex: _combined(_combined(label, vertex.sources, found), vertex.readers, found)
                for vertex, label in found.items()
            }
        return found


def _combined(own: int, edges: Iterable[Edge], known: Mapping[Vertex, int]) -> int:
    return hash((own, *sorted((role, at, known.get(other, 0)) for role, at, other in edges)))


def _groups(
    old: Iterable[Vertex], new: Iterable[Vertex], signatures: Signatures
) -> Iterable[tuple[list[Vertex], list[Vertex]]]:
    groups: dict[Hashable, tuple[list[Vertex], list[Vertex]]] = defaultdict(lambda: ([], []))
    for side, vertices in enumerate((old, new)):
        for vertex in vertices:
            if vertex in signatures:
                groups[signatures[vertex]][side].append(vertex)
    return groups.values()


def _alone(
    old: Iterable[Vertex], new: Iterable[Vertex], signatures: Signatures
) -> list[tuple[Vertex, Vertex]]:
    return [(a[0], b[0]) for a, b in _groups(old, new, signatures) if len(a) == len(b) == 1]


class _Matching:
    def __init__(self, old: Sequence[Vertex], new: Sequence[Vertex]) -> None:
        self.partners: dict[Vertex, Vertex] = {}
        self._sides = self._old, self._new = old, new
        self._stages: list[Signatures] = []
        self._twins: Signatures = {}

    def pair_all(self, pairs: Iterable[tuple[Vertex, Vertex]]) -> None:
        for a, b in pairs:
            self.partners[a], self.partners[b] = b, a

    def add_stage(self, signatures: Signatures, anchors: bool) -> None:
        self._stages.append(signatures)
        if anchors:
            self.pair_all(_alone(self._single(self._old), self._single(self._new), signatures))
        self._spread(self._old)

    def pair_twins(self, signatures: Signatures, anywhere: bool) -> None:
        """Neighbours of a pair that nothing tells apart, such as dead ones, in their order."""
        self._twins = signatures
        self._spread(self._old)
        old, new = ([v for v in self._single(side) if not v.sources] for side in self._sides)
        groups = _groups(old, new, signatures) if anywhere else ()
        self.pair_all(roots := [pair for group in groups for pair in zip(*group, strict=False)])
        self._spread(a for a, _ in roots)

    def pair_replacements(self) -> None:
        """Another operator in the very same place."""
        old, new = ([v for v in self._single(side) if v.node] for side in self._sides)
        places = {v: self._place(v, self.partners.get) for v in old}
        places |= {v: self._place(v, lambda vertex: vertex) for v in new}
        self.pair_all(_alone(old, new, {v: place for v, place in places.items() if place}))

    def _place(self, vertex: Vertex, in_new: Callable[[Vertex], Vertex | None]) -> Hashable:
        sources = frozenset((at, in_new(other)) for _, at, other in vertex.sources)
        readers = frozenset((role, at, in_new(other)) for role, at, other in vertex.readers)
        return (vertex.scope, sources, readers) if sources or readers else None

    def _single(self, vertices: Iterable[Vertex]) -> list[Vertex]:
        return [vertex for vertex in vertices if vertex not in self.partners]

    def _spread(self, start: Iterable[Vertex]) -> None:
        pending = deque(vertex for vertex in start if vertex in self.partners)
        while pending:
            vertex = pending.popleft()
            if not (ours := self._single_neighbours(vertex)):
                continue
            theirs = self._single_neighbours(self.partners[vertex])
            for edge, old in ours.items():
                for signatures in self._stages if edge in theirs else ():
                    pairs = _alone(self._single(old), self._single(theirs[edge]), signatures)
                    self.pair_all(pairs)
                    pending.extend(a for a, _ in pairs)
                twins = _groups(self._single(old), self._single(theirs[edge]), self._twins)
                pairs = [pair for group in twins for pair in zip(*group, strict=False)]
                self.pair_all(pairs)
                pending.extend(a for a, _ in pairs)

    def _single_neighbours(self, vertex: Vertex) -> dict[Hashable, list[Vertex]]:
        found: dict[Hashable, list[Vertex]] = defaultdict(list)
        for direction, edges in enumerate((vertex.sources, vertex.readers)):
            for role, position, other in edges:
                if other not in self.partners:
                    found[direction, role, position].append(other)
        return found
