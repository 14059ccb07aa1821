"""Looking for a declared input that shows what the ranges only suspect."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from onnxlint import dtypes
from onnxlint.analysis.dependence import Dependence
from onnxlint.analysis.evaluation import HALF_TO_FLOAT, Budget, Run
from onnxlint.analysis.flow import Flow
from onnxlint.analysis.plain_inputs import (
    FINEST,
    Fillings,
    arrays_for,
    plain_inputs,
    uniform,
    words_for,
)
from onnxlint.analysis.ranges import Ranges
from onnxlint.index.graph import Node, Value
from onnxlint.index.model import Model
from onnxlint.inference.ranges import (
    Array,
    Pointwise,
    Sizes,
    dtype_of,
    elements_read,
    is_pointwise,
    limits_of,
    values_of,
)
from onnxlint.phrases import listed
from onnxlint.requirements.declared import Region
from onnxlint.symbolic.search import Point

# For each element of a node's first output or operand, whether it shows the fault in this run.
Test = Callable[[Run, Node], Array | None]


class Witness(NamedTuple):
    """A declared input, and what a node gets and gives at one place on it."""

    node: Node
    sizes: Mapping[str, int]  # The declared ones, and others that it needs.
    fillings: Fillings
    operands: tuple[float, ...]  # Empty unless it works element by element.
    result: float
    reaches: Value | None = None  # An output of the model that is then not finite.
    is_hidden: bool = False  # That output is finite, and far from what float32 gives.

    @property
    def where(self) -> str:
        """Such as `"waveform" is all 0`."""
        sizes = (f"{name}={size}" for name, size in self.sizes.items())
        return listed([*words_for(self.fillings), *sizes])


class Witnesses:
    """Get it with `model.cached(Witnesses)`. Only inputs that `--values` declares are blamed."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._ranges = model.cached(Ranges)
        self._dependence = model.cached(Dependence)
        self._given = [value for value in model.graph.inputs if value.name in model.declared.reals]
        self._others = [value for value in model.fed_inputs if value not in self._given]
        self._spoiled = Flow(
            _reached_outputs, follows=_passing_nan, backward=True, from_callers=False
        )

    @cached_property
    def non_finite(self) -> list[Witness]:
        """One for each node that makes NaN or an infinity which reaches or decides an output."""
        outputs = self._model.graph.outputs
        is_doubted = any([*map(self._ranges.doubt, outputs)])
        suspects = [
            n for n in self._ranges.starts if is_doubted or dtype_of(n.output(0)) == "float16"
        ]
        found: dict[Node, Witness] = {}
        for witness, run in self._search(suspects, _starts):
            if witness.node not in found and (harmed := self._harm(witness, run)):
                found[witness.node] = harmed
            if len(found) == len(suspects):
                break
        return list(found.values())

    def _harm(self, witness: Witness, run: Run) -> Witness | None:
        graph, node, start = self._model.graph, witness.node, witness.node.output(0)
        run.evaluate(graph, graph.outputs)
        for output in graph.outputs:
            is_open = run[output] is None and math.isnan(witness.result)
            is_spoiled = is_open and start and output in self._spoiled[start]
            if run.starts.get(output) is node or is_spoiled:
                return witness._replace(reaches=output)
        if dtype_of(node.output(0)) != "float16" or not run.starts.keys().isdisjoint(graph.outputs):
            return None
        wide = run.widened(graph.inputs, HALF_TO_FLOAT)
        wide.evaluate(graph, graph.outputs)
        if node.output(0) in wide.starts:  # It is no matter of the type.
            return None
        changed = (output for output in graph.outputs if _differ(run[output], wide[output]))
        return next((witness._replace(reaches=output, is_hidden=True) for output in changed), None)

    @cached_property
    def wrapped(self) -> list[Witness]:
        """One for each node whose integers do not fit their narrow type, to some effect."""
        for output in self._model.graph.outputs:
            self._ranges[output]
        nodes = [*filter(_is_narrow, self._ranges.wrapping)]
        found: dict[Node, Witness] = {}
        for witness, run in self._search(nodes, _wraps):
            if witness.node not in found and not _is_undone(witness.node, run):
                found[witness.node] = witness
            if len(found) == len(nodes):
                break
        return list(found.values())

    def outside(self, node: Node, position: int, low: object, high: object) -> Witness | None:
        """One on which an operand has an element that is not from `low` to `high`."""
        operand = node.input(position)

        def is_outside(run: Run, node: Node) -> Array | None:
            array = run[operand]
            return (
                None
                if array is None
                else (array < run.sizes(low)[0]) | (array > run.sizes(high)[1])
            )

        for witness, run in self._search([node], is_outside, [operand] if operand else ()):
            held, marks = run[operand], is_outside(run, node)
            assert held is not None
            return witness._replace(result=held[marks].flat[0].item())
        return None

    def _search(
        self, nodes: Collection[Node], test: Test, told: Collection[Value] = ()
    ) -> Iterator[tuple[Witness, Run]]:
        """`told` are the operands that the test is about, if it is not about all."""
        reads = self._dependence.reads
        suspects = [
            node
            for node in nodes
            if node.may_run
            and not any(reads(v, other) for v in told or node.reads for other in self._others)
        ]
        budget = Budget()
        for point in self._points if suspects else ():
            for fillings in plain_inputs(self._given, self._model.declared):
                if budget.is_spent:
                    return
                run = self._run(point, fillings, suspects, budget)
                for node in suspects:
                    if (marks := test(run, node)) is None or not marks.any():
                        continue
                    # One number throughout is easier to try than a ramp.
                    plainer = self._uniform_at(run, marks)
                    sizes = [p for p in self._points if p in (self._points[0], point)]
                    for at in sizes if plainer else ():
                        again = self._run(at, plainer, [node], budget)
                        if (same := test(again, node)) is not None and same.any():
                            yield self._witness(node, at, plainer, again, same), again
                    yield self._witness(node, point, fillings, run, marks), run

    def _uniform_at(self, run: Run, marks: Array) -> Fillings:
        arrays = {value: array for value in self._given if (array := run[value]) is not None}
        if any(array.shape != marks.shape for array in arrays.values()):
            return {}
        return {value: uniform(array[marks].flat[0].item()) for value, array in arrays.items()}

    def _run(self, point: Point, fillings: Fillings, nodes: list[Node], budget: Budget) -> Run:
        sizes = Sizes({source: (n, n) for source, n in point.items()})
        run = Run(arrays_for((*self._given, *self._others), sizes, fillings), sizes, budget)
        run.evaluate(
            self._model.graph, (v for n in nodes for top in _outermost(n) for v in top.outputs)
        )
        return run

    def _witness(
        self, node: Node, point: Point, fillings: Fillings, run: Run, marks: Array
    ) -> Witness:
        def at_mark(array: Array | None) -> float:
            if array is None:
                return math.nan
            return float(np.broadcast_to(array, marks.shape)[marks].flat[0])

        result, read = node.output(0), self._dependence.inputs(node.reads)
        operands = tuple(at_mark(run[v]) for v in elements_read(node)) if is_pointwise(node) else ()
        ranged = self._model.declared.ranged
        # A size that is not declared is named where the fault did not show at the usual ones.
        sizes = {
            str(source): n
            for source, n in point.items()
            if str(source) in ranged or n != self._points[0].get(source)
        }
        told = {value: filling for value, filling in fillings.items() if value in read}
        given = run[result]
        is_alike = given is not None and given.shape == marks.shape
        return Witness(node, sizes, told, operands, at_mark(given) if is_alike else math.nan)

    @cached_property
    def _points(self) -> list[Point]:
        """Sizes at which the model runs: small ones, the least, one long axis, and the most."""
        region = Region.of(self._model, self._model.declared)
        example = self._model._facts.requirements.example
        if (least := example(region, {})) is None:
            return []
        last = dict.fromkeys([*least][-1:], FINEST)
        most = {source: ends[1] for source, ends in region.box.items()}
        found = [example(region, dict.fromkeys(least, 2)), least]
        found += (example(region, floors) for floors in (last, most))
        return [dict(p) for p in dict.fromkeys(tuple(p.items()) for p in found if p is not None)]


