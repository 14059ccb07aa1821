"""Taking a model to another opset, one version at a time, and touching only the nodes that must."""

from collections import defaultdict, deque
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from onnx import GraphProto, NodeProto

from onnxlint.api.fix import Note
from onnxlint.errors import Error
from onnxlint.host.loading import Loader
from onnxlint.index.graph import Node
from onnxlint.index.model import Model, file_of
from onnxlint.opsets.names import normal_domain
from onnxlint.opsets.registry import find_schema
from onnxlint.opsets.versions import newest_opsets
from onnxlint.phrases import listed
from onnxlint.reading.model_file import ModelFile
from onnxlint.reading.strings import text
from onnxlint.repair.conversion.nodes import rewritten
from onnxlint.repair.conversion.rewrite import BlockedError


class Converted(NamedTuple):
    opset: int
    file: ModelFile
    rewritten: list[Note]
    blocked: dict[str, list[str]]  # The locations of the nodes in the way, by reason.

    @property
    def refusal(self) -> str:
        reasons = (f"{why}, at {listed(places, most=4)}" for why, places in self.blocked.items())
        return f"cannot convert to opset {self.opset}: {'; '.join(reasons)}"


def convert(model: Model, opset: int, loader: Loader) -> Converted:
    """A copy of `model` at `opset`. Raises `Error` if nodes are in the way."""
    newest = newest_opsets()[""]
    if not 1 <= opset <= newest:
        raise Error(f"--opset: the installed onnx knows opsets 1 to {newest}, not {opset}")
    if reason := objection(model):
        raise Error(f"cannot convert to opset {opset}: {reason}")
    unchanged = Converted(opset, file_of(model), [], {})
    [converted] = deque(steps(model, opset, loader), maxlen=1) or [unchanged]
    if converted.blocked:
        raise Error(converted.refusal)
    return converted


def objection(model: Model) -> str | None:
    """Why the model cannot be converted to any opset."""
    if "" not in model.opsets:
        return "the model imports no opset of the default domain"
    if not 1 <= model.opsets[""] <= newest_opsets()[""]:
        return f"the installed onnx does not know the model's opset, {model.opsets['']}"
    if model.has_unindexed_graphs:
        return "the model has graphs that onnxlint does not check, such as those for training"
    for node in (node for graph in model.stored_graphs for node in graph.nodes):
        # A function may import another version, as long as that means the same.
        if not node.domain and node.schema is not find_schema("", node.op_type, model.opsets[""]):
            return f"{node.location} is of opset {node.opset}, unlike the model"
    return None


def steps(model: Model, last: int, loader: Loader) -> Iterator[Converted]:
    """The model at each opset after its own, up or down to `last`. Each is a copy."""
    first, file, notes = model.opsets[""], file_of(model), []
    blocked: dict[str, list[str]] = defaultdict(list)
    stuck: set[str] = set()
    direction = 1 if last > first else -1
    for opset in range(first + direction, last + direction, direction):
        model, edits = _without_declared_sizes(file, loader), {}
        names = {name for graph in model.stored_graphs for name in graph.values}
        for stored, copies in _copies(model).items():
            if stuck and stored.stable_location in stuck:
                continue
            try:
                if nodes := rewritten(copies, opset, names):
                    edits[stored] = nodes
            except BlockedError as error:
                blocked[f"{stored.op_type} {error}"].append(stored.location)
                stuck.add(stored.stable_location)
        for stored, nodes in edits.items():
            made = listed(node.op_type for node in nodes)
            became = "" if made == stored.op_type else f", as {made}"
            notes.append(Note(stored.location, f"rewrote {stored.op_type} for {opset}{became}"))
        file = _edited(file, model, edits, opset)
        yield Converted(opset, file, notes.copy(), dict(blocked))


def _copies(model: Model) -> dict[Node, list[Node]]:
    """Each node in the file, as its function's calls bind it: only those copies have types."""
    bound = defaultdict(list)
    for graph in model.graphs:
        if stored := graph.stored:
            for own, node in zip(stored.nodes, graph.nodes, strict=True):
                bound[own].append(node)
    nodes = (node for graph in model.stored_graphs for node in graph.nodes)
    return {node: bound[node] or [node] for node in nodes if not node.domain}


def _without_declared_sizes(file: ModelFile, loader: Loader) -> Model:
    """Past the model's inputs, a declared size may be only that of the example that was traced."""
    copy = _copy(file)
    for graph in copy.stored_graphs:
        declarations = list(graph.proto.value_info)
        if isinstance(graph.proto, GraphProto):
            declarations += [*graph.proto.output, *(graph.proto.input if graph.owner else ())]
        for size in (size for entry in declarations for size in entry.type.tensor_type.shape.dim):
            size.Clear()
    return loader.infer(file_of(copy))


def _edited(
    file: ModelFile, model: Model, edits: dict[Node, list[NodeProto]], opset: int
) -> ModelFile:
    """A copy of `file`, with the edits to the nodes of `model`, which has the same ones."""
    copy = _copy(file)
    twins = dict(zip(model.stored_graphs, copy.stored_graphs, strict=True))
    for old, replacements in sorted(edits.items(), key=lambda edit: -edit[0].index):
        nodes = twins[old.graph].proto.node
        del nodes[old.index]
        for position, node in enumerate(replacements, old.index):
            nodes.insert(position, node)
    for imports in (copy.proto.opset_import, *(f.opset_import for f in copy.proto.functions)):
        for entry in imports:
            if not normal_domain(text(entry.domain)):
                entry.version = opset
    return file_of(copy)


def _copy(file: ModelFile) -> Model:
    return Model(replace(file, proto=deepcopy(file.proto)))
