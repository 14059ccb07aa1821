"""Inference through the operators that hold subgraphs."""

from collections.abc import Callable

from onnxlint.inference.context import InferenceContext
from onnxlint.inference.control_flow.bodies import Walk
from onnxlint.inference.control_flow.branches import infer_if
from onnxlint.inference.control_flow.loops import infer_loop
from onnxlint.inference.control_flow.scans import infer_scan, infer_sequence_map
from onnxlint.inference.known import Known

CONTROL_FLOW: dict[str, Callable[[InferenceContext, Walk], list[Known]]] = {
    "If": infer_if,
    "Loop": infer_loop,
    "Scan": infer_scan,
    "SequenceMap": infer_sequence_map,
}
