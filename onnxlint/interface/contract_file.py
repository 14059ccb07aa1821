"""The contract file: a model's interface as it was locked, one entry a line."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict

from onnxlint import atomic
from onnxlint.errors import Error
from onnxlint.index.types import Type
from onnxlint.interface.ports import Interface, Port
from onnxlint.phrases import quoted
from onnxlint.symbolic.parsing import parse_condition
from onnxlint.symbolic.size import UNKNOWN

VERSION = 3
CONTRACT_SUFFIX = ".contract.json"


class _StoredType(TypedDict):
    # Neither may be left out, or a misspelt key would quietly promise less.
    dtype: str | None
    shape: tuple[int | str | None, ...] | None
    kind: NotRequired[Literal["tensor", "sequence", "map", "optional", "sparse_tensor", "opaque"]]
    element: NotRequired["_StoredType"]


class _StoredPort(TypedDict):
    name: str
    type: _StoredType | None
    optional: NotRequired[bool]
    labels: NotRequired[tuple[str, ...]]


class _StoredRequirement(TypedDict):
    condition: str
    text: str


class _Stored(TypedDict):
    version: int
    inputs: list[_StoredPort]
    outputs: list[_StoredPort]
    requirements: list[_StoredRequirement] | None
    incomplete_from: NotRequired[str]
    omits_from: NotRequired[int | None]  # Never written: only version 2 left any out.
    metadata: NotRequired[dict[str, str]]


def contract_path(model: Path) -> Path:
    return model.with_suffix(CONTRACT_SUFFIX)


def write_contract(path: Path, interface: Interface) -> None:
    def rows(entries: Iterable[object]) -> str:
        return ",".join(f"\n    {json.dumps(entry)}" for entry in entries)

    stated = (interface.requirements or {}).items()
    requirements = ({"condition": condition, "text": text} for condition, text in stated)
    pins = (f"\n    {json.dumps(k)}: {json.dumps(v)}" for k, v in interface.metadata.items())
    metadata = f',\n  "metadata": {{{",".join(pins)}\n  }}' if interface.metadata else ""
    unknown = interface.incomplete_from
    incomplete = f',\n  "incomplete_from": {json.dumps(unknown)}' if unknown else ""
    atomic.write_text(
        path,
        f'{{\n  "version": {VERSION},\n'
        f'  "inputs": [{rows(map(_stored_port, interface.inputs))}\n  ],\n'
        f'  "outputs": [{rows(map(_stored_port, interface.outputs))}\n  ],\n'
        f'  "requirements": [{rows(requirements)}\n  ]{incomplete}{metadata}\n}}\n',
    )


def read_contract(path: Path) -> Interface:
    if not path.is_file():
        raise Error(f"cannot read the contract {path}: it is not a file")
    import msgspec

    try:
        document = json.loads(path.read_bytes())
        version = document.get("version") if isinstance(document, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise Error(
                f"{path} is a contract of version {version}, and this onnxlint reads up to "
                f"{VERSION}; upgrade onnxlint"
            )
        stored = msgspec.convert(_upgraded(document) if version in (1, 2) else document, _Stored)
        if stored["version"] < 1:
            raise ValueError(f"there is no version {version}")
        return Interface(
            _ports(stored["inputs"]),
            _ports(stored["outputs"]),
            _requirements(stored),
            stored.get("metadata", {}),
            stored.get("incomplete_from"),
            stored.get("omits_from"),
        )
    except OSError as error:
        raise Error(f"cannot read the contract {path}: {error.strerror}") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Error(
            f"{path} is damaged, or is no contract of onnxlint ({error}); resolve its merge "
            "conflict or restore it, or else move it away"
        ) from None


def _upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 or 2 as today's. They passed over other keys, which must not gain a meaning now."""
    if document["version"] == 1:
        document |= {"requirements": None, "metadata": {}}
    document |= {"incomplete_from": "", "omits_from": None}
    with suppress(AttributeError, KeyError, TypeError):  # A wrong form gets its message later.
        for row in (*document["inputs"], *document["outputs"]):
            row.pop("labels", None)
        if len(document["requirements"]) == 12:  # Version 2 kept the twelve shortest.
            document["omits_from"] = max(len(row["text"]) for row in document["requirements"])
    return document


def has_locked_requirements(model: Path) -> bool:
    """A contract that cannot be read is for `broken-contract` to speak of."""
    with suppress(Error):
        return read_contract(contract_path(model)).requirements is not None
    return False


def _requirements(stored: _Stored) -> dict[str, str] | None:
    if stored["requirements"] is None:
        return None
    for row in stored["requirements"]:
        parse_condition(row["condition"], lambda *_: UNKNOWN)
    return {row["condition"]: row["text"] for row in stored["requirements"]}


def _stored_port(port: Port) -> dict[str, Any]:
    stored: dict[str, Any] = {"name": port.name, "type": port.type and _stored_type(port.type)}
    rare = {"optional": port.optional, "labels": port.labels}
    return stored | {key: value for key, value in rare.items() if value}


def _stored_type(type_: Type) -> dict[str, Any]:
    stored: dict[str, Any] = {} if type_.kind == "tensor" else {"kind": type_.kind}
    stored |= {"dtype": type_.dtype, "shape": type_.shape}
    return stored | {"element": _stored_type(type_.element)} if type_.element else stored


def _ports(rows: Sequence[_StoredPort]) -> tuple[Port, ...]:
    ports: dict[str, Port] = {}
    for row in rows:
        if (name := row["name"]) in ports:
            raise ValueError(f"{quoted(name)} is listed twice")
        ports[name] = Port(name, _type(row["type"]), row.get("optional", False), row.get("labels"))
    return tuple(ports.values())


def _type(stored: _StoredType | None) -> Type | None:
    if stored is None:
        return None
    element = _type(stored.get("element"))
    return Type(stored.get("kind", "tensor"), stored["dtype"], stored["shape"], element)
