"""A plugin-based linter for ONNX models.

docs/api.md lists what is public. The names here are imported on first use, so that the command can
set NumPy up before onnx loads it.
"""

from importlib import import_module

__version__ = "0.3.0"

# Not that of `typing`: under `python -m`, the working directory is still first on the path here.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from onnxlint.analysis.dependence import Dependence as Dependence
    from onnxlint.analysis.flow import Flow as Flow
    from onnxlint.analysis.normalizations import normalizations as normalizations
    from onnxlint.analysis.ranges import Ranges as Ranges
    from onnxlint.analysis.witnesses import Witnesses as Witnesses
    from onnxlint.api.assessment import Assessment as Assessment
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
    from onnxlint.api.target import Verdict as Verdict
    from onnxlint.clauses import Operands as Operands
    from onnxlint.errors import Error as Error
    from onnxlint.host.library import lint as lint
    from onnxlint.host.library import load as load
    from onnxlint.host.targets import Target as Target
    from onnxlint.index.connection import Connection as Connection
    from onnxlint.index.connection import Link as Link
    from onnxlint.index.connection import Mismatch as Mismatch
    from onnxlint.index.graph import Graph as Graph
    from onnxlint.index.graph import Node as Node
    from onnxlint.index.graph import Value as Value
    from onnxlint.index.ir_needs import ir_needs as ir_needs
    from onnxlint.index.model import Mixing as Mixing
    from onnxlint.index.model import Model as Model
    from onnxlint.index.observation import Observation as Observation
    from onnxlint.index.tensor import Tensor as Tensor
    from onnxlint.index.types import Type as Type
    from onnxlint.inference.context import InferenceContext as InferenceContext
    from onnxlint.inference.known import Extremes as Extremes
    from onnxlint.inference.ranges import Range as Range
    from onnxlint.inference.ranges import RangeContext as RangeContext
    from onnxlint.inference.record import Operator as Operator
    from onnxlint.inference.record import Wiring as Wiring
    from onnxlint.observations import AttributeFault as AttributeFault
    from onnxlint.observations import Fault as Fault
    from onnxlint.observations import IndexFault as IndexFault
    from onnxlint.observations import RankFault as RankFault
    from onnxlint.opsets.categories import COMPARISON as COMPARISON
    from onnxlint.opsets.categories import CONTROL_FLOW as CONTROL_FLOW
    from onnxlint.opsets.categories import ELEMENTWISE_BINARY as ELEMENTWISE_BINARY
    from onnxlint.opsets.categories import SHAPE_PRESERVING_UNARY as SHAPE_PRESERVING_UNARY
    from onnxlint.symbolic.size import Size as Size
else:
    _NAMES = {
        "analysis.dependence": "Dependence",
        "analysis.flow": "Flow",
        "analysis.normalizations": "normalizations",
        "analysis.ranges": "Ranges",
        "analysis.witnesses": "Witnesses",
        "api.assessment": "Assessment",
        "api.context": "Context",
        "api.fix": "FixContext",
        "api.hooks": "hookimpl",
        "api.operator": "operator",
        "api.reporter": "Findings Reporter",
        "api.result": "Diagnostic Result",
        "api.rule": "Rule rule",
        "api.target": "Verdict",
        "clauses": "Operands",
        "errors": "Error",
        "host.library": "lint load",
        "host.targets": "Target",
        "index.connection": "Connection Link Mismatch",
        "index.graph": "Graph Node Value",
        "index.ir_needs": "ir_needs",
        "index.model": "Mixing Model",
        "index.observation": "Observation",
        "index.tensor": "Tensor",
        "index.types": "Type",
        "inference.context": "InferenceContext",
        "inference.known": "Extremes",
        "inference.ranges": "Range RangeContext",
        "inference.record": "Operator Wiring",
        "observations": "AttributeFault Fault IndexFault RankFault",
        "opsets.categories": "COMPARISON CONTROL_FLOW ELEMENTWISE_BINARY SHAPE_PRESERVING_UNARY",
        "symbolic.size": "Size",
    }
    _HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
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
