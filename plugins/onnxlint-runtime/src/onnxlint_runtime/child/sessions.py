"""Sessions of a model: as it is, with marks on its nodes, or with probes on its values."""

import ctypes
import math
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import Message
from onnx import FunctionProto, GraphProto, TensorProto, helper, numpy_helper

import onnxlint

Arrays = dict[str, Any]
Source = Mapping[str, Any]  # The `path` of a model, and its `halves`: the float16 values in it.
Emit = Callable[..., str]  # Adds a node of an operator, inputs and attributes; names its result.
Probe = Callable[[Emit, str], str]  # Of a value as flat floats, with a 0 so that it is not empty.

UNOPTIMIZED = "ORT_DISABLE_ALL"
# Multiples of a prime reach every element of a small tensor, and spread over a large one.
PLACES = np.arange(8192) * 2_654_435_761
_CONSTANTS = {
    "<flat>": np.array([-1]),
    "<zero>": np.zeros(1, np.float32),
    "<infinity>": np.array([np.inf], np.float32),
    "<places>": PLACES,
    "<tiny>": np.array([1e-20], np.float32),
}


def plain(model: str | bytes, level: str | None = None, options: Any = None) -> Any:
    options = options or onnxruntime.SessionOptions()
    if level:
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def results(session: Any, arrays: Arrays, names: Collection[str] | None = None) -> Arrays:
    """All the outputs, or the named ones."""
    outputs = session.get_outputs()
    types = {output.name: output.type for output in outputs if not names or output.name in names}
    # `run` cannot return what NumPy has no type for.
    foreign = [name for name, type_ in types.items() if type_ == "tensor(bfloat16)"]
    usual = [name for name in types if name not in foreign]
    found = dict(zip(usual, session.run(usual, arrays), strict=True)) if usual else {}
    if foreign:
        dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        fed = {name: onnxruntime.OrtValue.ortvalue_from_numpy(a) for name, a in dense.items()}
        values = session.run_with_ort_values(foreign, fed)
        found |= zip(foreign, map(_widened, values), strict=True)
    return {name: found[name] for name in types}


def _widened(value: Any) -> Any:
    """A bfloat16 is the upper half of a float32."""
    shape = value.shape()
    halves = np.frombuffer(ctypes.string_at(value.data_ptr(), 2 * math.prod(shape)), np.uint16)
    return (halves.astype(np.uint32) << 16).view(np.float32).reshape(shape)


def faithful(source: Source) -> Any:
    """A session in which each float16 value is one."""
    return _edited(_rounding(source), source["path"]) if source["halves"] else plain(source["path"])


def unoptimized(source: Source) -> Any:
    if "fixed" in source:
        return _edited(_rounding(source), source["path"])
    return plain(source["path"], UNOPTIMIZED)


def _fix_scales(graph: GraphProto, fixed: Arrays) -> None:
    """`fixed` has a number for the scale and the zero point of each DynamicQuantizeLinear."""
    graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in fixed.items())
    for node in graph.node:
        if node.op_type == "DynamicQuantizeLinear":
            node.op_type = "QuantizeLinear"
            node.input.extend(node.output[1:])
            del node.output[1:]


def _rounding(source: Source) -> onnx.ModelProto:
    model = onnx.load(source["path"], "protobuf", load_external_data=False)
    if "fixed" in source:
        _fix_scales(model.graph, source["fixed"])
    if halves := set(source["halves"]):
        _round(model.graph, halves)
        for function in model.functions:
            if any(each.domain == "" for each in function.opset_import):
                _round(function, halves)
    return model


def _round(scope: GraphProto | FunctionProto, halves: Collection[str]) -> None:
    """The CPU provider computes in float32, and hands that on from node to node.

    It rounds only for a node that has a float16 kernel, and a neighbour with one: two Identities.
    """
    nodes = []
    for node in scope.node:
        nodes.append(node)
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _round(attribute.g, halves)
        for position, name in enumerate(node.output):
            if name in halves:
                node.output[position], rounded = f"<wide {name}>", f"<rounded {name}>"
                nodes.append(helper.make_node("Identity", [node.output[position]], [rounded]))
                nodes.append(helper.make_node("Identity", [rounded], [name]))
    del scope.node[:]
    scope.node.extend(nodes)


def marked(path: str) -> Any:
    """A session whose messages tell which node they mean: none is fused, and each has a mark."""
    model = onnx.load(path, "protobuf", load_external_data=False)
    _mark(model.graph, "")
    return _edited(model, path)


def _mark(graph: GraphProto, prefix: str) -> None:
    """`<node 4.1.0>` is node 0 of subgraph 1 of node 4."""
    for index, node in enumerate(graph.node):
        node.name = f"<node {prefix}{index}>"
        subgraphs = (attribute.g for attribute in node.attribute if attribute.HasField("g"))
        for number, subgraph in enumerate(subgraphs):
            _mark(subgraph, f"{prefix}{index}.{number}.")


