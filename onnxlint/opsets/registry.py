"""Looking up operator schemas: ONNX's from the installed onnx, ONNX Runtime's from a table."""

import json
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from onnx import defs

from onnxlint.opsets.attributes import plain_value
from onnxlint.opsets.names import qualified, split_qualified
from onnxlint.opsets.schema import UNBOUNDED, AttributeSpec, Parameter, Schema
from onnxlint.phrases import nearest

# Written by scripts/dump_onnxruntime_schemas.py.
RUNTIME_SCHEMAS = Path(__file__).with_name("onnxruntime_schemas.json")


@lru_cache(maxsize=4096)
def find_schema(domain: str, op_type: str, opset: int) -> Schema | None:
    """The version in force at `opset`: ONNX's if there is one, else ONNX Runtime's."""
    opset = max(0, min(opset, UNBOUNDED))
    if defs.has(op_type, opset, domain):
        return _from_onnx(domain, op_type, defs.get_schema(op_type, opset, domain).since_version)
    history = reversed(runtime_history(domain, op_type))
    return next((schema for schema in history if schema.since_version <= opset), None)


def is_defined(domain: str, op_type: str) -> bool:
    """Whether the installed onnx or ONNX Runtime has this operator, at any opset."""
    return defs.has(op_type, domain) or op_type in _runtime_table().get(domain, ())


def onnx_history(domain: str, op_type: str) -> tuple[Schema, ...]:
    """Every version of one of ONNX's operators, oldest first."""
    versions = _onnx_versions().get((domain, op_type), ())
    return tuple(_from_onnx(domain, op_type, version) for version in versions)


@cache
def runtime_history(domain: str, op_type: str) -> tuple[Schema, ...]:
    """The versions of an operator that ONNX Runtime defines and ONNX does not, oldest first."""
    return tuple(map(_from_entry, _runtime_table().get(domain, {}).get(op_type, ())))


def operator_names(domain: str) -> set[str]:
    """Every operator of a domain at any version, ONNX Runtime's included."""
    names = {name for its_domain, name in _onnx_versions() if its_domain == domain}
    return names | set(_runtime_table().get(domain, ()))


def misspelling_of(operator: str, cutoff: float) -> str | None:
    """The known operator that a name such as `relu` is close to, if it is not one itself."""
    domain, op_type = split_qualified(operator)
    if is_defined(domain, op_type):
        return None
    meant = nearest(op_type, operator_names(domain), cutoff)
    return meant and qualified(domain, meant)


@cache
def native_schema(schema: Schema) -> defs.OpSchema:
    """ONNX's own object for one of its schemas, which has the inference and the function body."""
    return defs.get_schema(schema.name, schema.since_version, schema.domain)


@cache
def _onnx_versions() -> dict[tuple[str, str], list[int]]:
    versions = defaultdict(list)
    for schema in defs.get_all_schemas_with_history():
        versions[schema.domain, schema.name].append(schema.since_version)
    return {operator: sorted(numbers) for operator, numbers in versions.items()}


@cache
def _from_onnx(domain: str, op_type: str, version: int) -> Schema:
    def parameter(formal: Any) -> Parameter:
        arity = formal.option.name.lower()
        types = frozenset(formal.types)
        return Parameter(formal.name, formal.type_str, types, arity, formal.is_homogeneous)

    def spec(attribute: Any) -> AttributeSpec:
        default = plain_value(attribute.default_value)
        return AttributeSpec(attribute.type.name.lower(), attribute.required, default)

    native = defs.get_schema(op_type, version, domain)
    return Schema(
        op_type,
        domain,
        version,
        "onnx",
        native.deprecated,
        tuple(map(parameter, native.inputs)),
        tuple(map(parameter, native.outputs)),
        {name: spec(attribute) for name, attribute in sorted(native.attributes.items())},
        range(native.min_input, native.max_input + 1),
        range(native.min_output, native.max_output + 1),
    )


@cache
def _runtime_table() -> dict[str, dict[str, list[dict[str, Any]]]]:
    table: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for entry in json.loads(RUNTIME_SCHEMAS.read_bytes())["schemas"]:
        table[entry["domain"]][entry["name"]].append(entry)
    return table


def _from_entry(entry: dict[str, Any]) -> Schema:
    def parameter(name: str, variable: str, *rest: Any) -> Parameter:
        return Parameter(name, variable, frozenset(entry["types"].get(variable, [variable])), *rest)

    def spec(kind: str, required: bool, default: object) -> AttributeSpec:
        plain = tuple(default) if isinstance(default, list) else default
        return AttributeSpec(kind, required, plain)

    fewest_inputs, most_inputs, fewest_outputs, most_outputs = entry["counts"]
    return Schema(
        entry["name"],
        entry["domain"],
        entry["since"],
        "onnxruntime",
        entry["deprecated"],
        tuple(parameter(*row) for row in entry["inputs"]),
        tuple(parameter(*row) for row in entry["outputs"]),
        {name: spec(*row) for name, row in entry["attributes"].items()},
        range(fewest_inputs, most_inputs + 1),
        range(fewest_outputs, most_outputs + 1),
    )
