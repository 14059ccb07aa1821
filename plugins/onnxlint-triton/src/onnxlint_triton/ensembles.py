"""An ensemble's `input_map` and `output_map`, which feed one model's outputs to the next."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, permutations
from pathlib import Path
from typing import Literal, NamedTuple

from onnxlint import Connection, Context, Error, Mismatch, Model
from onnxlint.phrases import listed, nearest, quoted
from onnxlint_triton import requests
from onnxlint_triton.config import FREE, Config, Dims
from onnxlint_triton.pbtxt import Field, InvalidError, parse
from onnxlint_triton.repository import (
    End,
    Member,
    ends_of,
    ensembles_with,
    find_member,
    model_folder,
)


@dataclass(eq=False)
class Step:
    name: str
    field: Field
    member: Member | None


class Use(NamedTuple):
    """Where a tensor of the ensemble is given or taken. Without a step, that is by the client."""

    step: Step | None
    side: str
    port: str
    end: End | None
    line: int

    @property
    def gives(self) -> bool:
        return self.side == ("output" if self.step else "input")

    def __str__(self) -> str:
        owner = self.step.name if self.step else "the ensemble"
        return f"the {self.side} {quoted(self.port)} of {owner}"


class Problem(NamedTuple):
    key: str
    line: int
    message: str
    hint: str
    severity: Literal["error", "warning", "info"] | None = None
    mismatches: tuple[Mismatch, ...] = ()


def report_ensembles(ctx: Context) -> None:
    folder = model_folder(ctx.model.path) if ctx.model.path else None
    for path, text in ensembles_with(folder) if folder else ():
        try:
            ensemble = Ensemble(ctx, Config(path, parse(text)))
        except InvalidError as error:
            message = f"the ensemble's config.pbtxt is invalid at line {error.line}: {error}"
            source = path, error.line
            ctx.report(
                ctx.model, message, hint="correct that line", source=source, unread=True, about=path
            )
            continue
        if not any(step.member and step.member.model is ctx.model for step in ensemble.steps):
            continue
        for key, line, message, hint, severity, mismatches in ensemble.problems(ctx):
            ctx.report(
                ctx.model,
                f"in {ensemble.config.name}, {message}",
                hint=hint,
                key=f"{ensemble.config.name} {key}",
                source=(path, line),
                severity=severity,
                about=path,
                mismatches=mismatches,
            )


class Ensemble:
    def __init__(self, ctx: Context, config: Config) -> None:
        self.config = config
        self.steps: list[Step] = []
        self.tensors: dict[str, list[Use]] = defaultdict(list)
        own = ends_of(config)
        for port in (*config.inputs, *config.outputs):
            side = port.field.name
            end = (found := own[side][port.name]) and found._replace(dims=port.shape)
            self.tensors[port.name].append(Use(None, side, port.name, end, port.field.line))
        for scheduling in config.root.all("ensemble_scheduling"):
            for field in scheduling.all("step"):
                self._add(ctx, field)

    def _add(self, ctx: Context, field: Field) -> None:
        field.refuse_misspellings(
            ("model_name", "model_version", "model_namespace", "input_map", "output_map")
        )
        name, member = field.text("model_name"), None
        if name and name == os.path.basename(name):
            folder = Path(os.path.normpath(self.config.path.parent / os.pardir / name))
            member = find_member(ctx, folder, field.number("model_version"))
        self.steps.append(step := Step(name, field, member))
        for side in ("input", "output"):
            for entry in field.all(f"{side}_map"):
                port = entry.text("key")
                end = member.ends[side].get(port) if member else None
                self.tensors[entry.text("value")].append(Use(step, side, port, end, entry.line))

    def problems(self, ctx: Context) -> list[Problem]:
        """Those for which Triton does not load it, or else those for which requests fail."""
        names = [problem for step in self.steps for problem in _unknown_names(step)]
        # A wrong name leaves something loose too, and is reported as that.
        found = names or list(self._loose_tensors())
        found += self._small_batches()
        found += filter(None, (_inconsistency(name, uses) for name, uses in self.tensors.items()))
        return found or list(self._unfit_models(ctx))

    def _loose_tensors(self) -> Iterator[Problem]:
        givers = {name: [use for use in uses if use.gives] for name, uses in self.tensors.items()}
        unused = [name for name, uses in self.tensors.items() if uses == givers[name]]
        unfed = [name for name in self.tensors if not givers[name]]
        for name in unfed:
            use, meant = self.tensors[name][0], nearest(name, unused)
            hint = f"did you mean {quoted(meant)}?" if meant else "map an output of a step to it"
            yield Problem(name, use.line, f"nothing gives {quoted(name)}, for {use}", hint)
        for name in unused[len(unfed) :]:
            use = givers[name][0]
            yield Problem(
                name,
                use.line,
                f"nothing takes {quoted(name)}, from {use}",
                "use it, or remove the entry",
            )
        for name, uses in givers.items():
            if (steps := [use for use in uses if use.step])[1:]:
                message = f"{quoted(name)} is given twice: by {steps[0]} and by {steps[1]}"
                yield Problem(name, steps[1].line, message, "give each a name of its own")

    def _small_batches(self) -> Iterator[Problem]:
        most = self.config.max_batch_size
        for step in self.steps:
            name, member = step.name, step.member
            if member and 0 < member.max_batch_size < most:
                yield Problem(
                    f"{name} max_batch_size",
                    self.config.root.line_of("max_batch_size"),
                    f"max_batch_size is {most}, but that of {name} is {member.max_batch_size}",
                    "lower the ensemble's, or raise the model's",
                )

    def _unfit_models(self, ctx: Context) -> Iterator[Problem]:
        """Where the files say -1, Triton leaves it to each request. The models know more."""
        pairs = [pair for uses in self.tensors.values() for pair in _handed_on(uses)]
        takers = [taker for _, taker in pairs]
        models = {step: _as_requested(ctx, step, takers) for step in self.steps}
        lines = {}
        for giver, taker in pairs:
            source, sink = (use.step and models[use.step] for use in (giver, taker))
            if source and sink and source is not sink:
                lines[Connection(source, giver.port, sink, taker.port)] = taker.line
        is_asked = bool(ctx.model.declared.dims or ctx.model.declared.values)
        for wrong in ctx.check_connections(lines):
            if wrong.kind != "undecided" or is_asked:
                key, line = f"{wrong.connection} {wrong.kind}", lines[wrong.connection]
                yield Problem(key, line, wrong.message, wrong.hint, wrong.severity, (wrong,))


def _unknown_names(step: Step) -> Iterator[Problem]:
    if not (step.member and step.member.has_all_names):
        return
    for side, ends in step.member.ends.items():
        entries = {entry.text("key"): entry.line for entry in step.field.all(f"{side}_map")}
        unknown = [name for name in entries if name not in ends]
        for name in unknown:
            message = f"{side}_map names {quoted(name)}, but {step.name} has no such {side}"
            hint = f"its {side}s are {listed(map(quoted, ends))}"
            yield Problem(f"{step.name} {side} {name}", entries[name], message, hint)
        needed = [name for name, end in ends.items() if end and not end.is_optional]
        unmapped = [name for name in needed if side == "input" and name not in entries]
        for name in unmapped[len(unknown) :]:
            message = f"input_map leaves out the input {quoted(name)} of {step.name}"
            hint = "map a tensor of the ensemble to it"
            yield Problem(f"{step.name} {side} {name}", step.field.line, message, hint)


def _inconsistency(name: str, uses: list[Use]) -> Problem | None:
    distinct = {use.end: use for use in reversed(uses) if use.end}
    for (end, use), (other_end, other) in combinations(reversed(distinct.items()), 2):
        # Triton adds or drops the batch axis between a model that batches and one that does not.
        fits = _fit(end.dims, other_end.dims) or _fit(end.full_dims, other_end.full_dims)
        if end.data_type != other_end.data_type or not fits:
            message = f"{quoted(name)} is {end} as {use}, but {other_end} as {other}"
            hint = "map tensors of one type and shape, or add a step that converts it"
            kind: Literal["size", "type"] = (
                "size" if end.data_type == other_end.data_type else "type"
            )
            unfit = (Mismatch(each, kind, message, hint) for each in _connections(uses))
            return Problem(name, other.line, message, hint, mismatches=tuple(unfit))
    return None


def _connections(uses: list[Use]) -> Iterator[Connection]:
    models = {use: use.step.member.model for use in uses if use.step and use.step.member}
    for (giver, source), (taker, sink) in permutations(models.items(), 2):
        if source and sink and giver.gives and not taker.gives:
            yield Connection(source, giver.port, sink, taker.port)


def _fit(first: Dims, second: Dims) -> bool:
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a == b or FREE in (a, b) for a, b in pairs)


def _handed_on(uses: list[Use]) -> Iterator[tuple[Use, Use]]:
    """From the ONNX model that gives a tensor to each that gets it in the same shape."""
    ranks = {
        use: len(use.end.full_dims)
        for use in uses
        if use.step
        and use.step.member
        and use.step.member.model
        and use.end
        and not use.end.is_reshaped
    }
    for giver in (use for use in ranks if use.gives):
        yield from ((giver, use) for use in ranks if not use.gives and ranks[use] == ranks[giver])


def _as_requested(ctx: Context, step: Step, takers: list[Use]) -> Model | None:
    """With the sizes that the user declares, or else those that its file fixes for requests."""
    if not (step.member and step.member.serving and (model := step.member.model)):
        return None
    fed = {use.port for use in takers if use.step is step}
    sizes: dict[str, int] = {}
    for port, value in step.member.serving.pairs():
        if port.field.name == "input" and port.name not in fed:
            sizes |= requests.fixed_sizes(step.member.serving, port, value)
    with suppress(Error):
        if sizes and model.path and not (model.declared.dims or model.declared.values):
            return ctx.load(model.path, dims=sizes)
    return model
