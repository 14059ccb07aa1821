"""Each case is converted to the next version of its operator, up and down, and both are run."""

from collections import Counter
from itertools import pairwise

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import onnxlint
from onnxlint.describe.schema_changes import differences
from onnxlint.host.loading import Loader
from onnxlint.host.plugins import Plugins
from onnxlint.opsets.registry import onnx_history
from onnxlint.repair.conversion.adapters import ADAPTERS
from onnxlint.repair.conversion.steps import convert
from tests.models import errors
from tests.repair.conversion_cases import CASES, Fed

pytestmark = pytest.mark.newest

LOADER = Loader(Plugins(installed=False).operator)
OPERATORS = sorted({case.op_type for case in CASES})
# The steps at which every node is refused.
NEVER = {("GroupNormalization", 20, 21), ("GroupNormalization", 21, 20)}
NEVER |= {("HammingWindow", 29, 28), ("MeanVarianceNormalization", 29, 28), ("Resize", 11, 10)}


def steps_of(op_type):
    """From opset 7 on, in both directions, unless only types are added."""
    for old, new in pairwise(onnx_history("", op_type)):
        is_changed = any(change.kind != "types" for change in differences(old, new))
        if new.since_version > 7 and is_changed:
            yield new.since_version - 1, new.since_version
            yield from [] if new.deprecated else [(new.since_version, new.since_version - 1)]


def is_valid(proto):
    try:
        onnx.shape_inference.infer_shapes(proto, check_type=True, strict_mode=True)
        onnx.checker.check_model(proto)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def built(case, opset):
    """The model and what to feed it. Its outputs declare no sizes."""
    names = ["" if given is None else f"x{n}" for n, given in enumerate(case.inputs)]
    while not names[-1]:
        names.pop()
    given = {name: operand for name, operand in zip(names, case.inputs, strict=False) if name}
    feeds = {name: operand.array for name, operand in given.items() if isinstance(operand, Fed)}
    results = [f"y{n}" for n in range(case.outputs)]
    graph = helper.make_graph(
        [helper.make_node(case.op_type, names, results, **case.attributes)],
        "case",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
            for name, a in feeds.items()
        ],
        [],
        [numpy_helper.from_array(given[name], name) for name in given.keys() - feeds.keys()],
    )
    proto = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])
    return proto, feeds, results


def run(proto, feeds, results, by_reference=False):
    """In ONNX Runtime or, where that has no kernel, in onnx's own implementation."""
    runnable = onnx.ModelProto.FromString(proto.SerializeToString())
    runnable.graph.output.extend(onnx.ValueInfoProto(name=name) for name in results)
    if by_reference:
        return ReferenceEvaluator(runnable).run(results, feeds)
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    try:
        session = onnxruntime.InferenceSession(runnable.SerializeToString(), options)
    except Exception as error:
        if not any(word in str(error) for word in ("NOT_IMPLEMENTED", "official")):
            raise
        return run(proto, feeds, results, by_reference=True)
    return session.run(results, feeds)


def outcome(case, start, end):
    proto, feeds, results = built(case, start)
    if not is_valid(proto):
        return "invalid"
    try:
        expected = run(proto, feeds, results)
    except Exception:
        return "invalid"
    try:
        converted = convert(LOADER.load(proto), end, LOADER).file.proto
    except onnxlint.Error:
        return "refused"
    if not is_valid(converted):
        assert len(errors(converted)) > len(errors(proto)), (case, start, end)
        return "refused"  # By `fix`, for the new error.
    # ONNX Runtime does not pad a short mask, as opset 24 asks.
    computed = run(converted, feeds, results, (case.op_type, start, end) == ("Attention", 25, 24))
    for found, wanted in zip(computed, expected, strict=True):
        np.testing.assert_allclose(found, wanted, 1e-5, 1e-5, err_msg=f"{case} {start} {end}")
        assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype), (case, start, end)
    return "same"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("op_type", OPERATORS)
def test_a_converted_node_computes_the_same(op_type):
    cases = [case for case in CASES if case.op_type == op_type]
    for start, end in steps_of(op_type):
        outcomes = Counter(outcome(case, start, end) for case in cases)
        assert bool(outcomes["same"]) == ((op_type, start, end) not in NEVER), (start, end)


def test_each_operator_whose_nodes_may_be_rewritten_has_cases():
    rewritten = {op_type for op_type, _, end in ADAPTERS if end > 7}
    for op_type in {schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain}:
        for old, new in pairwise(onnx_history("", op_type)):
            kinds = {change.kind for change in differences(old, new)}
            if new.since_version > 7 and kinds & {"attribute", "moved", "behaviour"}:
                rewritten.add(op_type)
    assert rewritten - {*OPERATORS} == {"Constant", "If", "Scan"}  # `test_conversion.py` has these.
