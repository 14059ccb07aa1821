"""The root of the index."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from onnxlint.index.building import Builder, opset_versions
from onnxlint.index.calls import CallGraph
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.opsets.names import spellings
from onnxlint.opsets.versions import FIRST_WITH_IMPORTS
from onnxlint.reading.model_file import ModelFile
from onnxlint.reading.strings import text


class Remark(NamedTuple):
    """Something that inference noticed, in the terms of `Context.report`."""

    subject: Graph | Node | Value
    message: str
    hint: str
    group: str | None
    key: str | None


class Model:
    """A model as its file has it, faults included. Get one from `onnxlint.load`."""

    location = "model"

    def __init__(self, file: ModelFile) -> None:
        self.proto = proto = file.proto  # Lacks the data of large tensors.
        self.path: Path | None = file.path
        self.ir_version: int = proto.ir_version
        opsets = opset_versions(proto.opset_import)
        if 0 < self.ir_version < FIRST_WITH_IMPORTS and not opsets:
            opsets = {"": 1}  # Imports came with IR 3.
        self.opsets: Mapping[str, int] = opsets
        self.metadata: Mapping[str, str] = {
            text(entry.key): text(entry.value) for entry in proto.metadata_props
        }
        self._file = file
        self._builder = Builder(file)
        self.functions: Sequence[Graph] = self._builder.functions  # As defined, without types.
        self.graph = self._builder.graph(proto.graph, opsets)
        # Each scope once, as the file stores it: function bodies are not bound to their calls.
        self.stored_graphs: Sequence[Graph] = [
            scope for root in (self.graph, *self.functions) for scope in root.scopes()
        ]
        # Every scope that rules visit. Inference lists a function once for each distinct call.
        self.graphs: Sequence[Graph] = self.stored_graphs
        self._inferred: Any = None
        self._by_operator: dict[tuple[str, str], list[Node]] | None = None

    def __repr__(self) -> str:
        return f"<Model {self.path or self.graph.name}>"

    def nodes(self, *ops: str) -> list[Node]:
        """The nodes of every scope: all, or those of operators such as `Conv` or `acme::*`."""
        if not ops:
            return [node for graph in self.graphs for node in graph.nodes]
        wanted = set(ops)
        groups = [
            nodes
            for operator, nodes in nodes_by_operator(self).items()
            if not wanted.isdisjoint(spellings(*operator))
        ]
        found = [node for nodes in groups for node in nodes]
        if len(groups) > 1:
            place = {graph: position for position, graph in enumerate(self.graphs)}
            found.sort(key=lambda node: (place[node.graph], node.index))
        return found

    @cached_property
    def calls(self) -> CallGraph:
        return CallGraph(self)

    @property
    def size_names(self) -> set[str]:
        """The names that the inputs declare for their sizes, which `--dim` can bind."""
        shapes = (value.declared_type.shape for value in self.graph.inputs if value.declared_type)
        return {size for shape in shapes for size in shape or () if isinstance(size, str)}

    def remarks(self, rule: str) -> Sequence[Remark]:
        """What inference noticed for the built-in rule of this name, such as `type-mismatch`."""
        found: Sequence[Remark] = self._inferred.remarks.get(rule, ())
        return found

    def _location(self, stable: bool) -> str:
        return self.location


def nodes_by_operator(model: Model) -> Mapping[tuple[str, str], Sequence[Node]]:
    """The nodes of every scope, by domain and operator type."""
    if model._by_operator is None:
        model._by_operator = {}
        for node in model.nodes():
            model._by_operator.setdefault((node.domain, node.op_type), []).append(node)
    return model._by_operator


def nodes_within(root: Graph) -> Iterator[Node]:
    """Its own nodes, and those of its subgraphs at any depth."""
    return root.all_nodes()


def file_of(model: Model) -> ModelFile:
    return model._file
