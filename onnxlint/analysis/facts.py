"""From a file to a model with all that is known of it. What few runs need waits to be asked for."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial

from onnxlint import dtypes
from onnxlint.analysis import data_sizes
from onnxlint.analysis.batch_rows import BatchRows, batch_of
from onnxlint.analysis.ranges import Ranges
from onnxlint.analysis.trials import Trials
from onnxlint.analysis.witnesses import Witnesses
from onnxlint.errors import Error, UndecidedError
from onnxlint.index.graph import Graph, Value
from onnxlint.index.model import Counterexample, Mixing, Model
from onnxlint.index.observation import Observation
from onnxlint.inference import dynamic_sizes, inputs
from onnxlint.inference.doubts import standing
from onnxlint.inference.driver import walk_model
from onnxlint.inference.ranges import dtype_of, limits_of
from onnxlint.inference.record import Operators
from onnxlint.inference.twins import Counterparts
from onnxlint.inference.walk import Walk
from onnxlint.ranges import Declared, Written
from onnxlint.reading.model_file import ModelFile
from onnxlint.requirements.bound_sizes import one_for_each_cause
from onnxlint.requirements.collecting import Gap
from onnxlint.requirements.declared import Region, narrowed
from onnxlint.requirements.model_requirements import Requirements
from onnxlint.symbolic.size import negation


def infer(file: ModelFile, declared: Declared, operators: Operators) -> Model:
    """The index of a file, with its types, constants and facts. Raises `LimitError`."""
    model = Model(file)
    model._facts = Facts(model, file, declared, operators)
    return model


class Facts:
    """What a `Model` answers from, besides the types and constants on its values."""

    def __init__(
        self, model: Model, file: ModelFile, declared: Declared, operators: Operators
    ) -> None:
        self.declared = inputs.resolved(model, declared)
        self.operators = operators
        self._model = model
        self._file = file
        self._rows: dict[str, BatchRows] = {}
        self.as_written = declared
        # What a model does with its dynamic sizes shows only while none of them is bound.
        self.free = Model(file) if self.declared.bound or self.declared.assumed else model
        self.walk = self._free_walk = walk_model(self.free, {}, operators)
        if self.free is not model:
            self.declared = _applying(declared, self.free, self._free_walk)
            self.walk = walk_model(model, self.declared.bound, operators)
        self._standing = list(standing(model, self.walk))
        self._ours = Counterparts(self.free, model)

    @cached_property
    def requirements(self) -> Requirements:
        if self._model.overridable_weights and self._free_walk.passes[self.free.graph].outcomes:
            return self._inferred_again(Declared(), {})
        return Requirements(self.free, self._free_walk, self._ours)

    @cached_property
    def at_ends(self) -> list[tuple[dict[str, int], Model]]:
        """The model again, at the least declared sizes that it runs on, the next, and the most."""
        ranged = self.declared.ranged
        if not ranged:
            return []
        region, example = Region.of(self._model, self.declared), self.requirements.example
        if (least := example(region, {})) is None:
            return []
        following = {source: size + 1 for source, size in least.items()}
        most = {source: ends[1] for source, ends in region.box.items()}
        points = filter(None, [least, example(region, following), example(region, most)])
        named = ({str(s): n for s, n in point.items() if str(s) in ranged} for point in points)
        distinct = {str(point): point for point in named}.values()
        return [(p, infer(self._file, self.declared.at(p), self.operators)) for p in distinct]

    @cached_property
    def batch(self) -> str | None:
        return batch_of(self._model, self.as_written.batch)

    def rows(self, batch: str) -> BatchRows:
        if batch not in self._rows:
            self._rows[batch] = BatchRows(self.free, batch, self._free_walk.distinct)
        return self._rows[batch]

    def mixing(self, batch: str | None) -> list[Mixing]:
        found = self.rows(batch).mixing() if batch else []
        return [mixing._replace(node=self._ours(mixing.node)) for mixing in found]

    def rows_unknown_from(self) -> str | None:
        place = self.rows(self.batch).unknown_from() if self.batch else None
        return place.location if place else None

    def batch_axis(self, value: Value) -> int | None:
        twin = self._theirs(value)
        is_followed = twin.graph.model is self.free
        return self.rows(self.batch).axis(twin) if self.batch and is_followed else None

    @cached_property
    def _theirs(self) -> Counterparts:
        return Counterparts(self._model, self.free)

    def range_of(self, value: Value) -> tuple[float, float] | None:
        if (dtype := dtype_of(value)) not in {*dtypes.FLOATS, *dtypes.INTEGERS, "bool"}:
            return None
        found, limits = self._model.cached(Ranges)[value], limits_of(dtype)
        if limits.high < 2**100:  # The ends of a wider type are no bound to speak of.
            return found.low, found.high
        low, high = (end * math.inf if abs(end) >= limits.high else end for end in found[:2])
        return (low, high) if found.low < found.high else found[:2]

    def counterexamples(self) -> list[Counterexample]:
        """Where a node fails whatever its input is, that is all there is to say of the inputs."""
        written, required = self.as_written, self.requirements
        is_faulty = any(seen.effect == "fails" for seen in self._standing)
        if is_faulty or not any(self.declared):
            found = required.counterexamples(self.declared)
            return [example for example in found if example.input is not None]
        overridden = (value.name in written.values for value in self._model.overridable_weights)
        if any(overridden) or inputs.declared_apart(self._model, written):
            required = self._inferred_again(written, {})
        declared = _applying(written, required.model, required.walk)
        infer_at, witnesses = (
            partial(self._inferred_again, written),
            partial(self._model.cached, Witnesses),
        )
        return Trials(required, declared, infer_at, witnesses).verdict()

    def requirements_apart(self, axes: Collection[tuple[str, int]]) -> Requirements:
        """With each of these axes as a size of its own."""
        return self._inferred_again(Declared(), {}, axes) if axes else self.requirements

    def _inferred_again(
        self, declared: Declared, dims: Mapping[str, int], apart: Collection[tuple[str, int]] = ()
    ) -> Requirements:
        """A weight that a caller may override is taken as stored, unless it is declared."""
        twin = Model(self._file)
        inputs.unname(twin, apart or inputs.declared_apart(twin, declared))
        stored = {value.name for value in twin.overridable_weights} - declared.values.keys()
        walk = walk_model(twin, dims, self.operators, stored)
        return Requirements(twin, walk, Counterparts(twin, self._model))

    @cached_property
    def observations(self) -> Sequence[Observation[object]]:
        found, declared = self._standing, self.declared
        if declared.bound:
            found = list(one_for_each_cause(self._model, found, self.requirements, declared))
        for seen in dynamic_sizes.observations(self.free, self._free_walk):
            is_fault = seen.effect == "fails" and not declared.bound
            if is_fault or not all(str(size) in declared.dims for size in seen.sizes):
                found.append(seen._replace(subject=self._ours(seen.subject)))
        return [*found, *data_sizes.observations(self._model, self.walk)]

    def untaken(self) -> set[Graph]:
        found = {graph for graph in self._model.graphs if graph.reach == "never"}
        if any(self.declared):
            required = self.requirements
            region = Region.of(required.model, self.declared)
            for graph, entered in self._free_walk.entered.items():
                assert graph.owner
                if required.suspect(Gap(graph.owner, "branch", negation(entered)), region) is None:
                    found.update(self._ours(graph).scopes())
        return found

    def counterexample(
        self, dims: Mapping[str, Written] | None, values: Mapping[str, Written] | None
    ) -> Counterexample | None:
        try:
            declared = Declared.of(dims, values)
        except ValueError as error:
            raise Error(str(error)) from None
        names = [value.name for value in self._model.graph.inputs]
        if problem := inputs.unknown_name(declared, inputs.declarable(self._model), names):
            raise Error(problem)
        found = self.requirements.counterexamples(declared)
        if found and all(example.input is None for example in found):
            raise UndecidedError(f"cannot decide whether {found[0].requirement.text}")
        return next((example for example in found if example.input is not None), None)


def _applying(written: Declared, model: Model, free: Walk) -> Declared:
    declared = inputs.resolved(model, written)
    if declared.assumed:
        return narrowed(model, declared, inputs.box_of(model, free.known))
    return declared


def facts_of(model: Model) -> Facts:
    found: Facts = model._facts
    return found
