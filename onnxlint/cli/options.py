"""The flags that several commands share, and the settings that they add up to."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import partial, reduce
from pathlib import Path
from typing import Any

import click

from onnxlint.host.config import file_and_lines, load_config, with_lines
from onnxlint.host.discovery import require_existing
from onnxlint.host.plugins import Plugins
from onnxlint.host.selection import Selector
from onnxlint.host.settings import Layer, Settings
from onnxlint.ranges import Declared

Decorator = Callable[[Any], Any]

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


def _split(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> tuple[str, ...]:
    names = tuple(" ".join(given).replace(",", " ").split())
    if given and not names:
        raise click.BadParameter("it names nothing")
    return names


def _declare(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    declared: dict[str, str] = {}
    for argument in given:
        name, _, written = (part.strip() for part in argument.rpartition("="))
        if not name:
            example = "batch=8 or length=1..512" if param.name == "dims" else "input_ids=0..30521"
            raise click.BadParameter(f"{argument!r} is not {param.metavar}, such as {example}")
        declared[name] = f"{declared[name]}, {written}" if name in declared else written
    try:
        Declared.of(*([declared] if param.name == "dims" else [None, declared]))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    return declared


def _assume(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    try:
        return Layer(assume=given).assume
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _names_option(
    *flags: str,
    help: str,
    metavar: str = "RULES",
    names: Callable[[Plugins], Iterable[str]] = lambda plugins: Selector(plugins).selectors(),
) -> Decorator:
    option = partial(click.option, multiple=True, callback=_split)
    return option(*flags, metavar=metavar, help=help, shell_complete=completing(names))


def _together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def format_option(*formats: str, help: str = "Output format.") -> Decorator:
    """The first is the default."""
    choice = click.Choice(formats)
    return click.option("--format", "format_name", type=choice, default=formats[0], help=help)


def fail_on_option(help: str) -> Decorator:
    choice = click.Choice(["error", "warning", "info", "never"])
    return click.option("--fail-on", type=choice, help=f"{help}  [default: error]")


model_argument = click.argument(
    "path", type=PATH, metavar="MODEL", callback=lambda ctx, param, path: require_existing(path)
)
selection_options = _together(
    _names_option(
        "--select", help="Run only these: rules, families, vendor/* or all; commas or repeated."
    ),
    _names_option("--extend-select", help="Run these as well."),
    _names_option("--ignore", help="Do not run these."),
    _names_option(
        "--target",
        "targets",
        metavar="NAME[@VERSION]",
        help="Check for this runtime; repeatable. `onnxlint targets` lists them.",
        names=lambda plugins: plugins.targets,
    ),
)
_declaring = partial(click.option, multiple=True, callback=_declare)
dim_option = _together(
    _declaring(
        "--dim",
        "dims",
        metavar="NAME=SIZES",
        help="Declare an input size: 8, 1..512, 32..1024:32 or 1,4,8. NAME may be INPUT[AXIS].",
    ),
    _declaring("--values", metavar="INPUT=LO..HI", help="Declare an input's elements."),
    click.option(
        "--assume",
        multiple=True,
        callback=_assume,
        metavar="CONDITION",
        help='Declare sizes together, as in "past + length <= 448"; repeatable.',
    ),
)
config_options = _together(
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
baseline_option = click.option(
    "--baseline",
    type=click.Path(readable=False),
    callback=lambda ctx, param, written: home_expanded(written) if written else None,
    metavar="FILE",
    help="Hide the findings listed here.",
)


def settings_from(config: Sequence[str], isolated: bool, no_plugins: bool, **rest: Any) -> Settings:
    """Takes the shared flags, and any further fields of `Settings`."""
    file, lines = file_and_lines(config)
    found, path = load_config(file, isolated)
    given = {field.name: rest.pop(field.name, None) for field in fields(Layer)}
    flags = Layer(**{name: value for name, value in given.items() if value})
    rest |= {"use_plugins": not no_plugins, "needs_trust": not file, "flag_prefix": "--"}
    settings = Settings(config=found, config_path=path, flags=flags, **rest)
    return with_lines(settings, lines) if lines else settings
