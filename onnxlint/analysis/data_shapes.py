"""Which unknown sizes the data decides, such as the length of synthesized speech.

No declared size says anything of those, so what is demanded of them leaves no declared input open.
"""

from collections.abc import Collection, Mapping

from onnxlint.analysis.dependence import Dependence
from onnxlint.analysis.flow import Flow
from onnxlint.index.graph import Node, Value
from onnxlint.index.model import Model
from onnxlint.inference.contents import small_shape
from onnxlint.inference.known import known_of
from onnxlint.inference.walk import Walk
from onnxlint.symbolic.formula import variables_in
from onnxlint.symbolic.size import UNKNOWN


class DataShapes:
    def __init__(self, model: Model, walk: Walk) -> None:
        self._dependence = model.cached(Dependence)
        self._outcomes = {
            node: outcome for scope in walk.passes.values() for node, outcome in scope.outcomes
        }
        self._decided = Flow(self._is_decided, into_bodies=True)

    def reach(self, node: Node) -> bool:
        """Whether the data decides a size of one of its operands."""
        return any(self._decided[value] for value in node.reads)

    def is_data(self, value: Value, among: Collection[Value] | None = None) -> bool:
        """Whether chance decides its elements, or those of an input: any, or one `among` these."""
        reads = self._dependence.reads
        is_fed = reads(value) if among is None else any(reads(value, fed) for fed in among)
        return is_fed or self._dependence.is_random(value)

    def _is_decided(self, value: Value, sources: Mapping[Value, bool]) -> bool:
        if not _has_unknown_size(value):
            return False
        if any(sources.values()):
            return True
        if (node := value.producer) is None or (outcome := self._outcomes.get(node)) is None:
            return False
        if outcome.found:
            deciding = node.subgraphs[0].outputs[:1] if node.subgraphs else node.reads
            return any(map(self.is_data, deciding))
        return any(self.is_data(unread) for at in outcome.unread if (unread := node.input(at)))


def _has_unknown_size(value: Value) -> bool:
    """In its shape or, as in what Shape gives, among its few elements."""
    known = known_of(value)
    if known.type is None or known.type.shape is None:
        return True
    sizes = [*known.type.shape]
    if small_shape(known.type) is not None and not known.is_stored:
        sizes += known.contents or [UNKNOWN]
    is_named = all(source.kind not in ("count", "length") for source in variables_in(*sizes))
    return not is_named or None in sizes or UNKNOWN in sizes
