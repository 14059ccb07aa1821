"""Which node is at fault, and whether the generated values may be to blame instead."""

import re
from collections.abc import Collection
from graphlib import TopologicalSorter

from onnxlint import Model, Node, Value

_MARK = re.compile(r"<node (\d+(?:\.\d+\.\d+)*)>")
FLOATS = {"float", "float16", "bfloat16", "double"}
# Their float inputs decide a size or an index. Most operators only compute with theirs.
_STEERED_BY_FLOATS = {"NonMaxSuppression", "NonZero", "OneHot", "Range", "Unique"}
_STEERED_BY_LATER_FLOATS = {"Dropout", "MaxRoiPool", "Resize", "Upsample"}


def computed(model: Model, dtypes: Collection[str]) -> list[Value]:
    """The tensors of these types that the main graph's nodes make."""
    made = (value for node in model.graph.nodes for value in node.outputs if value)
    return [v for v in made if v.type and v.type.kind == "tensor" and v.type.dtype in dtypes]


def failing_node(model: Model, message: str) -> Node | None:
    """The innermost node whose mark is in ONNX Runtime's message."""
    marks = _MARK.findall(message)
    if not marks:
        return None
    first, *rest = map(int, max(marks, key=lambda mark: mark.count(".")).split("."))
    try:
        node = model.graph.nodes[first]
        for subgraph, index in zip(rest[::2], rest[1::2], strict=True):
            node = node.subgraphs[subgraph].nodes[index]
    except IndexError:
        return None
    return node


def first_holding(output: Value, spoilt: Collection[str], start: Node | None = None) -> Node | None:
    """The node from which these values lead to `output`, or to `start`, and that got none."""
    node, seen = start or output.producer, set()
    while node and node not in seen:
        seen.add(node)
        read = (value for value in (*node.inputs, *node.captures) if value)
        earlier = next((v.producer for v in read if v.name in spoilt and v.producer), None)
        node = earlier or node
    return node


def may_depend_on_values(model: Model, node: Node | None) -> bool:
    """Whether other input values, of the same shapes, might get past `node`, or past every node."""
    # Their elements follow those of the inputs that were made up.
    varying = {value for value in model.fed_inputs if value.name not in model.declared.values}
    unsteady: set[Value] = set()  # So do their shapes.
    doubtful = set()
    for each in producers_first(model):
        read = [value for value in (*each.inputs, *each.captures) if value]
        outputs = [value for value in each.outputs if value]
        if not unsteady.isdisjoint(read) or _is_steered(each, varying):
            doubtful.add(each)
            varying.update(outputs)
            unsteady.update(value for value in outputs if not _has_fixed_shape(value))
        elif each.operator not in ("Shape", "Size") and not varying.isdisjoint(read):
            varying.update(outputs)
    while node and node.graph.owner:
        node = node.graph.owner
    return node in doubtful if node else bool(doubtful)


def producers_first(model: Model) -> list[Node]:
    """In the order of the file, if that will do."""
    nodes = model.graph.nodes
    if all(v.producer.index < n.index for n in nodes for v in n.reads if v.producer):
        return list(nodes)
    sorter = TopologicalSorter(
        {
            node: [v.producer for v in (*node.inputs, *node.captures) if v and v.producer]
            for node in model.graph.nodes
        }
    )
    return list(sorter.static_order())  # ONNX Runtime loaded the graph, so it has no cycle.


def _is_steered(node: Node, varying: Collection[Value]) -> bool:
    is_opaque = bool(node.domain or node.subgraphs) or node.op_type in _STEERED_BY_FLOATS
    for position, value in enumerate((*node.inputs, *node.captures)):
        if value and value in varying:
            is_float = value.type is not None and value.type.dtype in FLOATS
            if is_opaque or not is_float or (position and node.op_type in _STEERED_BY_LATER_FLOATS):
                return True
    return False


def _has_fixed_shape(value: Value) -> bool:
    shape = value.type.shape if value.type else None
    return shape is not None and all(isinstance(size, int) for size in shape)
