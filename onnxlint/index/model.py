"""The root of the index."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from onnxlint.index.building import Builder, opset_versions
from onnxlint.index.caches import Cache, find_caches
from onnxlint.index.calls import CallGraph
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.observation import Observation
from onnxlint.index.order import cycles
from onnxlint.index.tensor import Tensor
from onnxlint.opsets.names import spellings
from onnxlint.opsets.versions import FIRST_WITH_DEFAULTS, FIRST_WITH_IMPORTS
from onnxlint.ranges import Declared, Written
from onnxlint.reading.model_file import ModelFile
from onnxlint.reading.strings import text

T = TypeVar("T")


Why = Literal[
    "operator",  # No record says all that it needs.
    "rank",
    "size",
    "elements",
    "branch",  # It may fail in a scope that is not known to run.
    "iteration",
    "limit",  # Its formulas fail at some sizes, such as 0.
    "steps",  # The solver ran out of them.
    "fault",  # It fails whatever the input is.
]


class Doubt(NamedTuple):
    """What could not be followed at a node, and on how many single inputs that was tried."""

    why: Why
    tried: int
    is_lasting: bool  # It remains even at single sizes.


class Mixing(NamedTuple):
    """A node at which the rows of a batch begin to change each other."""

    node: Node
    message: str  # It continues a sentence about the operator.
    hint: str
    is_scale: bool = False  # They only share a quantization scale.


class Requirement(NamedTuple):
    """Something that every input meets on which the model runs."""

    condition: str  # A Python expression over `shape`, `lowest` and `highest`.
    text: str  # Such as "height is a multiple of 32".
    node: Node  # The first that needs it.
    demand: str  # The text as an order: "height must be a multiple of 32".
    reason: str  # Such as 'for the rows of "table"'; may be empty.
    sizes: tuple[str, ...]  # Those that it is about, as `--dim` names them.
    is_trivial: bool = False  # It only asks that an axis is not empty, or not a billion long.
    doubt: Doubt | None = None  # If it stands for what a node needs, and no formula says.

    @property
    def location(self) -> str:
        return self.node.location


class Counterexample(NamedTuple):
    input: dict[str, int] | None  # By size, and by input for an element. `None` if undecided.
    requirement: Requirement


class Model:
    """A model as its file has it, faults included. Get one from `onnxlint.load`."""

    location = "model"

    def __init__(self, file: ModelFile) -> None:
        self.proto = proto = file.proto  # Lacks the data of large tensors.
        self.path: Path | None = file.path
        self.ir_version: int = proto.ir_version
        opsets = opset_versions(proto.opset_import[:])
        if 0 < self.ir_version < FIRST_WITH_IMPORTS and not opsets:
            opsets = {"": 1}  # Imports came with IR 3.
        self.opsets: Mapping[str, int] = opsets
        self.metadata: Mapping[str, str] = {
            text(entry.key): text(entry.value) for entry in proto.metadata_props[:]
        }
        self._file = file
        self._builder = Builder(self, file)
        self.functions: Sequence[Graph] = self._builder.functions  # As defined, without types.
        self.graph = self._builder.graph(proto.graph, opsets)
        # Each scope once, as the file stores it: function bodies are not bound to their calls.
        self.stored_graphs: Sequence[Graph] = [
            scope for root in (self.graph, *self.functions) for scope in root.scopes()
        ]
        # Every scope that rules visit. Inference lists a function once for each distinct call.
        self.graphs: Sequence[Graph] = self.stored_graphs
        self._facts: Any = None
        self._cached: dict[Callable[[Model], Any], Any] = {}

    def __repr__(self) -> str:
        return f"<Model {self.path or self.graph.name}>"

    def cached(self, function: "Callable[[Model], T]") -> T:
        """`function(model)`, computed when it is first asked for, and shared from then on."""
        if function not in self._cached:
            self._cached[function] = function(self)
        result: T = self._cached[function]
        return result

    def nodes(self, *ops: str) -> list[Node]:
        """The nodes of every scope: all, or those of operators such as `Conv` or `acme::*`."""
        if not ops:
            return list(chain.from_iterable([graph.nodes for graph in self.graphs]))
        wanted = set(ops)
        groups = [
            nodes
            for operator, nodes in self.by_operator.items()
            if not wanted.isdisjoint(spellings(*operator))
        ]
        found = [node for nodes in groups for node in nodes]
        if len(groups) > 1:
            place = {graph: position for position, graph in enumerate(self.graphs)}
            found.sort(key=lambda node: (place[node.graph], node.index))
        return found

    @cached_property
    def by_operator(self) -> Mapping[tuple[str, str], Sequence[Node]]:
        """The nodes of every scope, by domain and operator type."""
        found = defaultdict(list)
        for node in self.nodes():
            found[node.domain, node.op_type].append(node)
        return dict(found)

    @property
    def stored_tensors(self) -> list[Tensor]:
        """The initializers and the tensors in attributes, each once however often it runs."""
        return [tensor for graph in self.stored_graphs for tensor in graph.tensors]

    @property
    def fed_inputs(self) -> list[Value]:
        """The inputs that a caller must give: those without an initializer."""
        return [value for value in dict.fromkeys(self.graph.inputs) if not value.initializer]

    @property
    def overridable_weights(self) -> list[Value]:
        """The inputs whose initializer is only a default, which a caller may replace."""
        inputs = self.graph.inputs if self.ir_version >= FIRST_WITH_DEFAULTS else ()
        return [value for value in inputs if value.initializer]

    @cached_property
    def caches(self) -> Sequence[Cache]:
        """A decoder's `past` inputs, each with its `present` output."""
        return list(find_caches(self.fed_inputs, self.graph.outputs))

    @cached_property
    def is_sound(self) -> bool:
        """Whether every node and connection can be trusted. One misspelt name cuts a graph."""
        return bool(self.graph.outputs) and all(
            not any(node.fault or node._malformed for node in graph.nodes)
            and all(_has_default(v) for v in graph.values.values() if len(v.definitions) != 1)
            and not cycles(graph)
            for graph in self.graphs
        )

    @cached_property
    def has_unindexed_graphs(self) -> bool:
        """Whether it holds graphs that no rule sees: for training, or in a faulty attribute."""
        nodes = [node for graph in self.stored_graphs for node in graph.nodes]
        defaults = [proto for owner in self.proto.functions for proto in owner.attribute_proto]
        attributes = defaults + [proto for node in nodes for proto in node._attribute_protos]
        held = sum(len(attribute.graphs) + attribute.HasField("g") for attribute in attributes)
        return bool(self.proto.training_info) or held != sum(len(node.subgraphs) for node in nodes)

    @cached_property
    def calls(self) -> CallGraph:
        return CallGraph(self.graph, self.functions)

    @property
    def size_names(self) -> set[str]:
        """The names that the inputs declare for their sizes, which `--dim` can bind."""
        shapes = (value.declared_type.shape for value in self.graph.inputs if value.declared_type)
        return {size for shape in shapes for size in shape or () if isinstance(size, str)}

    def nodes_with(self, role: str) -> list[Node]:
        """The nodes whose operator gives some inputs a role: see `Node.positions`."""
        groups = self.by_operator.values()
        names = [n[0].operator for n in groups if n[0].record and role in n[0].record.roles]
        return self.nodes(*names) if names else []

    @property
    def requirements(self) -> Sequence[Requirement]:
        """What the nodes need of the inputs' sizes and elements, whatever is declared for a run."""
        found: Sequence[Requirement] = self._facts.requirements.every
        return found

    @property
    def declared(self) -> Declared:
        """What `--dim` and `--values` declare of this model's inputs."""
        found: Declared = self._facts.declared
        return found

    def counterexample(
        self,
        *,
        dims: Mapping[str, Written] | None = None,
        values: Mapping[str, Written] | None = None,
    ) -> Counterexample | None:
        """The smallest of these inputs that breaks a requirement. Raises `Error` if undecided."""
        found: Counterexample | None = self._facts.counterexample(dims, values)
        return found

    @cached_property
    def counterexamples(self) -> Sequence[Counterexample]:
        """One for each requirement that the `declared` inputs break, or may."""
        found: Sequence[Counterexample] = self._facts.counterexamples()
        return found

    @cached_property
    def untaken(self) -> Collection[Graph]:
        """The scopes that none of the `declared` inputs enters."""
        found: Collection[Graph] = self._facts.untaken()
        return found

    @property
    def batch(self) -> str | None:
        """The name of the size that counts the rows of a batch."""
        found: str | None = self._facts.batch
        return found

    @property
    def batch_rows(self) -> Literal["independent", "mixed", "unknown"] | None:
        return self._facts.rows(self.batch).verdict() if self.batch else None

    def mixing(self, size: str | None = None) -> Sequence[Mixing]:
        """Where the rows along a named size, or else the batch, begin to change each other."""
        found: Sequence[Mixing] = self._facts.mixing(size or self.batch)
        return found

    def observations(self, kind: type[T]) -> list[Observation[T]]:
        """What inference, or an operator's record, noticed of this class."""
        return [seen for seen in self._facts.observations if isinstance(seen.detail, kind)]

    def _location(self, stable: bool) -> str:
        return self.location


def _has_default(value: Value) -> bool:
    return value.is_input and value.initializer is not None and len(value.definitions) == 2


def file_of(model: Model) -> ModelFile:
    return model._file
