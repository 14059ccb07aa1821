"""Which rules run, at what severity and with what options."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

from onnxlint.api.result import Severity
from onnxlint.api.rule import Rule
from onnxlint.errors import Error, UnknownNameError
from onnxlint.host.plugins import Plugins
from onnxlint.host.settings import Layer
from onnxlint.phrases import nearest, unknown
from onnxlint.tables import kebab, to_keywords


class ActiveRule(NamedTuple):
    rule: Rule
    severity: Severity
    check: Callable[..., None]  # With its options bound.
    has_own_severity: bool  # False if the user set it.


class Scoped(NamedTuple):
    """A layer, with what it is called in messages and the folder that its paths start from."""

    layer: Layer
    where: str
    folder: Path
    flag_prefix: str | None = None  # None for a layer of the configuration.

    def naming(self, key: str) -> str:
        return self.where if self.flag_prefix is None else self.flag_prefix + key


class Selector:
    def __init__(self, plugins: Plugins, lenient: bool = False) -> None:
        """With `lenient`, plugins were turned off, so the names of their rules are passed over."""
        self._plugins = plugins
        self._rules = plugins.rules
        self._lenient = lenient

    def active(self, layers: Sequence[Scoped]) -> list[ActiveRule]:
        settings: dict[str, dict[str, Any]] = {}
        for layer, where, folder, _ in layers:
            for name, table in sorted(layer.rules.items(), key=lambda t: t[0] in self._rules):
                if self._is_passed_over(name):
                    continue
                for rule, own in self._addressed(name, table, where):
                    typed = typed_options(rule, own, f"{where}: rules.{name}", folder)
                    settings[rule.name] = settings.get(rule.name, {}) | typed
        # Who configures a rule wants it, so that makes it one of the defaults.
        chosen = {name for name, rule in self._rules.items() if rule.default or name in settings}
        for scoped in layers:
            chosen = self._apply(scoped, chosen)
        return [activate(self._rules[name], settings.get(name, {})) for name in sorted(chosen)]

    def _addressed(self, name: str, table: object, where: str) -> Iterator[tuple[Rule, object]]:
        """The table of a family gives each option to those of its rules that have it."""
        family = [rule for rule in self._rules.values() if rule.family == name]
        if name in self._rules or not (family and isinstance(table, Mapping)):
            try:
                yield self._plugins.rule(name), table
            except Error as error:
                raise type(error)(f"{where}: {error}") from None
            return
        for key, value in table.items():
            takers = [rule for rule in family if key.replace("-", "_") in rule.options]
            if not takers:
                options = {kebab(option) for rule in family for option in rule.options}
                raise Error(f"{where}: rules.{name}: {unknown('option', key, options)}")
            yield from ((rule, {key: value}) for rule in takers)

    def ignored(self, layers: Sequence[Scoped]) -> list[Rule]:
        """The rules that an `ignore` names, as opposed to those that are just not selected."""
        selectors = [(named, where) for layer, where, *_ in layers for named in layer.ignore]
        return [self._rules[name] for pair in selectors for name in self.matching(*pair)[1]]

    def matching(self, selector: str, where: str) -> tuple[int, set[str]]:
        """How specific a selector is, and the rules that it selects."""
        rules = self._rules.values()
        candidates = (
            {rule.name for rule in rules if selector == "all"},
            {rule.name for rule in rules if selector in _groups(rule)},
            {rule.name for rule in rules if selector in (rule.name, *rule.aliases)},
        )
        for specificity, names in enumerate(candidates):
            if names:
                return specificity, names
        if self._is_passed_over(selector):
            return 0, set()
        raise UnknownNameError(f"{where}: {unknown('rule or family', selector, self.selectors())}")

    def selectors(self) -> set[str]:
        return {"all", *self._rules}.union(*map(_groups, self._rules.values()))

    def _is_passed_over(self, name: str) -> bool:
        return self._lenient and ("/" in name or not nearest(name, self.selectors(), 0.8))

    def _apply(self, scoped: Scoped, before: Iterable[str]) -> set[str]:
        """Within a layer the more specific selector wins, and `ignore` wins a tie."""
        layer = scoped.layer
        chosen = set(before) if layer.select is None else set()
        steps = [
            (*self.matching(selector, scoped.naming(kebab(key))), key == "ignore")
            for key in ("select", "extend_select", "ignore")
            for selector in getattr(layer, key) or ()
        ]
        for _, names, ignored in sorted(steps, key=lambda step: step[0]):
            chosen = chosen - names if ignored else chosen | names
        return chosen


def _groups(rule: Rule) -> list[str]:
    """Its family and, for a plugin's rule, `vendor/*`."""
    vendor, slash, _ = rule.name.partition("/")
    return [rule.family, f"{vendor}/*"] if slash else [rule.family]


def typed_options(rule: Rule, table: object, where: str, folder: Path) -> dict[str, Any]:
    """A rule's table from the configuration, checked against its keyword-only parameters."""
    try:
        hints = get_type_hints(getattr(rule.check, "func", rule.check), include_extras=True)
    except NameError as error:
        raise Error(f"{where}: the rule's annotations cannot be read: {error}") from None
    annotations = {
        name: hints.get(name, Any if default is None else type(default))
        for name, default in rule.options.items()
    }
    return to_keywords(table, {**annotations, "severity": Severity}, where, folder, "option")


def activate(rule: Rule, typed: Mapping[str, Any]) -> ActiveRule:
    options = {name: value for name, value in typed.items() if name != "severity"}
    check = partial(rule.check, **options) if options else rule.check
    return ActiveRule(rule, typed.get("severity", rule.severity), check, "severity" not in typed)
