"""Finding targets by name: the built-in tables, a team's files, and `NAME@VERSION`."""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path

from onnxlint.api.target import Target
from onnxlint.errors import Error
from onnxlint.phrases import quoted, unknown
from onnxlint.targets import releases, spans
from onnxlint.targets.format import Table, read_table
from onnxlint.targets.profile import Profile
from onnxlint.targets.spelling import check_spelling
from onnxlint.targets.table_target import TableTarget

TABLES = Path(__file__).with_name("tables")


@cache
def built_in() -> dict[str, TableTarget]:
    """By file name. No table is read yet."""
    found: dict[str, TableTarget] = {}
    for path in sorted(TABLES.glob("*.toml"), key=lambda path: path.stem):
        found[path.stem] = TableTarget(
            path.stem, partial(read_table, path), partial(_find_table, found)
        )
    return found


def with_files(targets: Mapping[str, Target], paths: Iterable[Path]) -> dict[str, Target]:
    """`targets` and those of a team's files, each of which is checked at once."""
    found = dict(targets)
    tables: dict[str, tuple[Path, Table]] = {}
    for path in dict.fromkeys(paths):
        table = read_table(path)
        name = table.name or path.stem
        if name in found:
            raise Error(f'{path}: there is a target {quoted(name)} already; set another "name"')
        tables[name] = path, table
        found[name] = TableTarget(name, partial(_given, table), partial(_find_table, found))
    for name, (path, table) in tables.items():
        try:
            check_spelling(table)
            if table.registry and table.version not in releases.series():
                raise Error(
                    unknown("release of onnxruntime", table.version or "", releases.series())
                )
            _check_links(found, name, ())
        except Error as error:
            raise Error(f"{path}: {error}") from None
    return found


def find(targets: Mapping[str, Target], spelt: str) -> Target:
    """The target for `NAME` or `NAME@VERSION`. A patch release counts as its series."""
    if spelt in targets:
        return targets[spelt]
    name, _, version = spelt.partition("@")
    if name not in targets:
        raise Error(unknown("target", name, targets))
    target = targets[name]
    others = target.releases if isinstance(target, Profile) else []
    if _is_same(version, target.version):
        return target
    for release in others:
        if isinstance(target, Profile) and _is_same(version, release):
            return target.at(release)
    known = f"{others[0]} to {others[-1]}" if others else target.version or "no version"
    raise Error(f"unknown version {quoted(version)} of {name}; onnxlint knows {known}")


def _is_same(asked: str, version: str) -> bool:
    asked = asked.removeprefix("v")
    series = spans.as_version(asked)[:2]
    return asked == version != "" or (len(series) == 2 and series == spans.as_version(version)[:2])


def _given(table: Table) -> Table:
    return table


def _find_table(targets: Mapping[str, Target], spelt: str) -> Profile:
    target = find(targets, spelt)
    if not isinstance(target, Profile):
        raise Error(f"{quoted(spelt)} is a plugin's target, and a table can build only on a table")
    return target


def _check_links(targets: Mapping[str, Target], name: str, trail: tuple[str, ...]) -> None:
    target = _find_table(targets, name)
    if target.name in trail:
        raise Error(f"targets build on one another in a circle: {', '.join((*trail, name))}")
    for linked in filter(None, (target.table.extends, target.table.fallback)):
        _check_links(targets, linked, (*trail, target.name))
