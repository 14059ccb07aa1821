"""Which opsets and IR versions the installed onnx knows, and how they go together."""

from contextlib import suppress
from functools import cache, lru_cache

import onnx
from onnx import checker, helper

from onnxlint import dtypes
from onnxlint.onnx_releases import DTYPE_SINCE_IR, LAST_TABLED_IR
from onnxlint.opsets.names import ML

# IR versions.
FIRST_WITH_IMPORTS = 3
# Before, every weight is listed as an input and none can be fed. From here on, one that is listed
# is a default that callers can override.
FIRST_WITH_DEFAULTS = 4

# The column of each domain in a row of `VERSION_TABLE`, after the release and its IR version.
_COLUMNS = {"": 2, ML: 3, "ai.onnx.training": 4}


@cache
def newest_opsets() -> dict[str, int]:
    """The newest version of each of ONNX's own domains."""
    return {domain: span[1] for domain, span in onnx.defs.C.schema_version_map().items()}


def is_later_ir(ir_version: int) -> bool:
    """Whether a model may hold element types and fields that the installed onnx does not know."""
    return ir_version > onnx.IR_VERSION


def is_too_new(domain: str, opset: int) -> bool:
    """Whether the operators of an opset may differ from all that the installed onnx knows."""
    return opset > newest_opsets().get(domain, opset)


@lru_cache
def ir_version_for(domain: str, opset: int) -> int | None:
    """The IR version of the first onnx release that had this opset."""
    if (column := _COLUMNS.get(domain)) is None:
        return None
    releases = (row for row in helper.VERSION_TABLE if column < len(row))
    return next((row[1] for row in releases if int(row[column]) >= opset), None)


def opsets_released_with(opset: int, domain: str) -> list[int]:
    """The versions of `domain` in the onnx releases whose default opset was `opset`, or next."""
    release_opset = min((row[2] for row in helper.VERSION_TABLE if row[2] >= opset), default=None)
    return [int(row[_COLUMNS[domain]]) for row in helper.VERSION_TABLE if row[2] == release_opset]


@cache
def ir_version_for_dtype(dtype: str) -> int:
    """The first IR version that has this element type. The checker knows those of later onnx."""
    if dtype in DTYPE_SINCE_IR or onnx.IR_VERSION <= LAST_TABLED_IR:
        return DTYPE_SINCE_IR.get(dtype, 1)
    value = helper.make_tensor_value_info("value", dtypes.CODES[dtype], [])
    context = checker.C.CheckerContext()
    for version in range(1, onnx.IR_VERSION):
        context.ir_version = version
        with suppress(checker.ValidationError):
            checker.check_value_info(value, context)
            return version
    return onnx.IR_VERSION
