"""Loading plugins through pluggy, and gathering what they register."""

import importlib.util
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cache, cached_property, partial
from importlib import import_module
from importlib.metadata import entry_points
from itertools import filterfalse
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import pluggy

from onnxlint.api import hooks
from onnxlint.api.reporter import Reporter
from onnxlint.api.rule import Rule
from onnxlint.api.target import BaseTarget
from onnxlint.errors import Error, UnknownNameError
from onnxlint.host.blame import explain_exception
from onnxlint.inference.record import Operator
from onnxlint.phrases import fingerprint, listed, quoted, unknown

BUILT_IN_TARGETS = "onnxlint.targets.catalog"
BUILT_IN_OPERATORS = "onnxlint.operators"

T = TypeVar("T", Rule, Reporter, BaseTarget, Operator)


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        """As in pytest, a hook's name is enough: `@hookimpl` is optional."""
        if not name.startswith("onnxlint_") or not callable(getattr(plugin, name)):
            return None
        return super().parse_hookimpl_opts(plugin, name) or {}


class Plugins:
    """The built-in plugins, the installed ones, and those that the configuration names."""

    def __init__(
        self, named: Sequence[str] = (), root: Path = Path(), installed: bool = True
    ) -> None:
        self._manager = _Manager("onnxlint")
        self._manager.add_hookspecs(hooks)
        self._manager.register(import_module(BUILT_IN_OPERATORS))
        self._added: list[object] = []
        self._answers: dict[tuple[object, ...], list[Any]] = {}
        self.operator = cache(self._operator)
        if installed:
            for entry in sorted(entry_points(group="onnxlint"), key=lambda entry: entry.name):
                self._add(entry.name, entry.load)
        for name in named:
            self._add(name, partial(_import, name, root))
        self._top_level_operators = _top_level(self._added, Operator)

    @cached_property
    def rules(self) -> dict[str, Rule]:
        """By name, in order."""
        built_in = _top_level(self._register("onnxlint.rules", pkgutil.walk_packages), Rule)
        declared = [*_top_level(self._added, Rule), *built_in]
        found = self._gather(Rule, self._manager.hook.onnxlint_rules, *declared)
        for name, rule in found.items():
            if "/" not in name and rule not in built_in:
                raise Error(f"a plugin's rule needs a vendor in its name, such as acme/{name}")
            if taken := set(rule.aliases) & found.keys():
                raise Error(f"the alias {min(taken)} of {name} is the name of a rule")
        return dict(sorted(found.items()))

    @cached_property
    def reporters(self) -> dict[str, Reporter]:
        # What lies inside a format's folder is imported only when that format is used.
        self._register("onnxlint.reporters", pkgutil.iter_modules)
        return self._gather(Reporter, self._manager.hook.onnxlint_reporters)

    @cached_property
    def targets(self) -> dict[str, BaseTarget]:
        self._manager.register(import_module(BUILT_IN_TARGETS))
        return self._gather(BaseTarget, self._manager.hook.onnxlint_targets)

    def rule(self, name: str) -> Rule:
        """By its name or an alias."""
        by_alias = (rule for rule in self.rules.values() if name in rule.aliases)
        if found := self.rules.get(name) or next(by_alias, None):
            return found
        if members := [rule.name for rule in self.rules.values() if rule.family == name]:
            raise Error(f"{name} is a family, not a rule; it has {listed(members, most=30)}")
        raise UnknownNameError(unknown("rule", name, self.rules))

    def reporter(self, name: str) -> Reporter:
        if name not in self.reporters:
            raise Error(unknown("format", name, self.reporters))
        return self.reporters[name]

    def _register(self, package: str, find: Callable[..., Iterable[Any]]) -> list[ModuleType]:
        """Built-in rules or formats, which loading a model has no need of."""
        found = find(import_module(package).__path__, f"{package}.")
        modules = [import_module(module.name) for module in found]
        for module in filterfalse(self._manager.is_registered, filter(_has_hooks, modules)):
            self._manager.register(module)
        return modules

    def _operator(self, name: str) -> Operator | None:
        """A plugin's wins over a built-in one, which a later release may add."""
        every = self._manager.hook.onnxlint_operators.get_hookimpls()
        built_in, *others = sorted(every, key=lambda hook: hook.plugin_name != BUILT_IN_OPERATORS)
        offered = [record for other in others for record in self._ask(other, Operator, name)]
        found = {record for record in offered + self._top_level_operators if name in record.names}
        if len(found) > 1:
            raise Error(f"two plugins define the operator {quoted(name)}")
        candidates = found or self._ask(built_in, Operator, name)
        return next((record for record in candidates if name in record.names), None)

    def _ask(self, implementation: pluggy.HookImpl, kind: type[T], *arguments: str) -> list[T]:
        """What one plugin's hook returns. It may leave the arguments out."""
        key = implementation, *arguments[: len(implementation.argnames)]
        if key not in self._answers:
            with _blaming(implementation.plugin_name):
                items = list(implementation.function(*key[1:]) or ())  # type: ignore[call-overload]
                if not all(isinstance(item, kind) for item in items):
                    hook = f"onnxlint_{kind.__name__.lower()}s"
                    raise Error(f"{hook} must return a list of {kind.__name__}")
                names = (getattr(item, "name", None) for item in items if kind is not Operator)
                if not all(isinstance(name, str) for name in names):
                    raise Error(f"each {kind.__name__} needs a `name`")
            self._answers[key] = items
        return self._answers[key]

    def _add(self, name: str, load: Callable[[], object]) -> None:
        with _blaming(name):
            plugin = load()
            if not self._manager.is_registered(plugin):
                self._manager.register(plugin, name)
                self._added.append(plugin)
            self._manager.check_pending()

    def _gather(self, kind: type[T], hook: pluggy.HookCaller, *declared: T) -> dict[str, T]:
        offered: list[Any] = [*declared]
        for implementation in hook.get_hookimpls():
            offered += self._ask(implementation, kind)
        found: dict[str, T] = {}
        for item in offered:
            if found.setdefault(item.name, item) is not item:
                raise Error(f"two plugins define the {kind.__name__.lower()} {quoted(item.name)}")
        return found


@contextmanager
def _blaming(plugin: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):  # What a plugin prints must not end up in a report.
            yield
    except (Exception, SystemExit) as error:
        raise Error(f"plugin {quoted(plugin)} did not load: {explain_exception(error)}") from error


def _has_hooks(module: ModuleType) -> bool:
    return any(name.startswith("onnxlint_") for name in vars(module))


def _top_level(plugins: Iterable[object], kind: type[T]) -> list[T]:
    return [item for plugin in plugins for item in vars(plugin).values() if isinstance(item, kind)]


def _import(name: str, root: Path) -> ModuleType:
    """A file, if `name` ends in .py; else a module."""
    if not name.endswith(".py"):
        if "/" in name or "\\" in name:
            raise Error("a path must name a .py file")
        if not importlib.util.find_spec(name.partition(".")[0]):
            _make_importable(root)
        return import_module(name)
    path = (root / name.replace("\\", "/")).resolve()
    if not path.is_file():
        raise Error(f"{path} does not exist")
    _make_importable(path.parent)
    # The same name in every process, so that what the plugin collects can be pickled.
    module_name = f"onnxlint_local_{fingerprint(str(path))}"
    spec = importlib.util.spec_from_file_location(module_name, path)
    assert spec and spec.loader
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _make_importable(folder: Path) -> None:
    """Last on the path, so that a project's files shadow no installed package."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
