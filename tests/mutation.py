"""Every way to change one thing about the first node of a model, and whether it then works."""

import copy
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np
import onnxruntime
from onnx import AttributeProto, checker, helper, numpy_helper

NUMBERS = (-7, -1, 0, 1, 2, 3, 7)


def changes(model):
    """Pairs of a description and a function that makes that change to a copy of `model`."""
    graph = model.graph
    for index, value in enumerate(graph.input):
        shape = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        for other in _other_shapes(shape):
            yield f"{value.name} is {other}", _edit(model, _reshape_input, index, other)
    for index, tensor in enumerate(graph.initializer):
        for other in _other_arrays(numpy_helper.to_array(tensor)):
            yield f"{tensor.name} = {other.tolist()}", _edit(model, _replace_data, index, other)
    for index, attribute in enumerate(graph.node[0].attribute):
        for other in (None, *_other_values(helper.get_attribute_value(attribute))):
            yield f"{attribute.name} = {other}", _edit(model, _set_attribute, index, other)
    for index, name in enumerate(graph.node[0].input):
        if index and name:
            yield f"without {name}", _edit(model, _leave_out, index, "")


def _other_shapes(shape):
    yield [1, *shape]
    yield [*shape, 2]
    if shape:
        yield from (shape[1:], shape[:-1])
    for axis, size in enumerate(shape):
        for other in sorted({1, size - 1, size + 1, size * 2} - {-1, 0, size}):
            yield [*shape[:axis], other, *shape[axis + 1 :]]


def _other_arrays(array):
    for shape in _other_shapes(list(array.shape)):
        yield np.resize(array, shape)
    for index in sorted({0, array.size - 1}) if array.size else ():
        for number in NUMBERS:
            other = array.copy()
            other.flat[index] = np.array(number).astype(array.dtype)
            if (other != array).any():
                yield other


def _other_values(value):
    if isinstance(value, bytes):
        yield value + b"x"
    elif isinstance(value, int | float):
        yield from (type(value)(number) for number in NUMBERS if number != value)
    elif isinstance(value, list):
        yield from (value[:-1], [*value, value[-1]])
        for index in sorted({0, len(value) - 1}):
            for other in _other_values(value[index]):
                yield [*value[:index], other, *value[index + 1 :]]


def _edit(model, change, index, new):
    def mutant():
        changed = copy.deepcopy(model)
        change(changed.graph, index, new)
        return changed

    return mutant


def _reshape_input(graph, index, shape):
    tensor_type = graph.input[index].type.tensor_type
    tensor_type.CopyFrom(helper.make_tensor_type_proto(tensor_type.elem_type, shape).tensor_type)


def _replace_data(graph, index, array):
    graph.initializer[index].CopyFrom(numpy_helper.from_array(array, graph.initializer[index].name))


def _set_attribute(graph, index, value):
    old = graph.node[0].attribute.pop(index)
    if value == []:
        graph.node[0].attribute.append(AttributeProto(name=old.name, type=old.type))
    elif value is not None:
        graph.node[0].attribute.append(helper.make_attribute(old.name, value))


def _leave_out(graph, index, name):
    graph.node[0].input[index] = name


def works(model):
    """Whether the checker passes it and ONNX Runtime runs it. Either may crash the process."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    feeds = {value.name: _filled(value.type.tensor_type) for value in model.graph.input}
    try:
        checker.check_model(model, full_check=True)
        onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    except Exception:  # Their errors share no narrower class.
        return False
    return True


def in_children(function, models):
    """Its result for each. One that crashes the runtime gives `None`, and the rest go on."""
    found = []
    while len(found) < len(models):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            try:
                for job in [pool.submit(function, model) for model in models[len(found) :]]:
                    found.append(job.result())
            except BrokenProcessPool:
                found.append(None)
    return found


def _filled(type_):
    dtype = helper.tensor_dtype_to_np_dtype(type_.elem_type)
    shape = [dim.dim_value for dim in type_.shape.dim]
    return np.full(shape, "word" if dtype.kind == "O" else 1, dtype)
