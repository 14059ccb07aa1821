"""Where two models of a pipeline disagree, the one that disagrees with the rest."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import combinations
from typing import TypeVar

from onnxlint import Connection, Context, Mismatch, Model
from onnxlint.phrases import listed, quoted
from onnxlint_huggingface import ports, weights
from onnxlint_huggingface.complaint import Complaint, whole
from onnxlint_huggingface.folder import short_name
from onnxlint_huggingface.pipelines import DECODERS, Pipeline

Pair = tuple[Model, Model]
T = TypeVar("T")

_OF_PORTS = ("name", "type", "rank", "size")


class Jury:
    """`is_unlike` says whether a model differs from what its configuration describes."""

    def __init__(
        self, pipeline: Pipeline, models: Mapping[str, Model], is_unlike: Callable[[Model], bool]
    ) -> None:
        self._pipeline, self._models, self._is_unlike = pipeline, models, is_unlike
        self._files = {model: pipeline.files[part] for part, model in models.items()}
        self.strays: set[Model] = set()

    def connections(self, ctx: Context) -> Iterator[Complaint]:
        connections = list(self._pipeline.connections(self._models))
        is_declared = any(m.declared.dims or m.declared.values for m in self._files)
        disputes: dict[Pair, Mismatch] = {}
        found = self._mismatches(ctx, connections)
        for wrong in found:
            source, _, sink, _ = wrong.connection
            if wrong.kind in _OF_PORTS or (wrong.kind == "requirement" and not is_declared):
                disputes.setdefault((source, sink), wrong)
            else:  # The declared inputs are at fault as much as any file.
                file = self._files[sink]
                yield Complaint(
                    "connection-mismatch",
                    f"{whole(file)}/graph/input[{wrong.connection.input}]",
                    wrong.message,
                    wrong.hint,
                    key=f"{self._name(source)} {wrong.kind}",
                    severity=wrong.severity,
                    blamed=file,
                    mismatches=tuple(
                        w for w in found if (_pair(w), w.kind) == ((source, sink), wrong.kind)
                    ),
                )
        agreements = {(c.source, c.sink) for c in connections} - disputes.keys()
        for stray, own in self._verdicts(disputes, agreements, self._is_suspect):
            wrong = next(iter(own.values()))
            yield self._complaint(
                "connection-mismatch",
                stray,
                own,
                "does not fit",
                wrong.message,
                wrong.hint if wrong.kind == "type" else "",
            )._replace(mismatches=tuple(w for w in found if _pair(w) in own))

    def weights(self) -> Iterator[Complaint]:
        decoders = [self._models[part] for part in DECODERS if part in self._models]
        pairs = combinations((model for model in decoders if model not in self.strays), 2)
        compared = {pair: weights.differing(*pair) for pair in pairs}
        disputes = {pair: found for pair, found in compared.items() if found[0]}
        agreements = compared.keys() - disputes.keys()
        for stray, own in self._verdicts(
            disputes, agreements, lambda model, _: self._is_unlike(model)
        ):
            names, shared = next(iter(own.values()))
            told = f"{len(names)} of the {shared} that they share, such as {quoted(names[0])}"
            yield self._complaint("weights-differ", stray, own, "has other weights than", told)

    def _mismatches(self, ctx: Context, connections: list[Connection]) -> list[Mismatch]:
        if self._pipeline.is_diffusion:
            converts = self._pipeline.converts_types
            return list(filter(None, (_past_the_batch(c, converts) for c in connections)))
        return ctx.check_connections(connections)

    def _is_suspect(self, model: Model, own: Collection[Mismatch]) -> bool:
        """A configuration says nothing of the precision that a model was converted to."""
        return any(wrong.kind != "type" for wrong in own) and self._is_unlike(model)

    def _verdicts(
        self,
        disputes: Mapping[Pair, T],
        agreements: Collection[Pair],
        is_suspect: Callable[[Model, Collection[T]], bool],
    ) -> Iterator[tuple[Model, dict[Pair, T]]]:
        """Each stray with its disputes, until none is left. In a tie it is the later model."""
        left = dict(disputes)

        def of(model: Model) -> dict[Pair, T]:
            return {pair: found for pair, found in left.items() if model in pair}

        def suspicion(model: Model) -> tuple[int, ...]:
            own = of(model)
            support = sum(model in pair for pair in agreements)
            return (
                is_suspect(model, own.values()),
                len(own),
                self._has_odd_precision(model),
                -support,
            )

        while left:
            stray = max(filter(of, reversed(self._files)), key=suspicion)
            self.strays.add(stray)
            yield stray, of(stray)
            left = {pair: found for pair, found in left.items() if stray not in pair}

    def _has_odd_precision(self, model: Model) -> bool:
        dtypes = map(ports.dtype_of, (*model.fed_inputs, *model.graph.outputs))
        return ("float16" in dtypes) != ("16" in self._pipeline.variant)

    def _name(self, model: Model) -> str:
        return short_name(self._files[model])

    def _complaint(
        self, rule: str, stray: Model, pairs: Collection[Pair], verb: str, told: str, hint: str = ""
    ) -> Complaint:
        others = [self._name(model) for pair in pairs for model in pair if model is not stray]
        return Complaint(
            rule,
            whole(self._files[stray]),
            f"{self._name(stray)} {verb} {listed(others)}: {told}",
            hint or "export them again together, from one checkpoint",
            blamed=self._files[stray],
        )


def _pair(wrong: Mismatch) -> Pair:
    return wrong.connection.source, wrong.connection.sink


def _past_the_batch(connection: Connection, converts_types: bool) -> Mismatch | None:
    """Guidance doubles the batch between the parts of a diffusion pipeline, so that may differ."""
    source, output, sink, input_ = connection
    given, taken = source.graph.values[output].type, sink.graph.values[input_].declared_type
    if not (given and given.shape and taken and taken.shape):
        return None
    giver, taker = connection.names
    message = (
        f"{giver} gives {quoted(output)} as {given}, but {taker} takes {quoted(input_)} as {taken}"
    )
    if given._replace(shape=given.shape[1:]).shape_differs(taken._replace(shape=taken.shape[1:])):
        return Mismatch(connection, "size", message, "")
    if given.dtype != taken.dtype and not converts_types:
        return Mismatch(connection, "type", message, "use parts of one precision")
    return None
