"""Inference over scopes: node by node in dependency order, into subgraphs and function calls."""

from collections.abc import Hashable, Mapping, Sequence

from onnx import FunctionProto

from onnxlint import limits
from onnxlint.errors import LimitError
from onnxlint.index.calls import CallGraph
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model, file_of
from onnxlint.index.order import dependency_order
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Dim
from onnxlint.inference import binding, constants, merging
from onnxlint.inference.contents import STORED
from onnxlint.inference.control_flow import CONTROL_FLOW
from onnxlint.inference.declarations import Declarations, Pick, refuted_redeclarations
from onnxlint.inference.operators import Outcome, Output, failed, infer_operator, screen
from onnxlint.inference.remarks import Fault, Kind, Remark
from onnxlint.inference.site import Site
from onnxlint.opsets.versions import FIRST_WITH_DEFAULTS


class Walk:
    """One run of inference over a model. With `as_checker` it sees what `onnx.checker` sees."""

    def __init__(self, model: Model, dims: Mapping[str, int], as_checker: bool) -> None:
        self.as_checker = as_checker
        self.ir_version = model.ir_version
        self.calls = CallGraph(model)
        self.remarks: dict[Graph, list[Remark]] = {}  # Of the last pass over each graph.
        self.taken: dict[Graph, bool | None] = {}  # Whether a branch runs: always, never, or may.
        self.declarations = Declarations()
        self.ignored_default = False  # An input's default went unused; the checker would use it.
        self._model = model
        self._dims = dims
        self._file = file_of(model)
        self._outcomes: dict[Hashable, Outcome] = {}
        self._bodies: dict[Hashable, Graph] = {}
        self._depth = 0
        self._faults = 0
        self._budget = limits.INFERRED_BODY_NODES
        self._usual_pick: Pick = merging.numbers_first if as_checker else merging.numbers_only

    def subgraph(self, graph: Graph, inputs: Sequence[Output], exact: bool = False) -> bool:
        """Infers any scope from its inputs, and returns whether no node in it failed.

        Unless `exact`, what is unknown of the inputs is taken from their declarations.
        """
        if graph in self.remarks:
            self._spend(graph)
        if self._depth >= limits.SCOPE_DEPTH:
            raise LimitError(
                f"function calls and subgraphs nest more than {limits.SCOPE_DEPTH} deep",
                "inline some of the functions",
            )
        faults_before = self._faults
        remarks = self.remarks[graph] = []
        self._depth += 1
        try:
            self._enter(graph, inputs, exact, remarks)
            for node in dependency_order(graph):
                self._node(node, remarks)
        finally:
            self._depth -= 1
        return self._faults == faults_before

    def _enter(
        self, graph: Graph, inputs: Sequence[Output], exact: bool, remarks: list[Remark]
    ) -> None:
        remarks += refuted_redeclarations(graph)
        for value, given in zip(graph.inputs, inputs, strict=False):
            self._assign(value, given)
        for value in graph.inputs:
            if graph.kind != "main" and value.declared_type:
                pick = self._usual_pick if value.type else self._as_declared
                self._reconcile(value, None if exact else pick, remarks)
        for tensor in graph.initializers:
            value = graph.values[tensor.name]
            as_input = value.type
            value.type = constants.type_of(tensor.dtype, tensor.shape)
            if value.declared_type:
                self._reconcile(value, self._usual_pick, remarks)
            if value.is_input and self.ir_version >= FIRST_WITH_DEFAULTS and not self.as_checker:
                value.type = as_input or value.type
                self.ignored_default = True
            elif value.producer is None:
                constants.set_constant(value, tensor)

    def _node(self, node: Node, remarks: list[Remark]) -> None:
        if node.subgraphs:
            outcome = self._holder(node)
        elif node.function:
            outcome = self._call(node, node.function)
        else:
            if node.op_type in constants.READS_STORED:
                constants.read_operands(node)
            key = _signature(node)
            if (known := self._outcomes.get(key)) is None:
                known = infer_operator(node, self.as_checker)
                if known.reusable:
                    self._outcomes[key] = known
            outcome = known

        node.fault = outcome.fault
        self._faults += outcome.fault is not None
        dtype_in_doubt = self.declarations.follow(node)
        if outcome.remarks:
            remarks += [r for r in outcome.remarks if not (dtype_in_doubt and r.kind is Kind.TYPE)]
        pick = self._pick(node, outcome)
        for value, output in zip(node.outputs, outcome.outputs, strict=True):
            if value is None:
                continue
            if len(value.definitions) > 1:
                if not value.is_input and not value.initializer:
                    self._assign(value, Output())  # Which definition is meant is unknown.
                continue
            self._assign(value, output)
            if value.declared_type:
                self._reconcile(value, pick, remarks)
        if node.op_type == "Constant" and node.schema and not node.fault:
            self._constant(node)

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

    def _as_declared(self, known: Dim, declared: Dim) -> Dim:
        """Where declarations are all there is to go by, their names are believed too."""
        bound = self._dims.get(declared, declared) if isinstance(declared, str) else declared
        return merging.any_size(known, bound)

    def _assign(self, value: Value, output: Output) -> None:
        value.type, value._contents, proto = output
        if proto is None:
            value.constant = None
        else:
            value.constant = Tensor(proto, value.name, value.producer or value.graph, self._file)

    def _reconcile(self, value: Value, pick: Pick | None, remarks: list[Remark]) -> None:
        if remark := self.declarations.reconcile(value, pick):
            remarks.append(remark)

    def _constant(self, node: Node) -> None:
        value = node.output(0)
        if value and len(value.definitions) == 1:
            tensor = constants.held_by(node, value.name, self._file)
            if tensor:
                constants.set_constant(value, tensor)

    def _holder(self, node: Node) -> Outcome:
        """A node with subgraphs. They are inferred even if the node itself is at fault."""
        site = Site(node)
        before = [self.remarks.get(graph) for graph in node.subgraphs]
        outcome = screen(site)
        if outcome is None and node.schema and (rule := CONTROL_FLOW.get(node.operator)):
            try:
                outcome = Outcome(rule(site, self), site.remarks)
            except Fault as fault:
                outcome = failed(site, fault)
        for graph, earlier in zip(node.subgraphs, before, strict=True):
            if self.remarks.get(graph) is earlier:
                self.subgraph(graph, [Output()] * len(graph.inputs))
        return outcome or Outcome(list(map(Output, site.outputs)), [], understood=False)

    def _call(self, node: Node, function: Graph) -> Outcome:
        site = Site(node)
        node.body = None
        if unfit := screen(site):
            return unfit
        if function in self.calls.recursive:
            return Outcome([Output()] * len(node.outputs), [], understood=False)
        key = function, _signature(node)
        if (body := self._bodies.get(key)) is None:
            try:
                binding.check_call(node, function)
            except Fault as fault:
                return failed(site, fault)
            self._spend(function)
            assert isinstance(function.proto, FunctionProto)
            body = self._model._builder.graph(binding.bind(node, function.proto), function.opsets)
            self.subgraph(body, [_output_like(value) for value in node.inputs])
            self._bodies[key] = body
        node.body = body
        return Outcome([_output_like(value) for value in body.outputs[: len(node.outputs)]], [])

    def _spend(self, graph: Graph) -> None:
        self._budget -= len(graph.nodes) + 1
        if self._budget < 0:
            raise LimitError(
                "following each distinct function call and loop iteration takes more than "
                f"{limits.INFERRED_BODY_NODES:,} nodes",
                "simplify the nesting of functions and loops",
            )


def _output_like(value: Value | None) -> Output:
    if value is None or value._contents is STORED:
        return Output(value.type if value else None)
    return Output.of(value.type, value._contents)


def _signature(node: Node) -> Hashable:
    """All that the outcome of a node without subgraphs depends on."""
    # Plain loops: this runs for every node, and a comprehension is a call.
    parts: list[Hashable] = [node.schema]
    for attribute in node._attribute_protos:
        parts.append(attribute.SerializeToString())
    for value in node.inputs:
        parts.append(value and (value.type, value._contents))
    for value in node.outputs:
        parts.append(value is None)
    return tuple(parts)
