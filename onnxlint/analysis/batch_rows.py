"""Whether each row of a batch is computed by itself, and where that ends."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from onnxlint.analysis.flow import Flow
from onnxlint.errors import OperatorError
from onnxlint.index.graph import Node, Value
from onnxlint.index.model import Mixing, Model
from onnxlint.inference.known import known_of, named
from onnxlint.inference.operands import shape_of
from onnxlint.inference.ranges import is_pointwise
from onnxlint.inference.rows import Mixes, Placement, Rows, RowsContext, elementwise, miscut
from onnxlint.symbolic.formula import variables_in
from onnxlint.symbolic.size import UNKNOWN, Size


class _Fact(NamedTuple):
    """Without any of these, all rows share the value."""

    rows: Rows | None = None
    counts_rows: bool = False  # Its elements follow from how many rows there are.
    mixed: Mixing | None = None
    unknown: Node | Value | None = None
    scale: Node | None = None  # The first that takes one quantization scale for all rows.


_SHARED = _Fact()


def batch_of(model: Model, chosen: str) -> str | None:
    """A size called `N` may count boxes, so it is not guessed."""
    shapes = (value.declared_type and value.declared_type.shape for value in model.fed_inputs)
    names = [size for shape in shapes for size in shape or () if isinstance(size, str)]
    guessed = (name for name in names if "batch" in name.lower() or name.lower() == "bs")
    return chosen if chosen in names else next(guessed, None)


class BatchRows:
    """`model` has its batch free, and each of its nodes is like one of the `distinct`."""

    def __init__(self, model: Model, batch: str, distinct: Sequence[Node]) -> None:
        self._model = model
        self._name = batch
        self._distinct = distinct
        self._batch = named(batch)
        self._flow = Flow(self._fact, into_bodies=True, widen=self._widened)
        self._is_alarm = Flow(_is_alarm, follows=_passing_alarm, from_callers=False)

    def axis(self, value: Value) -> int | None:
        rows = self._flow[value].rows
        return rows.axis if rows and not rows.cut else None

    def mixing(self) -> list[Mixing]:
        """The first node that mixes each output; or else one that shares a scale."""
        facts = self._at_outputs() if self._may_mix else []
        if mixed := [*dict.fromkeys(fact.mixed for fact in facts if fact.mixed)]:
            return mixed
        said = "takes one scale from the whole batch"
        return [Mixing(fact.scale, said, "", is_scale=True) for fact in facts if fact.scale][:1]

    def unknown_from(self) -> Node | Value | None:
        return next((fact.unknown for fact in self._at_outputs() if fact.unknown), None)

    def verdict(self) -> Literal["independent", "mixed", "unknown"]:
        return "mixed" if self.mixing() else "unknown" if self.unknown_from() else "independent"

    @cached_property
    def _may_mix(self) -> bool:
        """If each kind of node keeps plain rows plain, that is ruled out with little work."""
        if self._model.graphs[1:]:
            return True
        for node in self._distinct:
            plain = {value: self._as_plain(value) for value in node.inputs if value}
            for result in filter(None, node.outputs):
                fact = self._of_result(result, node, plain, _SHARED)
                if (
                    fact.mixed
                    or fact.scale
                    or (fact.rows and (fact.rows.cut or fact.rows.outer != 1))
                ):
                    return True
        return False

    def _as_plain(self, value: Value) -> _Fact:
        sizes = enumerate(shape_of(known_of(value).type) or ())
        return next((_Fact(Rows(axis)) for axis, size in sizes if self._depends(size)), _SHARED)

    def _at_outputs(self) -> list[_Fact]:
        outputs = self._model.graph.outputs
        batched = [value for value in outputs if self._has_batch(value)]
        return [*map(self._as_output, batched)] or [_Fact(unknown=value) for value in outputs[:1]]

    def _has_batch(self, output: Value) -> bool:
        """Or may have."""
        shape = shape_of(known_of(output).type)
        declared = (output.declared_type and output.declared_type.shape) or ()
        is_open = shape is None or any(not v.is_size for v in variables_in(*shape))
        return is_open or self._name in declared or self._depends(*shape or ())

    def _as_output(self, value: Value) -> _Fact:
        fact = self._flow[value]
        if (rows := fact.rows) and rows.cut:
            return fact._replace(mixed=_mixing(miscut(rows.cut), rows.cut))
        is_plain = not fact.counts_rows and (rows is None or rows.offset == 0)
        return fact if is_plain else fact._replace(unknown=value.producer or value)

    def _depends(self, *sizes: object) -> bool:
        return not self._batch.variables.isdisjoint(variables_in(*sizes))

    def _fact(self, value: Value, sources: Mapping[Value, _Fact]) -> _Fact:
        known, node = known_of(value), value.producer
        if value.constant or (node is None and not sources and value.initializer):
            return _SHARED
        if (held := known.contents) and UNKNOWN not in held and all(map(_is_of_sizes, held)):
            return _Fact(counts_rows=self._depends(*held))
        if node is None and value.graph is self._model.graph:
            sizes = enumerate(shape_of(known.type) or ())
            axes = [axis for axis, size in sizes if size == self._batch]
            return _Fact(unknown=value) if axes[1:] else _Fact(Rows(axes[0])) if axes else _SHARED
        if node and node.subgraphs:
            sources = {v: fact for v, fact in sources.items() if v.graph.reach != "never"}
        inherited = _inherited(sources)
        if inherited.mixed and (not _is_sized(value) or (node and node.positions("shape") == [0])):
            # It may only decide a length, as the longest of some texts does.
            return _Fact(unknown=inherited.mixed.node)
        if inherited.mixed or inherited.unknown:
            return inherited
        if node is None or node.subgraphs or node.body:
            return self._passed_on(value, sources, inherited)
        fact = self._of_result(value, node, sources, inherited)
        # Whether any row has overflowed, as T5 asks in float16, changes no finite result.
        return inherited._replace(unknown=node) if fact.mixed and self._is_alarm[value] else fact

    def _passed_on(self, value: Value, sources: Mapping[Value, _Fact], inherited: _Fact) -> _Fact:
        """Into a body, or out of it."""
        node = value.producer
        wiring = node and node.record and node.record.wiring and not node.fault
        controls = {*node.record.wiring(node).controls} if node and wiring else set()
        rank = len(shape_of(known_of(value).type) or ())
        kept = {(f.rows, f.counts_rows) for source, f in sources.items() if source not in controls}
        kept = {pair for pair in kept if not (pair[0] and pair[0].is_blank)} or kept
        is_lost = (
            len(kept - {(None, False)}) > 1
            or (node is not None and not (wiring or node.body))
            or any(
                sources.get(control, _SHARED)[:2] != (None, False)
                for control in controls
                if control
            )
            or any(
                f.rows and len(shape_of(known_of(s).type) or ()) != rank for s, f in sources.items()
            )
        )
        if is_lost:
            return inherited._replace(unknown=node or value)
        rows, counts_rows = next(iter(kept - {(None, False)}), (None, False))
        return inherited._replace(rows=rows, counts_rows=counts_rows)

    def _of_result(
        self, value: Value, node: Node, sources: Mapping[Value, _Fact], inherited: _Fact
    ) -> _Fact:
        shape, measured = shape_of(known_of(value).type), node.positions("shape")
        given = {at: sources.get(v, _SHARED) for at, v in enumerate(node.inputs) if v}
        rows = {at: fact.rows for at, fact in given.items() if fact.rows and at not in measured}
        counting = [at for at, fact in given.items() if fact.counts_rows and at not in measured]
        lost = inherited._replace(unknown=node)
        if node.fault or (node.record and node.record.random and node.record.random(node)):
            return lost
        if not rows and shape is not None and _is_sized(value) and not self._depends(*shape):
            counts = bool(counting or (measured == [0] and given[0].rows))
            return inherited._replace(counts_rows=counts)
        if not rows and not counting and shape is not None and not self._depends(*shape):
            return inherited
        axes: Placement | None = node.record and node.record.axes
        # The number of rows may say how large a result is, and not what is in it.
        is_data = (
            is_pointwise(node) or node.positions("table") or (0 in counting and node.inputs[1:])
        )
        if (counting and is_data) or shape is None or not (axes or is_pointwise(node)):
            return lost
        op = RowsContext(value, rows, self._batch)
        try:
            found = (axes or elementwise)(op)
        except Mixes as mixes:
            return inherited._replace(mixed=_mixing(mixes, node))
        except (IndexError, ZeroDivisionError):  # An operand's rank is unknown.
            return lost
        except Exception as error:
            problem = f"the axes of {node.operator} failed at {node.location}: {error!r}"
            raise OperatorError(problem) from error
        scale = inherited.scale or (node if op.shares_scale else None)
        if found is None:
            return _Fact(scale=scale) if op.shares_scale and not shape else lost
        others = [size for axis, size in enumerate(shape) if axis != found.axis]
        return lost if self._depends(*others) else _Fact(found, scale=scale)

    def _widened(self, old: _Fact, new: _Fact) -> _Fact:
        if old.mixed or old.unknown:
            return old
        return new if new.mixed or new.unknown else _Fact(unknown=self._model.graph.outputs[0])


def _inherited(sources: Mapping[Value, _Fact]) -> _Fact:
    mixed = unknown = scale = None
    for fact in sources.values():
        mixed, unknown, scale = mixed or fact.mixed, unknown or fact.unknown, scale or fact.scale
    return _Fact(None, False, mixed, unknown, scale) if mixed or unknown or scale else _SHARED


def _is_alarm(value: Value, sources: Mapping[Value, bool]) -> bool:
    """Whether it only tells where NaN or infinity is."""
    is_test = value.producer is not None and bool(value.producer.positions("tested"))
    return is_test or (bool(sources) and all(sources.values()))


def _passing_alarm(node: Node) -> Sequence[Value | None]:
    if is_pointwise(node) and not node.positions("tested"):
        return [value for value in node.inputs if value and not value.constant]
    return node.inputs[:1] if any(map(node.positions, ("shown", "summed", "compared"))) else ()


def _mixing(mixes: Mixes, node: Node) -> Mixing:
    if mixes.node and mixes.node is not node:
        mixes = miscut(mixes.node)
    return Mixing(mixes.node or node, str(mixes), mixes.hint)


def _is_of_sizes(element: object) -> bool:
    return isinstance(element, int | float | Size) and all(v.is_size for v in variables_in(element))


def _is_sized(value: Value) -> bool:
    """Whether its shape follows from the inputs' sizes."""
    shape = shape_of(known_of(value).type)
    return shape is not None and UNKNOWN not in shape and all(map(_is_of_sizes, shape))
