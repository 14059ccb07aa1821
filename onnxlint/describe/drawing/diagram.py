"""What a picture of the graph holds, whatever its format: boxes, arrows and clusters."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Literal, NamedTuple

from onnxlint.describe.drawing.labels import label, stored_operands, type_label
from onnxlint.describe.neighbourhood import makers
from onnxlint.describe.places import stored_place
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.phrases import counted

BoxKind = Literal["node", "port", "weight", "undefined", "elsewhere"]

_MOST_LINES = 6  # Of operands, and of findings, in one box.


class Mark(NamedTuple):
    """A finding."""

    severity: str
    rule: str


class Box(NamedTuple):
    id: str
    kind: BoxKind
    title: str
    lines: Sequence[str] = ()
    marks: Sequence[Mark] = ()  # The gravest first.
    is_centre: bool = False


class Arrow(NamedTuple):
    source: str
    target: str
    label: str
    is_dashed: bool = False  # It leads out of a subgraph, or out of the picture.


@dataclass
class Cluster:
    id: str
    title: str
    boxes: list[Box] = field(default_factory=list)
    clusters: list["Cluster"] = field(default_factory=list)


def drawn_nodes(model: Model, nodes: Iterable[Node]) -> list[Node]:
    """`nodes`, each in the one copy of its function that is drawn."""
    wanted = set(map(stored_place, nodes))
    drawn = (node for root, _ in _roots(model) for node in root.all_nodes())
    return [node for node in drawn if stored_place(node) in wanted]


def _roots(model: Model) -> Iterator[tuple[Graph, int]]:
    """The main graph and one copy of each function, a faulty one if any, with the copies' count."""
    copies: dict[str, list[Graph]] = {}
    for graph in model.graphs:
        if not graph.owner:
            copies.setdefault(graph.location, []).append(graph)
    for graphs in copies.values():
        faulty = (copy for copy in graphs if any(node.fault for node in copy.all_nodes()))
        yield next(faulty, graphs[0]), len(graphs)


