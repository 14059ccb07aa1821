"""What in a model calls for which IR version. The history is in `enum Version` of onnx.proto."""

from collections.abc import Iterator
from typing import NamedTuple

from onnxlint.index.graph import Graph, Value
from onnxlint.index.model import Model
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Type
from onnxlint.opsets.names import domain_label
from onnxlint.opsets.versions import (
    FIRST_WITH_DEFAULTS,
    FIRST_WITH_IMPORTS,
    ir_version_for,
    ir_version_for_dtype,
)


class Need(NamedTuple):
    ir_version: int
    what: str
    subject: Model | Graph | Value | Tensor
    enforced: bool  # `onnx.checker` rejects it under an older IR version.


def ir_needs(model: Model) -> list[Need]:
    """The first use of each feature and opset, the most demanding first.

    `metadata_props` is not among them: older readers skip it and lose nothing.
    """
    first: dict[str, Need] = {}
    for need in (*_of_model(model), *_of_graphs(model), *_of_opsets(model)):
        first.setdefault(need.what, need)
    return sorted(first.values(), key=lambda need: -need.ir_version)


def _of_model(model: Model) -> Iterator[Need]:
    if model.proto.opset_import:
        yield Need(FIRST_WITH_IMPORTS, "an opset import", model, True)
    if model.proto.training_info:
        yield Need(7, "training information", model, False)
    if model.proto.configuration:
        yield Need(11, "a device configuration", model, False)
    for function, proto in zip(model.functions, model.proto.functions[:], strict=True):
        yield Need(8, "a local function", function, False)
        if proto.attribute_proto:
            yield Need(9, "a default for a function's attribute", function, False)
        if proto.overload:
            yield Need(10, "a function overload", function, False)


def _of_graphs(model: Model) -> Iterator[Need]:
    for graph in model.stored_graphs:
        for dtype, tensor in {tensor.dtype: tensor for tensor in reversed(graph.tensors)}.items():
            yield from _of_type(Type("tensor", dtype), tensor)
        if sparse := next((tensor for tensor in graph.tensors if tensor.is_sparse), None):
            yield Need(6, "a sparse tensor", sparse, False)
        weights = (tensor for tensor in graph.initializers if not tensor.is_sparse)
        if unlisted := next((w for w in weights if not graph.values[w.name].is_input), None):
            what = "an initializer that is not also an input"
            yield Need(FIRST_WITH_DEFAULTS, what, unlisted, True)
        for value in (*graph.inputs, *graph.outputs):
            yield from _of_type(value.declared_type, value)


def _of_type(type_: Type | None, subject: Value | Tensor) -> Iterator[Need]:
    while type_:
        if type_.dtype:
            what = f"the element type {type_.dtype}"
            yield Need(ir_version_for_dtype(type_.dtype), what, subject, True)
        if type_.kind in ("optional", "sparse_tensor"):
            yield Need(8, f"the {type_.kind} type", subject, False)
        type_ = type_.element


def _of_opsets(model: Model) -> Iterator[Need]:
    for domain in dict.fromkeys(domain for domain, _ in model.by_operator):
        opset = model.opsets.get(domain)
        if opset and model.proto.opset_import and (version := ir_version_for(domain, opset)):
            yield Need(version, f"opset {opset} of {domain_label(domain)}", model, False)
