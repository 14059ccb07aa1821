"""Inference through the operators that hold subgraphs."""

from collections.abc import Callable

from onnxlint.inference.control_flow.bodies import Walk
from onnxlint.inference.control_flow.branches import infer_if
from onnxlint.inference.control_flow.loops import infer_loop
from onnxlint.inference.control_flow.scans import infer_scan, infer_sequence_map
from onnxlint.inference.operators import Output
from onnxlint.inference.site import Site

CONTROL_FLOW: dict[str, Callable[[Site, Walk], list[Output]]] = {
    "If": infer_if,
    "Loop": infer_loop,
    "Scan": infer_scan,
    "SequenceMap": infer_sequence_map,
}
