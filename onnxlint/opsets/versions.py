"""Which opsets and IR versions the installed onnx knows, and how they go together."""

from functools import cache

import onnx
from onnx import helper

from onnxlint.opsets.names import ML

# The column of each domain in a row of `VERSION_TABLE`, after the release and its IR version.
_COLUMNS = {"": 2, ML: 3, "ai.onnx.training": 4}


@cache
def newest_opsets() -> dict[str, int]:
    """The newest version of each of ONNX's own domains."""
    return {domain: span[1] for domain, span in onnx.defs.C.schema_version_map().items()}


def ir_version_for(domain: str, opset: int) -> int | None:
    """The IR version of the first onnx release that had this opset."""
    column = _COLUMNS.get(domain)
    if column is None:
        return None
    releases = (row for row in helper.VERSION_TABLE if column < len(row))
    return next((row[1] for row in releases if int(row[column]) >= opset), None)
