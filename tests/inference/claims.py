"""What inference claims of a model, and holding that against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime

import onnxlint
from onnxlint import dtypes
from onnxlint.symbolic.evaluation import Evaluator
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.size import UNKNOWN, Size
from tests.models import model

OBSERVING = """
    wrong-operand-count invalid-attribute invalid-attribute-value type-mismatch operand-mismatch
    index-out-of-range subgraph-mismatch function-call-mismatch declared-type-mismatch stale-shape
    off-specification runtime-only-operand failing-branch pinned-dynamic-size size-name-conflict
    fixed-output-size data-dependent-size failing-iteration squeeze-drops-dynamic-axis
"""


def graph(inputs, body, constants="", opset=18, **domains):
    """A model that declares nothing but its inputs. Its output is `y`."""
    stored = f"<{constants}>" if constants else ""
    proto = model(f"({inputs}) => (float y) {stored} {{ {body} }}", opset, **domains)
    proto.graph.output[0].ClearField("type")
    return proto


def value(proto, name="y", **dims):
    return onnxlint.load(proto, dims=dims).graph.lookup(name)


def type_of(proto, name="y", **dims):
    return str(value(proto, name, **dims).type)


def kinds(proto, **dims):
    """The rule of each finding that comes from what inference observed."""
    found = onnxlint.lint(proto, select=OBSERVING.split(), dims=dims, isolated=True).diagnostics
    return [finding.rule for finding in found for _ in (finding.location, *finding.related)]


def session(proto):
    """It gives every value that the main graph computes."""
    exposed = onnx.ModelProto.FromString(proto.SerializeToString())
    del exposed.graph.output[:]
    for name in (name for node in proto.graph.node for name in node.output if name):
        exposed.graph.output.add(name=name)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(exposed.SerializeToString(), options)


def runs(proto, **feeds):
    """Whether ONNX Runtime loads the model and runs it on these inputs."""
    try:
        session(proto).run(None, feeds)
    except Exception:
        return False
    return True


def ones(loaded, sizes):
    return {
        each.name: np.ones(
            [sizes.get(dim, dim) for dim in each.type.shape], dtypes.numpy_dtype(each.type.dtype)
        )
        for each in loaded.graph.inputs
    }


def refuted(loaded, running, sizes):
    """The claims on dtypes, shapes and elements that a run at these sizes contradicts."""

    evaluate = Evaluator({Variable("named", name): size for name, size in sizes.items()})

    def is_open(size):
        return (
            size is UNKNOWN
            or hasattr(size, "below")
            or not all(v.is_size for v in variables_in(size))
        )

    def differ(claimed, actual):
        claimed = [None if is_open(each) else each for each in claimed]
        numbers = [evaluate(each) if isinstance(each, Size) else each for each in claimed]
        return len(numbers) != len(actual) or any(
            number not in (None, real) for number, real in zip(numbers, actual, strict=True)
        )

    wrong = []
    names = [output.name for output in running.get_outputs()]
    for name, array in zip(names, running.run(None, ones(loaded, sizes)), strict=True):
        found = loaded.graph.lookup(name)
        if found.type is None or not isinstance(array, np.ndarray):
            continue
        if found.type.dtype and dtypes.numpy_dtype(found.type.dtype) != array.dtype:
            wrong.append(f"{name} is {array.dtype}, not {found.type}")
        if found.type.shape is not None and differ(found._known.type.shape, array.shape):
            wrong.append(f"{name} has shape {array.shape}, not {found.type}")
        if found._known.contents and differ(found._known.contents, array.ravel().tolist()):
            wrong.append(f"{name} is {array}, not {found._known.contents}")
    return wrong
