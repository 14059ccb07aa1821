"""The flags that several commands share, and the settings that they add up to."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from onnxlint.host.config import file_and_lines, load_config, with_lines
from onnxlint.host.plugins import Plugins
from onnxlint.host.selection import Selector
from onnxlint.host.settings import Layer, Settings
from onnxlint.ranges import Declared

F = TypeVar("F", bound=Callable[..., Any])

# Not click's own checks: a missing path gets a suggestion, and an unreadable one a failure.
PATH = click.Path(path_type=Path, readable=False, allow_dash=True)


def home_expanded(written: str) -> Path:
    """For a path that is written to. A shell does not expand the ~ after an equals sign."""
    path = Path(os.path.expanduser(written))
    if written.startswith("~") and str(path).startswith("~"):
        raise click.BadParameter(f"{path.parts[0]} is nobody's home; for a file, write ./{path}")
    return path


def completing(names: Callable[[Plugins], Iterable[str]]) -> Callable[..., list[str]]:
    """Shell completion. It reads no configuration: pressing Tab should not run a project's code."""

    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
        before, comma, last = typed.rpartition(",")
        return [before + comma + name for name in sorted(names(Plugins())) if name.startswith(last)]

    return complete


def _selectors(plugins: Plugins) -> set[str]:
    return Selector(plugins).selectors()


def _split(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> tuple[str, ...]:
    names = tuple(name for each in given for name in each.replace(",", " ").split())
    if given and not names:
        raise click.BadParameter("it names nothing")
    return names


def _declare(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    declared: dict[str, str] = {}
    for each in given:
        name, _, written = (part.strip() for part in each.rpartition("="))
        if not name:
            example = "batch=8 or length=1..512" if param.name == "dims" else "input_ids=0..30521"
            raise click.BadParameter(f"{each!r} is not {param.metavar}, such as {example}")
        declared[name] = f"{declared[name]}, {written}" if name in declared else written
    try:
        Declared.of(*([declared] if param.name == "dims" else [None, declared]))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    return declared


def _names_option(
    *flags: str, metavar: str, description: str, names: Callable[[Plugins], Iterable[str]]
) -> Callable[[F], F]:
    return click.option(
        *flags,
        multiple=True,
        callback=_split,
        metavar=metavar,
        shell_complete=completing(names),
        help=description,
    )


def _rules_option(flag: str, description: str) -> Callable[[F], F]:
    return _names_option(flag, metavar="RULES", description=description, names=_selectors)


def _together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def selection_options(function: F) -> F:
    decorate: Callable[[F], F] = _together(
        _rules_option(
            "--select", "Run only these: rules, families, vendor/* or all; commas or repeated."
        ),
        _rules_option("--extend-select", "Run these as well."),
        _rules_option("--ignore", "Do not run these."),
        _names_option(
            "--target",
            "targets",
            metavar="NAME[@VERSION]",
            description="Check for this runtime; repeatable. `onnxlint targets` lists them.",
            names=lambda plugins: plugins.targets,
        ),
    )
    return decorate(function)


def dim_option(function: F) -> F:
    declaring = partial(click.option, multiple=True, callback=_declare)
    decorate: Callable[[F], F] = _together(
        declaring(
            "--dim",
            "dims",
            metavar="NAME=SIZES",
            help="Declare an input size: 8, 1..512, 32..1024:32 or 1,4,8. NAME may be INPUT[AXIS].",
        ),
        declaring("--values", metavar="INPUT=LO..HI", help="Declare an input's elements."),
    )
    return decorate(function)


def config_options(function: F) -> F:
    decorate: Callable[[F], F] = _together(
        click.option(
            "--config",
            multiple=True,
            type=click.Path(readable=False),
            metavar="FILE|TOML",
            help="Use this configuration file, or add this line of TOML; repeatable.",
        ),
        click.option("--isolated", is_flag=True, help="Use no configuration file."),
        click.option("--no-plugins", is_flag=True, help="Load only what is built in."),
    )
    return decorate(function)


def baseline_option(function: F) -> F:
    return click.option(
        "--baseline",
        type=click.Path(readable=False),
        callback=lambda ctx, param, written: home_expanded(written) if written else None,
        metavar="FILE",
        help="Hide the findings listed here.",
    )(function)


def fail_on_option(description: str) -> Callable[[F], F]:
    return click.option(
        "--fail-on",
        type=click.Choice(["error", "warning", "info", "never"]),
        help=f"{description}  [default: error]",
    )


def text_or_json_option(function: F) -> F:
    return click.option(
        "--format",
        "format_name",
        type=click.Choice(["text", "json"]),
        default="text",
        help="Output format.",
    )(function)


def settings_from(
    *,
    config: Sequence[str],
    isolated: bool,
    no_plugins: bool,
    select: tuple[str, ...] = (),
    extend_select: tuple[str, ...] = (),
    ignore: tuple[str, ...] = (),
    targets: tuple[str, ...] = (),
    dims: dict[str, str] | None = None,
    values: dict[str, str] | None = None,
    **rest: Any,
) -> Settings:
    """Takes the shared flags, and any further fields of `Settings`."""
    file, lines = file_and_lines(config)
    found, path = load_config(file, isolated)
    flags = Layer(
        select=select or None,
        extend_select=extend_select,
        ignore=ignore,
        targets=targets or None,
        dims=dims or {},
        values=values or {},
    )
    rest |= {"use_plugins": not no_plugins, "needs_trust": not file, "flag_prefix": "--"}
    settings = Settings(config=found, config_path=path, flags=flags, **rest)
    return with_lines(settings, lines) if lines else settings