def _outermost(node: Node) -> list[Node]:
    """The nodes of the main graph that it runs in."""
    holders = [node.graph.owner] if node.graph.owner else node.graph.callers
    return [top for holder in holders for top in _outermost(holder)] if holders else [node]


def _starts(run: Run, node: Node) -> Array | None:
    result = node.output(0)
    array = run[result] if result and run.starts.get(result) is node else None
    return None if array is None else np.isnan(array) if np.isnan(array).any() else np.isinf(array)


def _is_narrow(node: Node) -> bool:
    """Arithmetic in 32 or 64 bits is not, since hashes wrap on purpose."""
    bits = dtypes.bits(dtype_of(node.output(0)) or "") or 0
    return is_pointwise(node) and bits <= (32 if node.positions("cast") else 16)


def _is_undone(start: Node, run: Run) -> bool:
    """Whether the next nodes drop what wrapped or wrap it back, as `Where(a > b, a - b, b - a)`."""
    reached, ends = [*filter(None, start.outputs)], []
    for value in reached:
        results = [
            node.output(0) if node.graph is value.graph and is_pointwise(node) else None
            for node in value.uses
        ]
        if value.is_output or None in results or dtype_of(value) not in dtypes.INTEGERS:
            ends.append(value)
        else:
            reached += (r for r in dict.fromkeys(results) if r and r not in reached)
    run.evaluate(start.graph, ends)
    inputs = (*start.graph.inputs, *start.graph.model.graph.inputs)
    wide = run.widened(inputs, dict.fromkeys(dtypes.INTEGERS - {"uint64"}, "int64"))
    wide.evaluate(start.graph, ends)
    pairs = ((run[value], wide[value]) for value in ends)
    return all(a is not None and b is not None and np.array_equal(a, b) for a, b in pairs)


