"""Each model of a pipeline, with its inputs as formulas over the inputs that nothing feeds."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property

from onnxlint.analysis.dependence import Dependence
from onnxlint.analysis.facts import facts_of, infer
from onnxlint.analysis.ranges import Ranges
from onnxlint.connections.lengths import measuring, stand_in
from onnxlint.connections.ports import given_type, taken_type
from onnxlint.dtypes import INTEGERS
from onnxlint.index.connection import Connection
from onnxlint.index.graph import Value
from onnxlint.index.model import Model, file_of
from onnxlint.inference import inputs
from onnxlint.inference.known import Extremes, known_of
from onnxlint.ranges import Declared, Span
from onnxlint.requirements.declared import Region
from onnxlint.requirements.stating import Statement
from onnxlint.symbolic.formula import Variable, counts_in, variables_in
from onnxlint.symbolic.rewriting import Box, Rewriter
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, low, negation, terms_of, variable

Axis = tuple[str, int]


class Variables:
    """Those of a whole pipeline. Models that are declared alike under one name share one."""

    def __init__(self) -> None:
        self.box: Box = {}
        self.ranges: dict[Variable, Sequence[range]] = {}  # Of the declared ones.
        self.originals: dict[Variable, Variable] = {}
        self._made: dict[Hashable, Variable] = {}

    def __call__(
        self, own: Variable, ends: tuple[int, int], ranges: Sequence[range] = ()
    ) -> Variable:
        key = (own, *ranges) if ranges else object()
        made = self._made.setdefault(key, own._replace(name=f"{len(self._made):06}"))
        self.box[made], self.originals[made] = ends, own
        if ranges:
            self.ranges[made] = ranges
        return made


class Stage:
    """One model, fed in one way."""

    def __init__(self, model: Model, feeds: "Mapping[Connection, Stage]", pool: Variables) -> None:
        self.model, self.feeds, self.pool = model, feeds, pool
        self.upstream: list[Stage] = list(
            dict.fromkeys(stage for last in feeds.values() for stage in (*last.upstream, last))
        )
        self._sizes = {
            (connection.input, axis): size
            for connection, source in feeds.items()
            for axis, size in enumerate(source.output_shape(connection))
        }
        self._lengths = {
            connection.input: lengths
            for connection, source in feeds.items()
            if (lengths := source.lengths(connection))
        }
        for name, lengths in self._lengths.items():
            self._sizes |= {(stand_in(name), axis): size for axis, size in enumerate(lengths)}
        self._analysed = measuring(model, self._lengths) if self._lengths else model
        self.required = facts_of(self._analysed).requirements_apart(self._given_apart())
        self.fed_by: dict[Variable, Connection] = {}  # By the model's own variables.
        self.formulas: dict[Variable, Dim] = {}  # For each of those, fed or not.
        self.unknown: set[Variable] = set()  # Those that are fed, by no formula.
        self._feed()
        region = Region.of(self.required.model, self._analysed.declared)
        for own, ends in self.required.box.items():
            if own not in self.formulas:
                ranges = () if own in self.fed_by else region.ranges.get(own, ())
                self.formulas[own] = variable(pool(own, ends, ranges))
        self.rewrite = Rewriter({}, {variable(own): f for own, f in self.formulas.items()})
        self.assumed = [kept for c in region.assumed if (kept := self._kept(c)) is not None]

    def _kept(self, assumption: Dim) -> Dim | None:
        """An assumption in the pipeline's terms, if it is still up to the caller.

        The caller keeps to `past + length <= 448` by its choice of length, unless none fits.
        """
        about, condition = variables_in(assumption), self.rewrite(assumption)
        if about.isdisjoint(self.fed_by):
            return condition
        if about <= self.fed_by.keys():
            return None
        # A size that nobody declared may be any that works. Mostly its least leaves most room.
        free = {v: self.pool.box[v] for v in variables_in(condition) - self.pool.ranges.keys()}
        least = Rewriter({}, {variable(v): first for v, (first, _) in free.items()})(condition)
        spans = {v: [range(first, last + 1)] for v, (first, last) in free.items()}
        every = Region({**self.pool.ranges, **spans})
        is_exact = not every.admits(condition, negation(least))
        return least if is_exact and every.admits(least) else None

    def _given_apart(self) -> set[Axis]:
        """The axes that share a name and get different sizes, as runtimes allow."""
        by_name: dict[Variable, dict[Axis, Dim]] = defaultdict(dict)
        for value in self._analysed.graph.inputs:
            for axis, own in inputs.axes_of(value):
                if (size := self._sizes.get((value.name, axis))) is not None:
                    by_name[own][value.name, axis] = size
        return {axis for axes in by_name.values() if len({*axes.values()}) > 1 for axis in axes}

    def _feed(self) -> None:
        for connection, source in self.feeds.items():
            name = connection.input
            value = self.required.model.graph.values[
                stand_in(name) if name in self._lengths else name
            ]
            given = {own: self._sizes.get((value.name, at)) for at, own in inputs.axes_of(value)}
            known = known_of(source.output(connection))
            held = known.contents or ()
            extremes = Extremes(held[0], held[0]) if len(held) == 1 else known.extremes
            given[Variable("lowest", value.name)] = source.formula(extremes and extremes.low)
            given[Variable("highest", value.name)] = source.formula(extremes and extremes.high)
            for own, formula in given.items():
                if own in self.required.box and own not in self.formulas:
                    self.fed_by[own] = connection
                    if formula is not None:
                        self.formulas[own] = formula
        self.unknown = self.fed_by.keys() - self.formulas.keys()

    def output(self, connection: Connection) -> Value:
        """In the index that has no size bound."""
        return self.required.model.graph.values[connection.output]

    def formula(self, size: Dim | None) -> Dim | None:
        """One of this model's sizes in the pipeline's terms, if it follows from the inputs."""
        if size is None or size is UNKNOWN or not variables_in(size) <= self.formulas.keys():
            return None
        return self.rewrite(size)

    def output_shape(self, connection: Connection) -> list[Dim | None]:
        given = given_type(self.output(connection))
        return list(map(self.formula, (given and given.shape) or ()))

    def lengths(self, connection: Connection) -> list[Dim]:
        """The elements of an output, if it is a scalar or a vector of numbers and sizes."""
        known, taken = known_of(self.output(connection)), taken_type(connection)
        port = connection.sink.graph.values[connection.input]
        if not (taken and taken.dtype in INTEGERS and taken.shape is not None):
            return []
        if port.initializer or taken.shape[1:]:
            return []
        found = [self.formula(element) for element in known.contents or ()]
        lengths = [size for size in found if size is not None and self._is_length(size)]
        return lengths if lengths == found else []

    def _is_length(self, formula: Dim) -> bool:
        if isinstance(formula, int):
            return True
        if not all(source.is_size for source in formula.variables):
            return False
        if self.is_declared(formula):
            return not self.region.admits(Size.at_most(formula, -1))
        return low(Rewriter(self.pool.box | self.region.box)(formula)) >= 0

    def is_counted(self, connection: Connection) -> bool:
        """Whether the data decides a size of this output."""
        given = given_type(self.output(connection))
        return bool(counts_in(*(given and given.shape) or ()))

    @cached_property
    def fixed_axes(self) -> list[tuple[Connection, int, int, Dim | None]]:
        """Each axis that the model takes at one size, with that size and the one that it gets."""
        taken = {connection: taken_type(connection) for connection in self.feeds}
        return [
            (connection, axis, size, self._sizes.get((connection.input, axis)))
            for connection, type_ in taken.items()
            for axis, size in enumerate((type_ and type_.shape) or ())
            if isinstance(size, int)
        ]

    @cached_property
    def conditions(self) -> dict[Statement, Dim]:
        """The model's requirements, in the pipeline's terms."""
        return {own: self.rewrite(own.condition) for own in self.required.statements}

    @cached_property
    def region(self) -> Region:
        """The declared inputs that get this far."""
        earlier = (c for stage in self.upstream for c in stage.conditions.values())
        met = [c for c in earlier if isinstance(c, Size) and c.variables <= self.pool.ranges.keys()]
        assumed = [c for stage in (*self.upstream, self) for c in stage.assumed]
        return Region(self.pool.ranges, [*assumed, *(c for c in met if c is not UNKNOWN)])

    def is_declared(self, formula: Dim) -> bool:
        return variables_in(formula) <= self.pool.ranges.keys()

    def span_of(self, connection: Connection) -> Span | None:
        """A bound on the elements of an output, if all that it is computed from is declared."""
        return None if self._unbounded_inputs(connection) else self.bound_of(connection)

    def bound_of(self, connection: Connection) -> Span | None:
        """The same, with any finite number in the inputs that are not declared."""
        found = self.as_fed.cached(Ranges)[self.as_fed.graph.values[connection.output]]
        return found[:2] if found.is_finite and math.isfinite(found.peak) else None

    def undeclared(self, connection: Connection) -> Iterator[str]:
        """The inputs of the pipeline that an output reads, and that have no declared values."""
        feeds = {feed.input: feed for feed in self.feeds}
        for name in self._unbounded_inputs(connection):
            yield from self.feeds[feeds[name]].undeclared(feeds[name]) if name in feeds else [name]

    def _unbounded_inputs(self, connection: Connection) -> list[str]:
        model = self.as_fed
        output, reads = model.graph.values[connection.output], model.cached(Dependence).reads
        undeclared = (v for v in model.fed_inputs if v.name not in model.declared.reals)
        return [value.name for value in undeclared if reads(output, value)]

    @cached_property
    def declared(self) -> Declared:
        """All that the model may be fed on the declared inputs, and perhaps more."""
        written, fed = self._analysed.declared, {connection.input for connection in self.feeds}
        replaced = set(map(str, self.fed_by))
        dims = {name: ranges for name, ranges in written.dims.items() if name not in replaced}
        alike: dict[Dim, list[str]] = defaultdict(list)
        for own in self.fed_by:
            formula = self.formulas[own]
            if own.is_size and isinstance(formula, Size) and self.is_declared(formula):
                least, most = self.region.ends_of(formula)
                step = math.gcd(*(n for atoms, n in terms_of(formula).items() if atoms))
                dims[str(own)] = (range(least, most + 1, step),)
                alike[formula].append(repr(str(own)))
        feeds = {c: source for c, source in self.feeds.items() if c.input not in self._lengths}
        spans = {c.input: span for c, source in feeds.items() if (span := source.span_of(c))}
        reals = {name: held for name, held in written.reals.items() if name not in fed}
        values = {name: held for name, held in written.values.items() if name not in fed}
        carried = holding(spans)
        assumed = [*filter(self._still_holds, written.assumed)]
        assumed += (" == ".join(names) for names in alike.values() if names[1:])
        return Declared(dims, values | {**carried.values}, reals | {**carried.reals}, (*assumed,))

    def _still_holds(self, text: str) -> bool:
        alone = self.model.declared._replace(assumed=(text,))
        [assumption] = inputs.assumptions(self.required.model, alone)
        return self._kept(assumption) == self.rewrite(assumption)

    @cached_property
    def as_fed(self) -> Model:
        model = self._analysed
        if self.declared == model.declared._replace(layers=(), batch=""):
            return model
        return infer(file_of(model), self.declared, facts_of(model).operators)


def holding(spans: Mapping[str, Span]) -> Declared:
    return Declared.of({}, {name: f"{float(a)!r}..{float(b)!r}" for name, (a, b) in spans.items()})
