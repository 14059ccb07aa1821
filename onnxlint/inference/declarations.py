"""Holding what the model declares of a value against what is inferred for it."""

from collections.abc import Iterator

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.observation import Effect, Observation
from onnxlint.index.types import Type
from onnxlint.inference import merging
from onnxlint.inference.known import Knowledge, Known, known_of, named, with_sizes
from onnxlint.inference.merging import Pick
from onnxlint.observations import Contradiction


class Declarations:
    def __init__(self, known: Knowledge) -> None:
        self._known = known
        self._completed: dict[tuple[Known, Type, Pick | None], Known] = {}
        # Each value that follows from a contradicted declaration, and the value that had it.
        self._cause: dict[Value, Value] = {}
        self._wrong_dtype: set[Value] = set()
        # The values with a declared number that was set aside, and that the checker would use.
        self.overruled: list[Value] = []

    def reconcile(self, value: Value, pick: Pick | None) -> Observation[Contradiction] | None:
        """Completes `value.type` from its declaration, or says how they contradict each other.

        `pick` chooses between their sizes; without it, the declared shape is only checked.
        """
        declared, inferred = value.declared_type, value.type
        if declared == inferred:
            return None
        if declared and declared.kind == "sparse_tensor" and value.initializer:
            declared = declared._replace(kind="tensor")
        # Runtimes and the checker ignore a function's value_info: it fits one call at best.
        in_function = value.graph.kind == "function"
        if in_function:
            declared = declared and merging.shapeless(declared)
        wrong_kind = merging.kinds_differ(inferred, declared)
        if wrong_kind or merging.shapes_differ(inferred, declared):
            return None if in_function else self._contradiction(value, wrong_kind)
        assert declared
        if (key := (known_of(value), declared, pick)) not in self._completed:
            self._completed[key] = self._complete(*key)
        value._known = self._completed[key]
        value.type = value._known.public
        if _sets_number_aside(value.type, declared):
            self.overruled.append(value)
        return None

    def follow(self, node: Node) -> bool:
        """Passes doubt on to the node's outputs. Returns whether an input's type is in doubt."""
        cause = next(filter(None, map(self._cause.get, node.reads)), None) if self._cause else None
        if cause is None:
            return False
        for value in filter(None, node.outputs):
            self._cause[value] = cause
        return cause in self._wrong_dtype

    def _complete(self, known: Known, declared: Type, pick: Pick | None) -> Known:
        usable = with_sizes(declared, named)
        other = usable if pick else merging.shapeless(usable)
        type_ = merging.completed(known.type, other, pick or merging.any_size)
        return self._known(type_, known.contents, known.extremes, known.is_stored, known.items)

    def _contradiction(self, value: Value, wrong_kind: bool) -> Observation[Contradiction]:
        assert value.declared_type and value.type
        cause = self._cause.setdefault(value, value)
        if wrong_kind:
            self._wrong_dtype.add(cause)
        detail = Contradiction(value, value.declared_type, value.type, not wrong_kind, cause)
        effect: Effect = "fails" if wrong_kind or value.initializer else "runs"
        return Observation(value.producer or value, detail, effect)


def refuted_redeclarations(graph: Graph) -> Iterator[Observation[Contradiction]]:
    """A subgraph's declarations of outer values, which runtimes merge with the real types."""
    for value, declared in graph._redeclared.items():
        wrong_kind = merging.kinds_differ(value.type, declared)
        if value.type and (wrong_kind or merging.shapes_differ(value.type, declared)):
            detail = Contradiction(value, declared, value.type, not wrong_kind, value)
            yield Observation(graph, detail, "fails" if wrong_kind else "runs")


def _sets_number_aside(kept: Type | None, declared: Type | None) -> bool:
    if kept is None or declared is None or not declared.shape:
        return False
    sizes = kept.shape or (None,) * len(declared.shape)
    return any(isinstance(d, int) and d != k for d, k in zip(declared.shape, sizes, strict=True))
