"""Metadata values that do not have the form that a team requires."""

import json as json_module
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn, Self

from onnxlint import Context, Model, rule
from onnxlint.phrases import quoted, shortened


class JsonSchema:
    """An option that names a JSON Schema file. It is read and checked before any model is."""

    def __init__(self, validator: Any, name: str) -> None:
        self.validator = validator
        self.name = name

    @classmethod
    def from_option(cls, written: str, folder: Path) -> Self:
        import jsonschema
        from referencing import Registry

        path = folder / written
        try:
            schema = json_module.loads(path.read_bytes())
            dialect = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
            dialect.check_schema(schema)
        except OSError as error:
            raise ValueError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, TypeError, jsonschema.SchemaError) as error:
            reason = str(error).splitlines()[0]
            raise ValueError(f"{path} is not a JSON Schema: {reason}") from None
        # With a registry of its own, a validator never fetches a reference over the network.
        return cls(dialect(schema, registry=Registry()), path.name)


@rule("invalid-metadata", on=Model, family="metadata", severity="error")
def invalid_metadata(
    model: Model,
    ctx: Context,
    *,
    patterns: Mapping[str, re.Pattern[str]] = {},
    json: Sequence[str] = (),
    schemas: Mapping[str, JsonSchema] = {},
) -> None:
    """A metadata value does not match its pattern, is not JSON, or does not fit its JSON Schema.

    A pattern must match the whole value. A schema is one file: references to others are not
    followed. A key that is absent passes here; `missing-metadata` requires it.

    ```toml
    [rules.invalid-metadata]
    patterns = { version = '\\d+\\.\\d+' }
    json = ["preprocessing"]
    schemas = { gnn_config = "lint/gnn_config.schema.json" }
    ```
    """
    for key, value in model.metadata.items():
        place, hint = f"metadata[{key}]", "correct the value where the model is exported"
        if key in patterns and not patterns[key].fullmatch(value):
            message = (
                f"{quoted(key)} is {quoted(value)}, which does not match {patterns[key].pattern}"
            )
            ctx.report(place, message, hint=hint, key="pattern")
        if (schema := schemas.get(key)) is None and key not in json:
            continue
        try:
            document = json_module.loads(value, parse_constant=_refuse)
            violations = list(schema.validator.iter_errors(document)) if schema else []
        except (ValueError, RecursionError) as error:
            hint = "write it with `json.dumps`, not `str`"
            ctx.report(place, f"{quoted(key)} is not valid JSON: {error}", hint=hint, key="json")
            continue
        for violation in violations:
            path, reason = violation.json_path, shortened(violation.message, 200)
            message = f"{quoted(key)} breaks {schemas[key].name} at {path}: {reason}"
            ctx.report(place, message, hint=hint, key=path)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is Python's extension, which other parsers refuse")
