"""What a table says of a target, with all that it takes from the one that it extends."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from onnxlint import Node, Target
from onnxlint.opsets import domain_label, qualified, split_qualified
from onnxlint.targets import ranges, releases
from onnxlint.targets.format import Consequence, Demand, Limit, Pruned, Support, Table
from onnxlint.targets.kernels import Entry


class Standing(NamedTuple):
    """What a target says of one operator."""

    entry: Entry | None  # None if it lacks the operator, or if that is unknown.
    is_unknown: bool = False
    limits: tuple[Limit, ...] = ()
    is_withdrawn: bool = False  # Listed as unsupported, so that no function body stands in.


class Profile(Target):
    """The table is read when something other than the name is first asked for."""

    def __init__(
        self, name: str, read: Callable[[], Table], find: Callable[[str], Profile]
    ) -> None:
        self.name = name
        self._read = read
        self.find = find
        self._standings: dict[str, Standing] = {}
        self._at: dict[str, Profile] = {}

    @cached_property
    def table(self) -> Table:
        return self._read()

    @cached_property
    def version(self) -> str:  # type: ignore[override]
        return self.table.version or ""

    @cached_property
    def evidence(self) -> Any:  # type: ignore[override]
        return self.table.evidence

    @cached_property
    def summary(self) -> str:  # type: ignore[override]
        return self.table.summary

    @cached_property
    def layers(self) -> tuple[Profile, ...]:
        """This target, then those that it extends."""
        return (self, *(self.find(self.table.extends).layers if self.table.extends else ()))

    def setting(self, key: str) -> Any:
        values = (getattr(layer.table, key) for layer in self.layers)
        return next((value for value in values if value is not None), None)

    @cached_property
    def fallback(self) -> Profile | None:
        name = self.setting("fallback")
        return self.find(name) if name else None

    @property
    def runtimes(self) -> list[Profile]:
        """Those whose ceilings and demands apply."""
        return [self, self.fallback] if self.fallback else [self]

    @cached_property
    def releases(self) -> list[str]:  # type: ignore[override]
        return releases.series() if self.table.registry else []

    def at(self, version: str) -> Profile:
        """Not the plain copy, which would keep what was worked out for this version."""
        release = super().at(version).version
        if self.table.registry:
            asked = version.removeprefix("v")
            release = asked if asked in releases.patches() else releases.series_of(release)
        if release not in self._at:
            table = replace(self.table, version=release)
            self._at[release] = type(self)(self.name, lambda: table, self.find)
        return self._at[release]

    @cached_property
    def prunes(self) -> tuple[Pruned, ...]:
        """A provider gets the graph as the runtime behind it has left it."""
        own: tuple[Pruned, ...] | None = self.setting("prunes")
        return self.fallback.prunes if own is None and self.fallback else own or ()

    def hint(self, operator: str) -> str:
        """What to do if it lacks this operator."""
        given = (pair for layer in self.layers for pair in layer.table.hints.items())
        return next((hint for pattern, hint in given if _among(operator, [pattern])), "")

    def has_kernel(self, call: Node) -> bool:
        return self.standing(call.operator).entry is not None

    @cached_property
    def own_ir_max(self) -> int | None:
        for layer in self.layers:
            if layer.table.ir_max is not None:
                return layer.table.ir_max
            if layer.table.registry:
                return releases.ir_max(layer.version)
        return None

    @cached_property
    def opsets(self) -> dict[str, str]:
        merged: dict[str, str] = {}
        for layer in reversed(self.layers):
            if layer.table.registry:
                merged |= releases.opsets(layer.version)
            merged |= {domain_label(name): span for name, span in layer.table.opsets.items()}
        return merged

    @cached_property
    def demands(self) -> list[Demand]:
        demands = [Demand(opsets=self.opsets)]
        for layer in self.layers:
            demands += filter(layer.is_subject_to, layer.table.demands)
        return demands

    def is_past_ceiling(self, node: Node) -> bool:
        """The opset is the cause then, and what an earlier version would need is unknown."""
        allowed = self.opsets.get(domain_label(node.domain))
        if allowed and node.schema and (most := ranges.ceiling(allowed)):
            return node.schema.since_version > most
        return self.fallback is not None and self.fallback.is_past_ceiling(node)

    def expands(self, operator: str) -> bool:
        """A release has no body for an operator that it has no schema for."""
        standing = self.standing(operator)
        is_barred = standing.is_withdrawn or (standing.entry is None and self.setting("registry"))
        return bool(self.setting("expands_functions")) and not is_barred

    def limits(self, operator: str) -> tuple[Limit, ...]:
        """Its own and those of its fallback."""
        own = self.standing(operator).limits
        return own + self.fallback.limits(operator) if self.fallback else own

    def standing(self, operator: str) -> Standing:
        if operator not in self._standings:
            found = [self._look_up(spelling) for spelling in self._spellings(operator)]
            self._standings[operator] = next((s for s in found if s.entry), found[0])
        return self._standings[operator]

    def _spellings(self, operator: str) -> Iterator[str]:
        yield operator
        if self.setting("ignores_domains"):
            op_type = split_qualified(operator)[1]
            for layer in self.layers:
                names = map(_normal, (*layer.table.supported, *layer.table.operators))
                yield from (name for name in names if split_qualified(name)[1] == op_type)

    def _look_up(self, operator: str) -> Standing:
        """The nearest table that names the operator has the last word on it."""
        limits: list[Limit] = []
        for layer in self.layers:
            table = layer.table
            limits += (
                limit
                for limit in table.limits
                if _among(operator, limit.operators)
                and not _among(operator, limit.except_operators)
                and layer.is_subject_to(limit)
            )
            support, release = layer.named.get(operator), None
            if support is None:
                if _among(operator, table.unsupported):
                    return Standing(None, is_withdrawn=True)
                if _among(operator, table.unknown):
                    return Standing(None, True, tuple(limits))
                if _among(operator, table.supported):
                    support = Support()
                elif table.registry and releases.schemas(layer.version, operator):
                    release = layer.version
                    support = Support(kernels=releases.kernels(release, operator))
                else:
                    continue
            limits += filter(layer.is_subject_to, support.limits)
            by_since_version = layer.setting("ranges") == "kernel"
            widens = bool(layer.setting("float16_as_float"))
            return Standing(Entry(support, by_since_version, widens, release), False, tuple(limits))
        return Standing(None, self.setting("unlisted") == "unknown", tuple(limits))

    @cached_property
    def named(self) -> dict[str, Support]:
        plain = dict.fromkeys(self.table.supported, Support())
        named = {**plain, **self.table.operators}
        return {_normal(name): support for name, support in named.items()}

    def is_subject_to(self, clause: Consequence) -> bool:
        return clause.versions is None or ranges.covers(clause.versions, self.version)


def _normal(name: str) -> str:
    return qualified(*split_qualified(name))


def _among(operator: str, patterns: Iterable[str]) -> bool:
    domain, op_type = split_qualified(operator)
    full = f"{domain_label(domain)}::{op_type}"
    return any(
        fnmatchcase(full if "::" in pattern else operator, pattern)
        if "*" in pattern
        else pattern in (operator, full)
        for pattern in patterns
    )
