"""Running some nodes of a model on one input, within a budget and without a runtime."""

import math
import warnings
from collections.abc import Iterable, Mapping

import numpy as np

from onnxlint import dtypes, limits
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.order import dependency_order
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.known import known_of
from onnxlint.inference.ranges import Array, Pointwise, Sizes, dtype_of, values_of

_WORK_PER_NODE = 100_000
_WORK_PER_ELEMENT = 20  # In multiply-accumulates, which NumPy does far faster than all else.
# ONNX's reference computes these one element at a time, in Python.
_WORK_PER_SLOW_ELEMENT = {
    **dict.fromkeys(["MaxPool", "MaxUnpool", "GatherND", "ScatterND", "ScatterElements"], 5_000),
    **dict.fromkeys(["GridSample", "RoiAlign", "Col2Im"], 200_000),
    "DeformConv": 10_000_000,
}
_WORK_PER_ML_ELEMENT = 200_000  # And so it walks trees, row by row.
_EXACT = 2**53  # Doubles hold every integer up to this.

Wider = Mapping[str, str]
HALF_TO_FLOAT: Wider = {"float16": "float32"}


class Budget:
    def __init__(self) -> None:
        self.left: float = limits.EVALUATED_WORK

    @property
    def is_spent(self) -> bool:
        return self.left < _WORK_PER_NODE


class Run:
    """`arrays` has the inputs. A value that could not be worked out is `None`.

    It computes in a `wider` type what the model has in one of that mapping's keys.
    """

    def __init__(
        self,
        arrays: Mapping[Value, Array],
        sizes: Sizes,
        budget: Budget,
        wider: Wider | None = None,
    ) -> None:
        self.arrays: dict[Value, Array | None] = {**arrays}
        self.starts: dict[Value, Node] = {}  # For what is not finite, the node that made it so.
        self.sizes = sizes
        self._budget = budget
        self._wider = wider or {}

    def widened(self, inputs: Iterable[Value], wider: Wider) -> "Run":
        arrays = {value: array for value in inputs if (array := self[value]) is not None}
        return Run(arrays, self.sizes, self._budget, wider)

    def evaluate(self, graph: Graph, wanted: Iterable[Value | None]) -> None:
        needed, pending = set[Node](), [*filter(None, wanted)]
        while pending:
            value = pending.pop()
            node = None if value in self.arrays or value.constant else value.producer
            if node and node not in needed:
                needed.add(node)
                pending += node.reads
        for node in dependency_order(graph):
            if node in needed:
                self.arrays |= dict.fromkeys(filter(None, node.outputs))
                self._run(node)

    def __getitem__(self, value: Value | None) -> Array | None:
        if value is None:
            return None
        tensor = value.constant or value.initializer
        if value in self.arrays or not tensor or tensor.fault:
            return self.arrays.get(value)
        count = math.prod(tensor.shape)
        return tensor.numpy() if count <= limits.EVALUATED_WEIGHT and self._pays(count) else None

    def _pays(self, work: float) -> bool:
        if is_covered := work <= self._budget.left:
            self._budget.left -= work
        return is_covered

    def _run(self, node: Node) -> None:
        if node.fault or any(self.arrays.get(value, 0) is None for value in node.reads):
            return
        if node.body:
            self._enter(node, node.body, node.inputs)
        elif node.operator == "If" and (condition := self[node.reads[0]]) is not None:
            self._enter(node, node.attr("then_branch" if condition.all() else "else_branch"), ())
        elif not node.subgraphs and self._pays(self._work(node)):
            operands = [_widened(self[value], self._wider) for value in node.inputs]
            if sum(array is None for array in operands) == node.inputs.count(None):
                for value, array in zip(
                    node.outputs, _results(node, operands, self._wider), strict=False
                ):
                    if value:
                        self.arrays[value] = array
                        self._note_start(node, operands, value, array)

    def _enter(self, node: Node, body: Graph, given: Iterable[Value | None]) -> None:
        for value in body.values.values():  # Another call may have run the same body.
            self.arrays.pop(value, None)
            self.starts.pop(value, None)
        self._pass_on(given, body.inputs)
        self.evaluate(body, body.outputs)
        self._pass_on(body.outputs, node.outputs)

    def _pass_on(self, sources: Iterable[Value | None], targets: Iterable[Value | None]) -> None:
        for source, target in zip(sources, targets, strict=False):
            if source and target:
                self.arrays[target] = self[source]
                if source in self.starts:
                    self.starts[target] = self.starts[source]

    def _work(self, node: Node) -> float:
        """It is infinite for a result that may be too large to hold."""
        shapes = [known_of(value).type for value in node.outputs if value]
        if any(type_ is None or type_.shape is None for type_ in shapes):
            return math.inf
        counts = [math.prod(self.sizes(n)[1] for n in t.shape or ()) for t in shapes if t]
        if not sum(counts) <= limits.EVALUATED_ELEMENTS:
            return math.inf
        macs = (
            node.record.macs(InferenceContext.after(node))
            if node.record and node.record.macs
            else 0
        )
        usual = _WORK_PER_ML_ELEMENT if node.domain == "ai.onnx.ml" else _WORK_PER_ELEMENT
        each = _WORK_PER_SLOW_ELEMENT.get(node.op_type, usual)
        return _WORK_PER_NODE + each * sum(counts) + self.sizes(macs)[1]

    def _note_start(
        self, node: Node, operands: list[Array | None], value: Value, array: Array
    ) -> None:
        if dtype_of(value) not in dtypes.FLOATS or np.isfinite(array).all():
            return
        if start := next((self.starts[v] for v in node.inputs if v in self.starts), None):
            self.starts[value] = start
            return
        # A stored infinity, as in a mask, is only passed on.
        is_new = np.isnan if np.isnan(array).any() else np.isinf
        if not any(a is not None and a.dtype.kind == "f" and is_new(a).any() for a in operands):
            self.starts[value] = node


def _widened(array: Array | None, wider: Wider) -> Array | None:
    if array is None or not wider:
        return array
    return array.astype(wider.get(array.dtype.name, array.dtype), copy=False)


def _is_inexact(array: Array | None) -> bool:
    """Whether it has integers that a double may round, as a hash does."""
    if array is None or array.dtype.kind not in "iu":
        return False
    return bool((abs(array.astype(float)) >= _EXACT).any())


def _results(node: Node, operands: list[Array | None], wider: Wider) -> list[Array]:
    """None of them, if the node cannot be run so."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            values, dtype = values_of(node), dtype_of(node.output(0))
            if isinstance(values, Pointwise) and dtype:
                result = values.compute(node, *operands)
                whole = result.astype(np.int64) if dtype in dtypes.INTEGERS else result
                if dtype in wider or not any(map(_is_inexact, [*operands, whole])):
                    return [whole.astype(wider.get(dtype) or dtypes.numpy_dtype(dtype))]
            from onnx.reference import ReferenceEvaluator

            feeds = {v.name: a for v, a in zip(node.inputs, operands, strict=True) if v}
            if values:  # As hardware does, it adds up in float32 and rounds only its results.
                feeds = {name: _widened(array, HALF_TO_FLOAT) for name, array in feeds.items()}
            results = ReferenceEvaluator(node.proto, {**node.graph.opsets}).run(None, feeds)
            half = wider.get("float16", "float16")
            return [
                np.asarray(result, half if dtype_of(value) == "float16" else None)
                for value, result in zip(node.outputs, results, strict=False)
            ]
        except Exception:  # An operator that it lacks, or an input that the node refuses.
            return []
