"""Operator schemas (ONNX's and ONNX Runtime's), version tables and operator categories."""

from onnxlint.opsets.attributes import kind_of, malformation
from onnxlint.opsets.names import (
    MICROSOFT,
    ML,
    domain_label,
    is_placeholder,
    normal_domain,
    qualified,
    spellings,
    split_qualified,
)
from onnxlint.opsets.registry import (
    find_schema,
    is_defined,
    misspelling_of,
    onnx_history,
    operator_names,
    runtime_history,
)
from onnxlint.opsets.schema import UNBOUNDED, Schema
from onnxlint.opsets.versions import (
    FIRST_WITH_DEFAULTS,
    FIRST_WITH_IMPORTS,
    is_later_ir,
    is_too_new,
    newest_opsets,
    opsets_released_with,
)

__all__ = [
    "FIRST_WITH_DEFAULTS", "FIRST_WITH_IMPORTS", "MICROSOFT", "ML", "UNBOUNDED", "Schema",
    "domain_label", "find_schema", "is_defined",
    "is_later_ir", "is_placeholder", "is_too_new", "kind_of",
    "malformation", "misspelling_of", "newest_opsets", "normal_domain", "onnx_history",
    "operator_names", "opsets_released_with", "qualified", "runtime_history", "spellings",
    "split_qualified",
]  # fmt: skip
