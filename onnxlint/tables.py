"""Reading TOML and turning its tables into typed values, refusing whatever does not fit."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from onnxlint.errors import Error
from onnxlint.phrases import quoted, unknown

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


def kebab(name: str) -> str:
    return name.replace("_", "-")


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
        name = key.replace("-", "_")
        if name not in annotations:
            raise Error(f"{where}: {unknown(noun, key, map(kebab, annotations))}")
        if name in keywords:
            raise Error(f"{where}: {quoted(kebab(name))} is given twice")
        keywords[name] = _convert(value, annotations[name], f"{where}: {key}", folder)
    return keywords


def _convert(value: object, annotation: Any, where: str, folder: Path) -> Any:
    import msgspec

    # msgspec would pass over an unknown key of a dataclass.
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        return (
            value
            if isinstance(value, annotation)
            else to_dataclass(value, annotation, where, folder)
        )
    arguments = get_args(annotation) or (None,)
    item = arguments[-1 if get_origin(annotation) is Mapping else 0]
    if dataclasses.is_dataclass(item) and get_origin(annotation) is Mapping:
        if not isinstance(value, Mapping):
            raise Error(f"{where}: expected a table")
        return {key: _convert(each, item, f"{where}: {key}", folder) for key, each in value.items()}
    if dataclasses.is_dataclass(item) and isinstance(value, list | tuple):
        return tuple(
            _convert(each, item, f"{where} #{number}", folder)
            for number, each in enumerate(value, start=1)
        )

    def from_text(kind: Any, written: object) -> object:
        if not isinstance(written, str | Path):
            raise TypeError(f"Expected `str`, got `{type(written).__name__}`")
        if (get_origin(kind) or kind) is re.Pattern:
            return re.compile(str(written))
        if kind is Path:
            return folder / written
        return kind.from_file(folder / written)

    try:
        return msgspec.convert(value, annotation, dec_hook=from_text)
    except (msgspec.ValidationError, re.error) as error:
        # A pattern may open with a comment that says in words what it matches.
        reason = re.sub(r"`str` matching regex '\(\?#(.*?)\).*", r"\1", str(error))
        raise Error(f"{where}: {reason}".replace("`object`", "`table`")) from None
    except (TypeError, AttributeError):
        raise Error(f"{where}: a configuration cannot give a {annotation}") from None
