"""Inference over scopes: node by node in dependency order, into subgraphs and function calls."""

from collections.abc import Container, Hashable, Mapping, Sequence

from onnx import FunctionProto

from onnxlint import limits
from onnxlint.errors import LimitError
from onnxlint.index.constants import held_by
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model, file_of
from onnxlint.index.observation import Observation
from onnxlint.index.order import dependency_order
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import stored_type
from onnxlint.inference import binding, contents, merging, nodes
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.control_flow import CONTROL_FLOW
from onnxlint.inference.control_flow.bodies import Settled
from onnxlint.inference.declarations import Declarations, refuted_redeclarations
from onnxlint.inference.known import NOTHING, Knowledge, Known, known_of
from onnxlint.inference.merging import Pick, Slot
from onnxlint.inference.native import FORESTS
from onnxlint.inference.notes import Entry, Notes, Outcome, Pass
from onnxlint.inference.record import Operator, Operators
from onnxlint.observations import Fault, TypeFault, WrongType
from onnxlint.opsets.registry import onnx_history, runtime_history
from onnxlint.opsets.versions import FIRST_WITH_DEFAULTS
from onnxlint.symbolic.formula import Variable
from onnxlint.symbolic.size import Dim, Size, variable


class Walk:
    """One run of inference over a model.

    With `stored`, it follows a real run: in ONNX Runtime, and with those weights not overridden.
    """

    def __init__(
        self,
        model: Model,
        dims: Mapping[str, int],
        operators: Operators | None,
        stored: Container[str] | None = None,
    ) -> None:
        self.as_checker = operators is None
        self.ir_version = model.ir_version
        self.known = Knowledge(model.size_names, as_run=stored is not None)
        self.passes: dict[Graph, Pass] = {}  # The last over each graph.
        self.entered: dict[Graph, Dim] = {}  # The condition on which a subgraph runs.
        self.trips: dict[Graph, Dim] = {}  # How often a body runs, each time that its node does.
        self.settled: dict[Graph, Settled] = {}
        self.counts: dict[Variable, tuple[Node, Size]] = {}  # Each, with the node that finds it.
        self.distinct: list[Node] = []  # Each other node is inferred as one of these was.
        self.declarations = Declarations(self.known)
        self.ignored_default = False  # An input's default went unused; the checker would use it.
        self._model = model
        self._dims = dims
        self._stored = stored or ()
        self._operators = operators
        self._file = file_of(model)
        self._outcomes: dict[Hashable, tuple[Operator | None, Outcome]] = {}
        self._bodies: dict[Hashable, Graph] = {}
        self._unread: dict[Hashable, Known] = {}  # By element type and shape.
        self._read: dict[bytes, Known] = {}  # Exporters write the same few in every layer.
        self._depth = 0
        self._faults = 0
        self._budget = limits.INFERRED_BODY_NODES
        self._usual_pick: Pick = merging.numbers_first if self.as_checker else merging.numbers_only

    def subgraph(self, graph: Graph, given: Sequence[Known], exact: bool = False) -> bool:
        """Infers any scope from its inputs, and returns whether no node in it failed.

        Unless `exact`, what is unknown of the inputs is taken from their declarations.
        """
        outside = tuple(map(known_of, graph.owner.captures)) if graph.owner else ()
        this, last = Pass((tuple(given), outside, exact)), self.passes.get(graph)
        if last and last.given == this.given:
            self._faults += not last.is_sound
            return last.is_sound
        if last:
            self._spend(graph)
        if self._depth >= limits.SCOPE_DEPTH:
            raise LimitError(
                f"function calls and subgraphs nest more than {limits.SCOPE_DEPTH} deep",
                "inline some of the functions",
            )
        faults_before, self.passes[graph] = self._faults, this
        self._depth += 1
        try:
            self._enter(graph, given, exact, this)
            for node in dependency_order(graph):
                self._node(node, this)
        finally:
            self._depth -= 1
        this.is_sound = self._faults == faults_before
        return this.is_sound

    def trial(self, graph: Graph, given: Sequence[Known]) -> Sequence[Observation[object]]:
        """Infers a scope on one run's inputs, and gives what it noticed. A fault stays in it."""
        faults = self._faults
        self.subgraph(graph, given, exact=True)
        self._faults = faults
        return self.passes[graph].observations

    def _enter(self, graph: Graph, given: Sequence[Known], exact: bool, this: Pass) -> None:
        this.observations += refuted_redeclarations(graph)
        for value, known in zip(graph.inputs, given, strict=False):
            self._assign(value, known)
        for value in graph.inputs:
            if graph.kind != "main" and value.declared_type:
                pick = self._usual_pick if value.type else self._as_declared
                self._reconcile(value, None if exact else pick, this)
        for tensor in graph.initializers:
            value = graph.values[tensor.name]
            as_input = known_of(value)
            self._store(value, tensor)
            if value.declared_type:
                self._reconcile(value, self._usual_pick, this)
            is_default = value.is_input and self.ir_version >= FIRST_WITH_DEFAULTS
            if is_default and not self.as_checker and value.name not in self._stored:
                self._assign(value, as_input if as_input.type else self.known(known_of(value).type))
                self.ignored_default = True
            elif value.producer:
                self._assign(value, self.known(known_of(value).type))

    def _node(self, node: Node, this: Pass) -> None:
        if node.subgraphs:
            outcome = self._holder(node)
        elif node.function:
            outcome = self._call(node, node.function)
        elif reused := self._outcomes.get(key := _signature(node)):
            node.record, outcome = reused
        else:
            node.record = self._record(node)
            outcome = self._use(node, node.record)
            self.distinct.append(node)
            if outcome.reusable:
                self._outcomes[key] = node.record, outcome
        node.fault = f"{node.op_type or 'The node'} {outcome.fault}" if outcome.fault else None
        self._faults += outcome.fault is not None
        in_doubt = self.declarations.follow(node)
        for seen in outcome.observations:
            if not (in_doubt and isinstance(seen.detail, WrongType | TypeFault)):
                this.observations.append(seen)
        is_open = outcome.gap or outcome.unread or outcome.found
        if is_open or outcome.demands or outcome.fault or outcome.entries:
            this.outcomes.append((node, outcome))
        if outcome.found:
            self.counts[min(outcome.found.variables)] = node, outcome.found

        for value, known in zip(node.outputs, outcome.outputs, strict=True):
            if value is None:
                continue
            if len(value.definitions) > 1:
                if not value.is_input and not value.initializer:
                    self._assign(value, NOTHING)  # Which definition is meant is unknown.
                continue
            self._assign(value, known)
            is_constant = node.op_type == "Constant" and node.schema and not node.fault
            if is_constant and (tensor := held_by(node, value.name, self._file)):
                self._store(value, tensor)
            if value.declared_type:
                self._reconcile(value, self._pick(node, outcome), this)
            if value._known.has_unknown_sizes and not (self.as_checker or outcome.fault):
                self._name_unknown_sizes(value)

    def _name_unknown_sizes(self, value: Value) -> None:
        """Later nodes then know which of them are equal. In a body, they would differ by run."""
        known = known_of(value)
        if known.type and value.graph is self._model.graph:
            sizes = (
                variable(Variable("length", value.name, axis)) if size is None else size
                for axis, size in enumerate(known.type.shape or ())
            )
            self._assign(
                value, self.known(known.type._replace(shape=tuple(sizes)), None, known.extremes)
            )

    def _record(self, node: Node) -> Operator | None:
        """An operator that the imported opset lacks is not the one that a record describes."""
        operator = node.domain, node.op_type
        if node.schema is None and (onnx_history(*operator) or runtime_history(*operator)):
            return None
        return self._operators(node.operator) if self._operators else None

    def _use(self, node: Node, record: Operator | None) -> Outcome:
        if self.as_checker:
            return nodes.infer_as_checker(node, self.known)
        return nodes.infer_operator(node, record, self.known)

    def _pick(self, node: Node, outcome: Outcome) -> Pick | None:
        """How far the declared shapes of a node's outputs are believed."""
        if outcome.fault:
            return None
        if not outcome.understood:
            return self._as_declared
        if node.subgraphs and not self.as_checker:
            # Where the subgraphs' own results are known, what is left open really varies.
            results = (value.type for graph in node.subgraphs for value in graph.outputs)
            if all(type_ and type_.shape is not None for type_ in results):
                return None
        return self._usual_pick

    def _as_declared(self, known: Slot, declared: Slot) -> Slot:
        """Where declarations are all there is to go by, their names are believed too."""
        bound = self._dims.get(str(declared), declared) if isinstance(declared, Size) else declared
        return merging.any_size(known, bound)

    def _assign(self, value: Value, known: Known) -> None:
        value._known, value.type, value.constant = known, known.public, None
        if known.constant is not None:
            owner = value.producer or value.graph
            value.constant = Tensor(known.constant, value.name, owner, self._file)

    def _store(self, value: Value, tensor: Tensor) -> None:
        """Small integer tensors are read at once. Most others are weights, and stay unread."""
        if (known := self._unread.get(key := (tensor.dtype, tensor.shape))) is None:
            known = self._unread[key] = self.known(stored_type(*key), is_stored=True)
        if tensor.dtype in contents.INDEX_DTYPES and tensor.size <= limits.FOLDED_ELEMENTS:
            if (stored := tensor.proto.SerializeToString()) not in self._read:
                read = contents.read(tensor)
                self._read[stored] = known if read is None else self.known(known.type, read)
            known = self._read[stored]
        value._known, value.type, value.constant = known, known.public, tensor

    def _reconcile(self, value: Value, pick: Pick | None, this: Pass) -> None:
        if observation := self.declarations.reconcile(value, pick):
            this.observations.append(observation)

    def _holder(self, node: Node) -> Outcome:
        """A node with subgraphs. They are inferred even if the node itself is at fault."""
        notes, node.record = Notes(node), self._record(node)
        outcome = nodes.screen(notes, self.known)
        if outcome is None and node.schema and (rule := CONTROL_FLOW.get(node.operator)):
            try:
                outcome = notes.outcome(rule(InferenceContext(notes), self))
            except Fault as fault:
                outcome = nodes.failed(notes, fault, self.known)
        for graph in node.subgraphs:
            if graph not in self.passes:
                self.subgraph(graph, [NOTHING] * len(graph.inputs))
        if node.record and node.schema is None:
            return self._use(node, node.record)
        return outcome or Outcome(
            list(map(self.known, notes.outputs)), understood=False, gap="operator"
        )

    def _call(self, node: Node, function: Graph) -> Outcome:
        notes, node.body = Notes(node), None
        if unfit := nodes.screen(notes, self.known):
            return unfit
        if function in self._model.calls.recursive:
            return Outcome([NOTHING] * len(node.outputs), understood=False, gap="operator")
        key = function, _signature(node)
        if (body := self._bodies.get(key)) is None:
            try:
                binding.check_call(node, function)
            except Fault as fault:
                return nodes.failed(notes, fault, self.known)
            self._spend(function)
            assert isinstance(function.proto, FunctionProto)
            body = self._model._builder.graph(binding.bind(node, function.proto), function.opsets)
            counted = len(self.counts)
            self.subgraph(body, list(map(self.passed_on, node.inputs)))
            if len(self.counts) == counted:  # Or two calls would seem to find equally many.
                self._bodies[key] = body
        node.body = body
        outputs = list(map(self.passed_on, body.outputs[: len(node.outputs)]))
        return Outcome(outputs, entries=[Entry(self.passes[body])])

    def passed_on(self, value: Value | None) -> Known:
        """As another scope gets it: the tensor behind it stays here."""
        known = known_of(value)
        return self.known(known.type) if known.is_stored else known

    def spare_passes(self, nodes: int) -> int:
        """How often a body may be inferred for extra precision. Needed passes keep their room."""
        has_room = self._budget > limits.INFERRED_BODY_NODES * 0.9
        return limits.UNROLLED_NODES // (nodes + 1) if has_room else 0

    def _spend(self, graph: Graph) -> None:
        self._budget -= len(graph.nodes) + 1
        if self._budget < 0:
            raise LimitError(
                "following each distinct function call and loop iteration takes more than "
                f"{limits.INFERRED_BODY_NODES:,} nodes",
                "simplify the nesting of functions and loops",
            )


def _signature(node: Node) -> Hashable:
    """All that the outcome of a node without subgraphs depends on."""
    # Plain loops: this runs for every node, and a comprehension is a call.
    parts: list[Hashable] = [node.domain, node.op_type, node.opset]
    for attribute in node._attribute_protos:
        parts.append(node if node.op_type in FORESTS else attribute.SerializeToString())
    for value in node.inputs:
        parts.append(value and (value._known or NOTHING))
    for value in node.outputs:
        parts.append(value is None)
    return tuple(parts)
