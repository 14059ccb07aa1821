"""Holding what a user declares to the models that there are: a misspelt name checks nothing."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from onnxlint.errors import Error, PointerError
from onnxlint.host.discovery import models_under
from onnxlint.host.linter import Linter
from onnxlint.host.loading import InputNames, require_known
from onnxlint.host.patterns import PathPatterns
from onnxlint.host.settings import Settings
from onnxlint.index.model import Model
from onnxlint.phrases import listed, quoted
from onnxlint.reading.model_file import read_model


def require_fitting(settings: Settings, linted: Mapping[Path | None, InputNames | None]) -> None:
    """A flag must fit a model of this run, and the configuration any model that it is for.

    `linted` has no names for a model that could not be read, which may have any.
    """
    if not linted:
        return
    config, root = settings.config, settings.root
    where = settings.config_path or "--config"
    require_known(settings.flags.declared, linted.values())

    def others(files: Sequence[str] = (), exclude: Sequence[str] = ()) -> Iterator[Path]:
        # A file that `--config` names need not lie above its models.
        tops = [root] if Path.cwd().is_relative_to(root) else [root, Path.cwd()]
        return chain.from_iterable(models_under(top, root, files, exclude) for top in tops)

    every = chain(linted.values(), _names_in(others(exclude=config.exclude)))
    require_known(config.declared, every, f"{where}: no model fits: ")
    if None in linted:  # A model in memory says nothing about files.
        return
    for number, (source, _, sink, _) in enumerate(settings.links, 1):
        if not os.path.lexists(source) and not os.path.lexists(sink):  # Or else a rule says it.
            raise Error(f"{where}: connections #{number}: neither {source} nor {sink} exists")
    for number, override in enumerate(config.overrides, 1):
        patterns, place = PathPatterns(override.files, root), f"{where}: overrides #{number}"
        own = [names for path, names in linted.items() if patterns.match(path)]
        if not own and not (override.files and any(others(override.files))):
            files = listed(map(quoted, override.files), "or") or "its empty `files`"
            raise Error(f"{place}: no model matches {files}; correct that, or remove the override")
        matching = chain(own, _names_in(others(override.files)))
        require_known(override.declared, matching, f"{place}: no model of its files fits: ")


def unchecked_flags(linter: Linter, paths: Sequence[Path]) -> Iterator[str]:
    """A remark for each flag whose rules are off. Raises `Error` if no other can use it either."""
    tables = {linter.plan(path).table for path in paths}
    rules = [active.rule for table in tables for active in table.rules]
    flags = linter.settings.flags
    # A plugin's rule, and a format that looks at the model, may read any flag.
    has_plugins = any("/" in rule.name for rule in rules)
    may_read = has_plugins or any(reporter.collect for reporter in linter.reporters)
    # What checks each flag, and the families that also read it. A single size binds for all rules.
    families = "requirements", "values", "weights", *["connections"] * bool(linter.settings.links)
    ranges, sizes = ("unmet-requirement", families), ("unmet-requirement", (*families, "budget"))
    for flag, is_given, (checker, readers) in (
        ("--dim", flags.declared.ranged, sizes),
        ("--values", flags.values, ranges),
        ("--assume", flags.assume, sizes),
        ("--target", flags.targets, ("targets", ("operators", "operands"))),
    ):
        if is_given and paths and not any(checker in (rule.name, rule.family) for rule in rules):
            problem = f"{flag} is not checked, as {checker} is not selected"
            if not (may_read or any(rule.family in readers for rule in rules)):
                raise Error(f"{problem}; add --extend-select {checker}, or leave {flag} out")
            if holding := {"budget", "connections"} & {*readers} & {rule.family for rule in rules}:
                held = listed(f"the {family} rules" for family in sorted(holding))
                problem = f"{flag} is held only to {held}, as {checker} is not selected"
            elif has_plugins:
                problem = f"{flag} is not proven, as {checker} is not selected; plugins may use it"
            yield problem


def _names_in(paths: Iterable[Path]) -> Iterator[InputNames | None]:
    for path in paths:
        try:
            yield InputNames.of(Model(read_model(path)))
        except PointerError:
            yield None  # A checkout may hold only some of its models.
        except Error:
            continue