def _wraps(run: Run, node: Node) -> Array | None:
    values, result = values_of(node), node.output(0)
    if not isinstance(values, Pointwise) or result is None or run[result] is None:
        return None
    exact = values.compute(node, *(run[value] for value in node.inputs))
    fitting = limits_of(dtype_of(result))
    return np.isfinite(exact) & ((exact < fitting.low) | (exact > fitting.high))


def _differ(narrow: Array | None, wide: Array | None) -> bool:
    if narrow is None or wide is None or narrow.shape != wide.shape or wide.dtype.kind != "f":
        return False
    return bool(abs(narrow - wide).max(initial=0) > max(abs(wide).max(initial=0) / 4, 1e-3))


def _reached_outputs(value: Value, after: Mapping[Value, frozenset[Value]]) -> frozenset[Value]:
    # A node's later results, such as a mean or a state, may be spared.
    first = (found for v, found in after.items() if v.producer and v is v.producer.output(0))
    return frozenset([value] * value.is_output).union(*first)


def _passing_nan(node: Node) -> list[Value]:
    """The operands whose NaN is sure to show in its result."""
    return [v for v in node.inputs if v and v.graph is node.graph and _passes_nan(node, v)]


def _passes_nan(node: Node, value: Value) -> bool:
    if dtype_of(node.output(0)) not in dtypes.FLOATS:
        return False
    if isinstance(values := values_of(node), Pointwise):
        tried = [np.array([math.nan] * 2 if v is value else [0, 1]) for v in node.inputs]
        return bool(np.isnan(values.compute(node, *tried)).all())
    passing = (*node.positions("shown"), *node.positions("weighed"))
    return any(node.input(position) is value for position in passing)
