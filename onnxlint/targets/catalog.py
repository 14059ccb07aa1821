"""The targets that tables describe: the built-in ones, and those of a team's files."""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path

from onnxlint import Error, Target
from onnxlint.phrases import quoted, unknown
from onnxlint.targets import releases
from onnxlint.targets.format import read_table
from onnxlint.targets.profile import Profile
from onnxlint.targets.spelling import check_spelling
from onnxlint.targets.table_target import TableTarget

TABLES = Path(__file__).with_name("tables")


def onnxlint_targets() -> Iterable[Target]:
    return built_in().values()


@cache
def built_in() -> dict[str, TableTarget]:
    """By file name. No table is read yet."""
    found: dict[str, TableTarget] = {}
    for path in sorted(TABLES.glob("*.toml"), key=lambda path: path.stem):
        found[path.stem] = TableTarget(path.stem, partial(read_table, path), partial(_find, found))
    return found


def read_files(paths: Iterable[Path], known: Mapping[str, Target]) -> list[TableTarget]:
    """Each is checked at once. They can build on one another, in any order, and on `known`."""
    everyone, found = {**built_in(), **known}, {}
    for path in dict.fromkeys(paths):
        read = cache(partial(read_table, path))
        if (name := read().name or path.stem) in everyone:
            raise Error(f'{path}: there is a target {quoted(name)} already; set another "name"')
        everyone[name] = found[path] = TableTarget(name, read, partial(_find, everyone))
    for path, target in found.items():
        try:
            check_spelling(target.table)
            if target.releases and target.version not in target.releases:
                raise Error(unknown("release of onnxruntime", target.version, releases.series()))
            _check_links(target, ())
        except Error as error:
            raise Error(f"{path}: {error}") from None
    return list(found.values())


def _find(targets: Mapping[str, Target], spelt: str) -> Profile:
    name, at, version = (spelt, "", "") if spelt in targets else spelt.partition("@")
    if name not in targets:
        raise Error(unknown("target", name, targets))
    if not isinstance(target := targets[name], Profile):
        raise Error(f"{quoted(spelt)} is a plugin's target, and a table can build only on a table")
    return target.at(version) if at else target


def _check_links(target: Profile, trail: tuple[str, ...]) -> None:
    trail = (*trail, target.name)
    if target.name in trail[:-1]:
        raise Error(f"targets build on one another in a circle: {', '.join(trail)}")
    for linked in filter(None, (target.table.extends, target.table.fallback)):
        _check_links(target.find(linked), trail)
