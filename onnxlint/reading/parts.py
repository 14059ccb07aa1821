"""Every graph and tensor of a proto, also those that the index leaves out."""

from collections.abc import Iterable, Iterator

from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, TensorProto

from onnxlint.reading.strings import text

Body = GraphProto | FunctionProto


def graphs_in(attributes: Iterable[AttributeProto]) -> Iterator[GraphProto]:
    """Whatever type the attributes claim to have."""
    for attribute in attributes:
        yield from attribute.graphs
        if attribute.HasField("g"):
            yield attribute.g


def external_tensors(model: ModelProto) -> list[TensorProto]:
    return [each for each in _tensors_in(model) if each.data_location == TensorProto.EXTERNAL]


def external_locations(model: ModelProto) -> list[str]:
    """The data files that the model names."""
    entries = (entry for tensor in external_tensors(model) for entry in tensor.external_data)
    return sorted({text(entry.value) for entry in entries if entry.key == "location"})


def _tensors_in(model: ModelProto) -> Iterator[TensorProto]:
    """In the main graph, functions, training graphs, and the graphs in any of their attributes."""
    pending: list[Body] = [model.graph, *model.functions]
    for training in model.training_info:
        pending += (training.initialization, training.algorithm)
    while pending:
        body = pending.pop()
        attributes = list(_attributes(body))
        yield from _tensors(body, attributes)
        pending += graphs_in(attributes)


def _attributes(body: Body) -> Iterator[AttributeProto]:
    if isinstance(body, FunctionProto):
        yield from body.attribute_proto
    for node in body.node:
        # Not `node.attribute`, which costs time and memory where it is empty.
        for field, content in node.ListFields():
            if field.number == NodeProto.ATTRIBUTE_FIELD_NUMBER:
                yield from content


def _tensors(body: Body, attributes: Iterable[AttributeProto]) -> Iterable[TensorProto]:
    dense, sparse = [], []
    if isinstance(body, GraphProto):
        dense, sparse = list(body.initializer), list(body.sparse_initializer)
    for attribute in attributes:
        dense += (attribute.t, *attribute.tensors)
        sparse += (attribute.sparse_tensor, *attribute.sparse_tensors)
    return [*dense, *(part for each in sparse for part in (each.values, each.indices))]
