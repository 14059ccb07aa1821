"""Print what the importable onnxruntime registers, and which of the given models it loads.

dump_onnxruntime_releases.py runs it once for each release. It imports nothing else, because old
releases need an older NumPy than onnx does.
"""

import json
import os
import sys
from typing import Any


def loads(serialized: bytes) -> bool:
    import onnxruntime

    try:
        onnxruntime.InferenceSession(serialized, providers=["CPUExecutionProvider"])
    except Exception:  # Its errors share no other base.
        return False
    return True


def describe_schema(schema: Any) -> dict[str, Any]:
    return {
        "domain": schema.domain,
        "name": schema.name,
        "since": schema.since_version,
        "deprecated": schema.deprecated,
        "inputs": [[formal.name, formal.typeStr] for formal in schema.inputs],
        "outputs": [[formal.name, formal.typeStr] for formal in schema.outputs],
        "counts": [schema.min_input, schema.max_input, schema.min_output, schema.max_output],
        "attributes": {name: spec.required for name, spec in schema.attributes.items()},
        "types": {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints},
    }


def describe_kernel(kernel: Any) -> dict[str, Any]:
    return {
        "domain": kernel.domain,
        "name": kernel.op_name,
        "range": kernel.version_range,
        "types": kernel.type_constraints,
    }


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from onnxruntime.capi import _pybind_state as state

    onnxruntime.set_default_logger_severity(4)
    kernels = [k for k in state.get_all_opkernel_def() if k.provider == "CPUExecutionProvider"]
    found = {
        "version": onnxruntime.__version__,
        "schemas": list(map(describe_schema, state.get_all_operator_schema())),
        "kernels": list(map(describe_kernel, kernels)),
        "loads": [
            name for name, text in json.load(sys.stdin).items() if loads(bytes.fromhex(text))
        ],
    }
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
