"""Which nodes a runtime removes while it loads a model, before it looks for their kernels."""

from collections.abc import Collection

from onnxlint import Graph, Node, Value
from onnxlint.targets import operands
from onnxlint.targets.format import Pruned


class Pruning:
    """One runtime's, on one model."""

    def __init__(self, kinds: Collection[Pruned]) -> None:
        self._kinds = kinds
        self._gone: dict[Graph, dict[Node, Pruned]] = {}

    def why(self, node: Node) -> Pruned | None:
        """`None` if the node stays."""
        if not self._kinds:
            return None
        if (owner := node.graph.owner) and (why := self.why(owner) or self._untaken(node.graph)):
            return why
        if node.graph not in self._gone:
            self._gone[node.graph] = self._unread(node.graph)
        is_skipped = "no-op" in self._kinds and _is_no_op(node)
        return self._gone[node.graph].get(node, "no-op" if is_skipped else None)

    def _untaken(self, graph: Graph) -> Pruned | None:
        owner = graph.owner
        if "untaken" in self._kinds and graph.reach == "never" and owner and owner.op_type == "If":
            condition = owner.input(0)
            return "untaken" if condition and not operands.varies(condition) else None
        return None

    def _unread(self, graph: Graph) -> dict[Node, Pruned]:
        """Removing a node may leave those that feed it unread in turn."""
        gone: dict[Node, Pruned] = {}
        pending = list(graph.nodes)
        while pending:
            node = pending.pop()
            if node not in gone and (why := self._why_unread(node, gone)):
                gone[node] = why
                sources = (value.producer for value in node.reads if value.graph is graph)
                pending += filter(None, sources)
        return gone

    def _why_unread(self, node: Node, gone: dict[Node, Pruned]) -> Pruned | None:
        why: Pruned = "unused"
        for value in filter(None, node.outputs):
            if value.is_output:
                return None
            for reader in value.uses:
                if gone.get(reader) != "unused":
                    if reader not in gone and not _reads_static_shape(reader, value):
                        return None
                    why = "shape-only"
        return why if why in self._kinds else None


def _reads_static_shape(reader: Node, value: Value) -> bool:
    return reader.operator == "Shape" and operands.size(value) is not None


def _is_no_op(node: Node) -> bool:
    if node.operator not in ("Cast", "Dropout", "Identity"):
        return False
    source, result, mask, training = node.input(0), node.output(0), node.output(1), node.input(2)
    if not source or not result or result.is_output or (mask and (mask.uses or mask.is_output)):
        return False
    is_inert = training is None or operands.elements(training) == (False,)
    return is_inert and operands.dtype(source) == operands.dtype(result)