class Diagram:
    """Of all of `model`, or `only` some nodes. `marks` are by location."""

    def __init__(
        self, model: Model, marks: dict[str, list[Mark]], only: set[Node] | None, centre: set[Node]
    ) -> None:
        self.root = Cluster("", "")
        self.arrows: list[Arrow] = []
        self._marks = marks
        self._only = only
        self._centre = centre
        self._ids = (f"n{number}" for number in count())
        self._titles: dict[Graph, str] = {}
        self._clusters = {model.graph: self.root}
        self._nodes: dict[Node, str] = {}
        self._source = cache(self._new_source)  # Where the arrows that carry a value start.
        self._typed: set[str] = set()  # The boxes that state their value's type.
        self._draw(model)

    def _draw(self, model: Model) -> None:
        graphs: list[Graph] = []
        for root, copies in _roots(model):
            graphs += root.scopes()
            calls = f" (one of {copies:,} distinct calls)" if copies > 1 else ""
            self._titles[root] = label(root.location) + calls
        for graph in graphs:
            self._add_boxes(graph)
        for node, target in self._nodes.items():
            for value in dict.fromkeys(filter(None, node.inputs)):
                if not self._is_inline(value):
                    self._carry(value, target)
        for graph in graphs:
            self._add_ends(graph)

    def _add_boxes(self, graph: Graph) -> None:
        for value in graph.values.values():
            if self._only is None and not value.producer and not self._is_inline(value):
                self._source(value)
        for node in graph.nodes:
            result = node.output(0)
            if self._is_shown(node) and not (result and self._is_inline(result)):
                lines = [label(node.name)] if node.name else []
                lines += _some(list(stored_operands(node, self._is_inline)))
                self._nodes[node] = self._box(graph, "node", node.operator, lines, node)

    def _add_ends(self, graph: Graph) -> None:
        """Where results go, other than to the nodes that are drawn."""
        owner = self._nodes.get(graph.owner) if graph.owner else None
        for value in dict.fromkeys(graph.outputs):
            if not (self._only is None or owner or value.producer in self._nodes):
                continue
            if graph.owner and owner and not self._marks_of(value):
                self._carry(value, owner, label(graph.attribute))
                continue
            port = self._box(graph, "port", value.name, [type_label(value)], value)
            self.arrows.append(Arrow(self._source(value), port, ""))
            if owner:
                self.arrows.append(Arrow(port, owner, label(graph.attribute), is_dashed=True))
        for value in graph.values.values():
            if value.producer not in self._nodes:
                continue
            if hidden := sum(not self._is_shown(user) for user in value.uses):
                rest = self._box(graph, "elsewhere", counted(hidden, "more node"))
                self.arrows.append(Arrow(self._source(value), rest, type_label(value), True))
            elif not value.uses:
                self._source(value)  # One that nothing reads has a box only if it needs one.

    def _carry(self, value: Value, target: str, branch: str = "") -> None:
        source = self._source(value)
        type_ = "" if source in self._typed else type_label(value)
        words = f"{branch}: {type_}" if branch and type_ else branch or type_
        self.arrows.append(Arrow(source, target, words, is_dashed=bool(branch)))

    def _new_source(self, value: Value) -> str:
        graph, producer = value.graph, value.producer
        if not value.definitions:
            return self._box(graph, "undefined", value.name, ["undefined"], value)
        drawn = [self._nodes[node] for node in makers(value) if node in self._nodes]
        is_plain = len(value.definitions) == 1 and (value.is_output or not self._marks_of(value))
        if drawn and is_plain:
            return drawn[0]
        if producer and not drawn:
            return self._box(graph, "elsewhere", producer.operator, [label(producer.name)])
        kind: BoxKind = "weight" if value.initializer else "port"
        box = self._box(graph, kind, value.name, [type_label(value)], value)
        self._typed.add(box)
        self.arrows += (Arrow(maker, box, "") for maker in drawn)
        return box

    def _is_shown(self, node: Node) -> bool:
        return self._only is None or node in self._only

    def _is_inline(self, value: Value) -> bool:
        """A weight or Constant is a line in its readers' boxes, unless there is more to tell."""
        if not value.uses or value.is_output or self._marks_of(value):
            return False
        if producer := value.producer:
            is_constant = producer.operator == "Constant" and len(producer.outputs) == 1
            stands_out = producer in self._centre or self._marks_of(producer)
            return is_constant and len(value.definitions) == 1 and not stands_out
        return value.initializer is not None and len(value.definitions) == 1 + value.is_input

    def _marks_of(self, subject: Node | Value | None) -> list[Mark]:
        return self._marks.get(subject.location, []) if subject and self._marks else []

    def _box(
        self,
        graph: Graph,
        kind: BoxKind,
        title: str,
        lines: Sequence[str] = (),
        subject: Node | Value | None = None,
    ) -> str:
        marks = list(dict.fromkeys(self._marks_of(subject)))[:_MOST_LINES]
        shown = [line for line in lines if line.strip()]
        title = label(title) if title.strip() else '""'
        box = Box(next(self._ids), kind, title, shown, marks, subject in self._centre)
        self._cluster(graph).boxes.append(box)
        return box.id

    def _cluster(self, graph: Graph) -> Cluster:
        if graph not in self._clusters:
            if owner := graph.owner:
                title = label(f"{graph.attribute} of {owner.name or owner.op_type}")
            else:
                title = self._titles[graph]
            cluster = self._clusters[graph] = Cluster(f"cluster_{next(self._ids)}", title)
            (self._cluster(graph.parent) if graph.parent else self.root).clusters.append(cluster)
        return self._clusters[graph]


def _some(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[: _MOST_LINES - 1], f"and {len(lines) - _MOST_LINES + 1:,} more"]
