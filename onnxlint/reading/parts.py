"""Every graph and tensor of a proto, also those that the index leaves out."""

from collections.abc import Iterable, Iterator

from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, TensorProto

from onnxlint.reading.strings import text

Body = GraphProto | FunctionProto


def bodies_in(model: ModelProto) -> Iterator[Body]:
    """The main graph, functions, training graphs, and the graphs in any of their attributes."""
    pending: list[Body] = [model.graph, *model.functions]
    for training in model.training_info:
        pending += (training.initialization, training.algorithm)
    while pending:
        yield (body := pending.pop())
        for attribute in _attributes(body):
            pending += attribute.graphs
            if attribute.HasField("g"):
                pending.append(attribute.g)


def external_tensors(model: ModelProto) -> list[TensorProto]:
    tensors = (tensor for body in bodies_in(model) for tensor in _tensors(body))
    return [each for each in tensors if each.data_location == TensorProto.EXTERNAL]


def external_locations(model: ModelProto) -> list[str]:
    """The data files that the model names."""
    entries = (entry for tensor in external_tensors(model) for entry in tensor.external_data)
    return sorted({text(entry.value) for entry in entries if entry.key == "location"})


def _attributes(body: Body) -> Iterator[AttributeProto]:
    if isinstance(body, FunctionProto):
        yield from body.attribute_proto
    for node in body.node:
        # Not `node.attribute`, which costs time and memory where it is empty.
        for field, content in node.ListFields():
            if field.number == NodeProto.ATTRIBUTE_FIELD_NUMBER:
                yield from content


def _tensors(body: Body) -> Iterable[TensorProto]:
    dense, sparse = [], []
    if isinstance(body, GraphProto):
        dense, sparse = list(body.initializer), list(body.sparse_initializer)
    for attribute in _attributes(body):
        dense += (attribute.t, *attribute.tensors)
        sparse += (attribute.sparse_tensor, *attribute.sparse_tensors)
    return [*dense, *(part for each in sparse for part in (each.values, each.indices))]