def probed(source: Source, names: Sequence[str], probe: Probe | None) -> Callable[[Arrays], Arrays]:
    """A run that gives a statistic of each named value, so that no value outlives its readers.

    Without a probe, it gives the values themselves.
    """
    model = _rounding(source)
    graph, wanted, probes = model.graph, set(names), {}

    def emit(operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"<probe {len(graph.node)}>"
        graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def watch(values: Sequence[str]) -> None:
        for name in filter(wanted.__contains__, values):
            if probe:
                flat = emit("Reshape", emit("Cast", name, to=TensorProto.FLOAT), "<flat>")
                probes[name] = probe(emit, emit("Concat", flat, "<zero>", axis=0))
            else:
                probes[name] = emit("Identity", name)
            graph.output.add(name=probes[name])

    nodes = list(graph.node)
    del graph.node[:]
    watch([each.name for each in graph.input])
    for node in nodes:
        graph.node.append(node)
        watch(node.output)
    graph.initializer.extend(numpy_helper.from_array(a, name) for name, a in _CONSTANTS.items())
    model.ir_version = max(model.ir_version, 4)  # Before, each initializer had to be an input.
    session = _edited(model, source["path"])

    def run(arrays: Arrays) -> Arrays:
        found = results(session, arrays, set(probes.values())) if probes else {}
        return {name: found[output] for name, output in probes.items()}

    return run


def extent(emit: Emit, flat: str) -> str:
    """A sum that is NaN or infinite only if an element is, and the greatest element."""
    total = emit("ReduceSum", emit("Abs", emit("Mul", flat, "<tiny>")))
    return emit("Concat", total, emit("ReduceMax", flat), axis=0)


def finite_peak(opset: int) -> Probe:
    def probe(emit: Emit, flat: str) -> str:
        sizes = emit("Abs", flat)
        if opset >= 9:  # The first with Where.
            sizes = emit("Where", emit("Less", sizes, "<infinity>"), sizes, "<zero>")
        return emit("ReduceMax", sizes, keepdims=0)

    return probe


def sketch(emit: Emit, flat: str) -> str:
    """Its length, its magnitude, and some elements, at places that depend on the length alone."""
    length = emit("Shape", flat)
    places = emit("Sub", "<places>", emit("Mul", emit("Div", "<places>", length), length))
    head = emit("Cast", length, to=TensorProto.FLOAT), emit("ReduceSum", emit("Abs", flat))
    return emit("Concat", *head, emit("Gather", flat, places), axis=0)


def _edited(model: onnx.ModelProto, path: str) -> Any:
    if not any(each.domain in ("", "ai.onnx") for each in model.opset_import):
        model.opset_import.add(version=13)
    options = onnxruntime.SessionOptions()
    # In the order of the file, where each probe comes right after its value.
    options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", _locate_data(model, path)
    )
    return plain(model.SerializeToString(), UNOPTIMIZED, options)


def _locate_data(model: onnx.ModelProto, path: str) -> str:
    """The folder of the model's data files. Where those are links, it then names their targets.

    For a model in memory, ONNX Runtime follows no link out of the folder, and in the Hugging Face
    cache every file is one. A link that onnxlint refuses is not followed here either.
    """
    folder = os.path.dirname(path)
    if not os.path.islink(path):
        return folder
    entries = (entry for tensor in _tensors(model) for entry in tensor.external_data)
    locations = [entry for entry in entries if entry.key == "location"]
    if not locations or any(tensor.fault for tensor in onnxlint.load(path).stored_tensors):
        return folder
    files = [os.path.realpath(os.path.join(folder, location.value)) for location in locations]
    shared = os.path.commonpath([os.path.dirname(file) for file in files])
    for location, file in zip(locations, files, strict=True):
        location.value = os.path.relpath(file, shared)
    return shared


def _tensors(message: Message) -> Iterator[TensorProto]:
    """At any depth: in subgraphs, functions and attributes too."""
    if isinstance(message, TensorProto):
        yield message
        return
    for field, content in message.ListFields():
        if field.message_type:
            for part in [content] if isinstance(content, Message) else content:
                yield from _tensors(part)


def adapted(arrays: Arrays, session: Any, names: Mapping[str, str]) -> Arrays:
    """For another model, whose inputs may have other names and floats of another width."""
    widths = {"tensor(float16)": "float16", "tensor(float)": "float32", "tensor(double)": "float64"}
    types = {each.name: widths.get(each.type) for each in session.get_inputs()}
    shared = ((names[name], array) for name, array in arrays.items() if name in names)
    return {name: array.astype(types.get(name) or array.dtype) for name, array in shared}
