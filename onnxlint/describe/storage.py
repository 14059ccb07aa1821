"""What a model stores: its weights, and the files that hold them. No data is read."""

from collections.abc import Iterator
from typing import NamedTuple

from onnx import FunctionProto, TensorProto

from onnxlint.index.constants import held_by
from onnxlint.index.model import Model, file_of
from onnxlint.index.tensor import Tensor
from onnxlint.opsets import attributes
from onnxlint.reading.external import DataError, SideFile, SideFiles
from onnxlint.reading.strings import text
from onnxlint.reading.tensor_data import element_count


class Amount(NamedTuple):
    """Some stored tensors, added up."""

    tensors: int
    parameters: int
    bytes: int


class Weights(NamedTuple):
    by_dtype: dict[str, Amount]  # The most bytes first.
    unknown: int  # Tensors that are left out, because their type or shape is invalid.

    @property
    def parameters(self) -> int:
        return sum(amount.parameters for amount in self.by_dtype.values())

    @property
    def bytes(self) -> int:
        return sum(amount.bytes for amount in self.by_dtype.values())


class Files(NamedTuple):
    model_bytes: int
    external: dict[str, int | None]  # The bytes of each data file; `None` if it cannot be read.

    @property
    def bytes(self) -> int:
        return self.model_bytes + sum(filter(None, self.external.values()))


def _weight_tensors(model: Model) -> Iterator[Tensor]:
    """The stored tensors that are data, with Constants in any form and functions' defaults."""
    file = file_of(model)
    for graph in model.stored_graphs:
        yield from graph.initializers
        for node in graph.nodes:
            if node.op_type == "Constant" and node.schema:
                yield from filter(None, [held_by(node, node.name, file)])
            elif node._held and node.operator != "ConstantOfShape":  # Whose tensor is a setting.
                for held in node._held.values():
                    several = held if isinstance(held, tuple) else (held,)
                    yield from (part for part in several if isinstance(part, Tensor))
        if isinstance(graph.proto, FunctionProto):
            for default in graph.proto.attribute_proto:
                if "tensor" in attributes.kind_of(default):
                    held = attributes.plain_value(default)
                    for proto in held if isinstance(held, tuple) else (held,):
                        yield Tensor(proto, text(default.name), graph, file)


def _packed_weights(model: Model) -> Iterator[tuple[str, tuple[str, int]]]:
    """The location of each tensor of bytes that holds narrower elements; their type and number."""
    for node in model.nodes_with("packed"):
        bits = node.attr("bits") or node.attr("expert_weight_bits") or 4
        for position in node.positions("packed") if isinstance(bits, int) and 0 < bits < 8 else ():
            tensor = value.constant if (value := node.input(position)) else None
            if tensor and tensor.dtype == "uint8":
                count = tensor.size * 8 // bits
                rows, columns = node.attr("K"), node.attr("N")
                if position == 1 and isinstance(rows, int) and isinstance(columns, int):
                    count = min(count, abs(rows * columns))  # The last block is padded.
                yield tensor.location, (f"uint{bits}", count)


def weights(model: Model) -> Weights:
    amounts: dict[str, Amount] = {}
    unknown = 0
    packed = dict(_packed_weights(model))
    for tensor in _weight_tensors(model):
        dtype, count = packed.get(tensor.location if packed else "", (tensor.dtype, tensor.size))
        if dtype is None or (count == 0 and not _has_valid_shape(tensor)):
            unknown += 1
            continue
        tensors, parameters, size = amounts.get(dtype, (0, 0, 0))
        amounts[dtype] = Amount(tensors + 1, parameters + count, size + tensor.nbytes)
    return Weights(dict(sorted(amounts.items(), key=lambda item: -item[1].bytes)), unknown)


def files(model: Model) -> Files:
    file = file_of(model)
    own = file.size or (file.path.stat().st_size if file.path else model.proto.ByteSize())
    locations = {data.location for tensor in _weight_tensors(model) if (data := tensor.external)}
    external: dict[str, int | None] = {}
    paths = set()
    for location in sorted(locations):
        found = find_side_file(file.side_files, location) if file.side_files else None
        if found is None:
            external[location] = None
        elif found.path not in paths:  # One file can go by several names.
            paths.add(found.path)
            external[location] = found.size
    return Files(own, external)


def find_side_file(side_files: SideFiles, location: str) -> SideFile | None:
    """`None` if it is missing, or may not be read."""
    try:
        return side_files.file(location)
    except DataError:
        return None


def _has_valid_shape(tensor: Tensor) -> bool:
    proto = tensor.proto
    try:
        element_count((proto if isinstance(proto, TensorProto) else proto.values).dims[:])
    except DataError:
        return False
    return True
