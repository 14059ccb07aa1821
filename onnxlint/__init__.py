"""A plugin-based linter for ONNX models.

The names here and in `onnxlint.testing` are the public API; every other module is private. They
are imported on first use, so that `onnxlint --help` does not wait for onnx.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from onnxlint.analysis.flow import Flow as Flow
    from onnxlint.api.context import Context as Context
    from onnxlint.api.fix import FixContext as FixContext
    from onnxlint.api.hooks import hookimpl as hookimpl
    from onnxlint.api.operator import operator as operator
    from onnxlint.api.reporter import Findings as Findings
    from onnxlint.api.reporter import Reporter as Reporter
    from onnxlint.api.result import Diagnostic as Diagnostic
    from onnxlint.api.result import Result as Result
    from onnxlint.api.rule import Rule as Rule
    from onnxlint.api.rule import rule as rule
    from onnxlint.api.target import Target as Target
    from onnxlint.api.target import Verdict as Verdict
    from onnxlint.errors import Error as Error
    from onnxlint.host.library import lint as lint
    from onnxlint.host.library import load as load
    from onnxlint.index.graph import Graph as Graph
    from onnxlint.index.graph import Node as Node
    from onnxlint.index.graph import Value as Value
    from onnxlint.index.ir_needs import ir_needs as ir_needs
    from onnxlint.index.model import Model as Model
    from onnxlint.index.tensor import Tensor as Tensor
    from onnxlint.index.types import Type as Type
    from onnxlint.inference.context import InferenceContext as InferenceContext
    from onnxlint.inference.known import Extremes as Extremes
    from onnxlint.inference.observations import AttributeFault as AttributeFault
    from onnxlint.inference.observations import Fault as Fault
    from onnxlint.inference.observations import IndexFault as IndexFault
    from onnxlint.inference.record import Operator as Operator
    from onnxlint.opsets.categories import COMPARISON as COMPARISON
    from onnxlint.opsets.categories import CONTROL_FLOW as CONTROL_FLOW
    from onnxlint.opsets.categories import ELEMENTWISE_BINARY as ELEMENTWISE_BINARY
    from onnxlint.opsets.categories import SHAPE_PRESERVING_UNARY as SHAPE_PRESERVING_UNARY
    from onnxlint.symbolic.size import Size as Size
else:
    _HOMES = {
        "COMPARISON": "opsets.categories",
        "CONTROL_FLOW": "opsets.categories",
        "ELEMENTWISE_BINARY": "opsets.categories",
        "SHAPE_PRESERVING_UNARY": "opsets.categories",
        "Context": "api.context",
        "Diagnostic": "api.result",
        "Error": "errors",
        "Findings": "api.reporter",
        "FixContext": "api.fix",
        "Flow": "analysis.flow",
        "Graph": "index.graph",
        "Model": "index.model",
        "AttributeFault": "inference.observations",
        "Fault": "inference.observations",
        "IndexFault": "inference.observations",
        "Extremes": "inference.known",
        "InferenceContext": "inference.context",
        "Operator": "inference.record",
        "Size": "symbolic.size",
        "operator": "api.operator",
        "Node": "index.graph",
        "Reporter": "api.reporter",
        "Result": "api.result",
        "Rule": "api.rule",
        "Target": "api.target",
        "Tensor": "index.tensor",
        "Type": "index.types",
        "Value": "index.graph",
        "Verdict": "api.target",
        "hookimpl": "api.hooks",
        "ir_needs": "index.ir_needs",
        "lint": "host.library",
        "load": "host.library",
        "rule": "api.rule",
    }
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name == "testing":
            return import_module("onnxlint.testing")
        if name not in _HOMES:
            raise AttributeError(f"module 'onnxlint' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"onnxlint.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__():
        return [*__all__, "__version__"]
