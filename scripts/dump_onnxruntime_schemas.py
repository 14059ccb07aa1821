"""Write the schemas that the installed onnxruntime defines and onnx does not.

Run it after upgrading onnxruntime: scripts/run python scripts/dump_onnxruntime_schemas.py
"""

import json
import os
from typing import Any

import onnx

from onnxlint.opsets.attributes import plain_value
from onnxlint.opsets.registry import RUNTIME_SCHEMAS


def entry(schema: Any) -> dict[str, Any]:
    def parameter(formal: Any) -> list[Any]:
        return [formal.name, formal.typeStr, formal.option.name.lower(), formal.isHomogeneous]

    def attribute(spec: Any) -> list[Any]:
        default = plain_value(onnx.AttributeProto.FromString(spec._default_value))
        return [spec.type.name.lower(), spec.required, default]

    return {
        "domain": schema.domain,
        "name": schema.name,
        "since": schema.since_version,
        "deprecated": schema.deprecated,
        "counts": [schema.min_input, schema.max_input, schema.min_output, schema.max_output],
        "inputs": [parameter(formal) for formal in schema.inputs],
        "outputs": [parameter(formal) for formal in schema.outputs],
        "types": {c.type_param_str: sorted(c.allowed_type_strs) for c in schema.type_constraints},
        "attributes": {name: attribute(spec) for name, spec in sorted(schema.attributes.items())},
    }


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from onnxruntime.capi._pybind_state import get_all_operator_schema

    own = [
        schema
        for schema in get_all_operator_schema()
        if not onnx.defs.has(schema.name, schema.since_version, schema.domain)
    ]
    own.sort(key=lambda schema: (schema.domain, schema.name, schema.since_version))
    # One schema a line, so that an upgrade reads as a diff.
    lines = ",\n".join(json.dumps(entry(schema), separators=(",", ":")) for schema in own)
    RUNTIME_SCHEMAS.write_text(
        f'{{"onnxruntime":"{onnxruntime.__version__}","schemas":[\n{lines}\n]}}\n', "utf-8"
    )


if __name__ == "__main__":
    main()
