"""A rule: a function, and what the host needs to know to run it."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from onnxlint.api.result import SEVERITIES, FixManual, Manual, Severity
from onnxlint.errors import Error
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.tensor import Tensor
from onnxlint.opsets.registry import misspelling_of

Subject = Model | Graph | Node | Value | Tensor

_NAME = r"(?:[a-z0-9][a-z0-9_.-]*/)?[a-z0-9][a-z0-9_-]*"


Repair = TypeVar("Repair", bound=Callable[..., None])


class Fix(NamedTuple):
    repair: Callable[..., None]
    order: int
    manual: FixManual


@dataclass(frozen=True, eq=False)
class Rule:
    """Made by the `rule` decorator, which describes the fields."""

    name: str
    check: Callable[..., None]
    on: type[Subject]
    ops: tuple[str, ...]
    severity: Severity
    family: str
    default: bool
    aliases: tuple[str, ...]
    defers_to: tuple[str, ...] = ()
    _fix: Fix | None = None

    def fix(
        self, *, unsafe: bool = False, partial: bool = False, order: int = 0
    ) -> Callable[[Repair], Repair]:
        """Makes `repair(subjects, ctx)` this rule's fix. Its docstring goes into the manual.

        Args:
            unsafe: It changes what callers of the model see, so it needs `--unsafe`.
            partial: Many of the rule's findings have no certain cure.
            order: Lower ones run first, and equal ones by their rule's name.
        """

        def decorate(repair: Repair) -> Repair:
            if not _is_plain(repair) or _positional(_parameters_of(repair)) != 2:
                problem = "must be a plain function of `(subjects, ctx)`"
                raise Error(f"the fix of {self.name!r} {problem}")
            # A plugin's file is run again for each run, and then declares the same fix.
            if self._fix and self._fix.repair.__qualname__ != repair.__qualname__:
                raise Error(f"rule {self.name!r} has a fix already")
            manual = FixManual(inspect.getdoc(repair) or "Repairs it.", unsafe, partial)
            object.__setattr__(self, "_fix", Fix(repair, order, manual))
            return repair

        return decorate

    @cached_property
    def options(self) -> dict[str, Any]:
        """Each keyword-only parameter, and its default."""
        return {p.name: p.default for p in self._parameters if p.kind is p.KEYWORD_ONLY}

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return _parameters_of(self.check)

    def _defers_to(self, other: "Rule") -> bool:
        names = {other.name, other.family, *other.aliases}
        return other is not self and not names.isdisjoint(self.defers_to)

    @property
    def manual(self) -> Manual:
        text = inspect.getdoc(self.check) or self.name
        summary = " ".join(text.split("\n\n")[0].split())
        fix = self._fix.manual if self._fix else None
        return Manual(self.name, self.family, self.severity, self.default, summary, text, fix)


def rule(
    name: str,
    *,
    on: type[Subject],
    ops: Iterable[str] = (),
    severity: Severity = "warning",
    family: str | None = None,
    default: bool = True,
    aliases: Iterable[str] = (),
    defers_to: Iterable[str] = (),
) -> Callable[[Callable[..., None]], Rule]:
    """Makes a rule of `check(subject, ctx, *, option=default, ...)`. Its docstring is its manual.

    Args:
        name: `vendor/name` for a plugin.
        on: What `check` is called with, once for each in the model.
        ops: With `on=Node`, only these: `"Conv"`, `"com.microsoft::Attention"`, `"acme::*"`. Such a
            rule is spared the nodes whose inputs, outputs or attributes do not fit their schema.
        severity: Of all its findings, unless the user changes it.
        family: A name that selects it with its kin. By default, the vendor.
        default: Whether it runs without being selected.
        aliases: Former names, which still select and configure it.
        defers_to: Rules or families whose findings it does not repeat. A report is dropped if one
            of them is selected, is at least as grave, and reports the same subject.
    """
    operators, former_names, others = map(_as_tuple, (ops, aliases, defers_to))

    def decorate(check: Callable[..., None]) -> Rule:
        kin = family or name.partition("/")[0]
        made = Rule(name, check, on, operators, severity, kin, default, former_names, others)
        if problem := _problem(made):
            raise Error(f"rule {name!r} {problem}")
        return made

    return decorate


def _as_tuple(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _is_plain(function: Callable[..., None]) -> bool:
    return not (inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function))


def _parameters_of(function: Callable[..., None]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _positional(parameters: Iterable[inspect.Parameter]) -> int:
    return sum(parameter.kind < parameter.VAR_POSITIONAL for parameter in parameters)


def _problem(made: Rule) -> str | None:
    if not re.fullmatch(_NAME, made.name):
        return "needs a name in lower case, such as 'acme/large-kernel'"
    if made.on not in (Model, Graph, Node, Value, Tensor):
        return "needs `on` to be Model, Graph, Node, Value or Tensor"
    if made.ops and made.on is not Node:
        return "has `ops`, which needs `on=Node`"
    if made.severity not in SEVERITIES:
        return "needs the severity 'error', 'warning' or 'info'"
    if not _is_plain(made.check):
        return "must be a plain function that calls `ctx.report`"
    if _positional(made._parameters) != 2:
        return "must take `(subject, ctx)`, and any options after a `*`"
    if any(default is inspect.Parameter.empty for default in made.options.values()):
        return "needs a default for each option"
    if "severity" in made.options:
        return "cannot have an option named 'severity', which every rule has already"
    for operator in made.ops:
        if operator == "*":
            return 'has "*" in `ops`; leave `ops` out to visit every node'
        if meant := misspelling_of(operator, cutoff=1):
            return f"has {operator!r} in `ops`; did you mean {meant!r}?"
    return None
