"""Reading TOML and turning its tables into typed values, refusing whatever does not fit."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from functools import cache
from keyword import iskeyword
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

from onnxlint.errors import Error
from onnxlint.phrases import listed, quoted, unknown

T = TypeVar("T")

_annotations: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def read_toml(path: Path) -> dict[str, Any]:
    import tomli

    try:
        return tomli.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Error(f"{path} is not UTF-8, which TOML requires; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise Error(f"{path} is not valid TOML: {error}") from None


def require_version(path: Path, key: str, found: object, newest: int) -> None:
    """Raises `Error` unless a stored file's format is one that this release reads."""
    if found not in range(1, newest + 1):
        problem = f"{path} has {key} {found!r}, and this onnxlint reads"
        if isinstance(found, int) and found > newest:
            raise Error(f"{problem} up to {newest}; correct it, or upgrade onnxlint")
        raise Error(f"{problem} {listed(range(1, newest + 1), 'or')}, as a number without quotes")


def kebab(name: str) -> str:
    return name.removesuffix("_").replace("_", "-")


def to_dataclass(table: object, kind: type[T], where: str, folder: Path) -> T:
    """`where` names the table in messages; paths in it are relative to `folder`."""
    values = to_keywords(table, _annotations(kind), where, folder)
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        has_default = {field.default, field.default_factory} != {dataclasses.MISSING}
        if not has_default and field.name not in values:
            raise Error(f"{where}: {quoted(kebab(field.name))} is missing")
    try:
        return kind(**values)
    except ValueError as error:
        raise Error(f"{where}: {error}") from None


def to_keywords(
    table: object, annotations: Mapping[str, Any], where: str, folder: Path, noun: str = "key"
) -> dict[str, Any]:
    """The table's entries under their Python names, each converted to its annotation."""
    if not isinstance(table, Mapping):
        raise Error(f"{where}: expected a table")
    keywords = {}
    for key, value in table.items():
        name = key.replace("-", "_") + "_" * iskeyword(key)
        if name not in annotations:
            raise Error(f"{where}: {unknown(noun, key, map(kebab, annotations))}")
        if name in keywords:
            raise Error(f"{where}: {quoted(kebab(name))} is given twice")
        keywords[name] = _convert(value, annotations[name], f"{where}: {key}", folder)
    return keywords


def _convert(value: object, annotation: Any, where: str, folder: Path) -> Any:
    """Dataclasses are taken apart here, because msgspec would pass over an unknown key."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if value is None or not any(map(dataclasses.is_dataclass, _parts(annotation))):
        return _convert_plain(value, annotation, where, folder)
    if origin is None:
        is_made = isinstance(value, annotation)
        return value if is_made else to_dataclass(value, annotation, where, folder)
    if origin in (Union, UnionType):
        other, *more = [choice for choice in arguments if choice is not NoneType]
        if more:
            return _convert_plain(value, annotation, where, folder)
        return _convert(value, other, where, folder)
    if issubclass(origin, Mapping):
        if not isinstance(value, Mapping):
            raise Error(f"{where}: expected a table")
        return {k: _convert(v, arguments[1], f"{where}: {k}", folder) for k, v in value.items()}
    if not isinstance(value, list | tuple):
        raise Error(f"{where}: expected an array of tables")
    items = (_convert(v, arguments[0], f"{where} #{n}", folder) for n, v in enumerate(value, 1))
    return list(items) if origin is list else tuple(items)


def _convert_plain(value: object, annotation: Any, where: str, folder: Path) -> Any:
    import msgspec

    def from_text(kind: Any, written: object) -> object:
        if not isinstance(written, str | Path):
            raise TypeError(f"Expected `str`, got `{type(written).__name__}`")
        if (get_origin(kind) or kind) is re.Pattern:
            return re.compile(str(written))
        return folder / written if kind is Path else kind.from_option(written, folder)

    if isinstance(value, str | Path) and annotation == tuple[Path, ...]:
        value = [value]
    try:
        return msgspec.convert(value, annotation, dec_hook=from_text)
    except (msgspec.ValidationError, re.error) as error:
        raise Error(f"{where}: {_in_plain_words(str(error), annotation)}") from None
    except (TypeError, AttributeError):
        raise Error(f"{where}: a configuration cannot give a {annotation}") from None


def _in_plain_words(complaint: str, annotation: Any) -> str:
    if wrong := re.match(r"Invalid enum value '(.*)'", complaint):
        choices = [part for part in _parts(annotation) if isinstance(part, str)]
        return unknown("value", wrong[1], choices) if choices else complaint
    # A pattern may open with a comment that says in words what it matches.
    complaint = re.sub(r"`str` matching regex '\(\?#(.*?)\).*", r"\1", complaint)
    return complaint.replace("`object", "`table").replace(" | null", "")


def _parts(annotation: Any) -> list[Any]:
    """The annotation and all that is inside its brackets."""
    return [annotation, *(part for inner in get_args(annotation) for part in _parts(inner))]
