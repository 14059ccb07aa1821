"""The operators that run subgraphs. Inference enters those itself, as it does a function."""

from onnxlint import Node, Operator, Wiring


def _branches(node: Node) -> Wiring:
    links = (
        link
        for branch in node.subgraphs
        for link in zip(branch.outputs, node.outputs, strict=False)
    )
    return Wiring(links, node.inputs)


def _loop(node: Node) -> Wiring:
    """The condition is carried like a state, and the number of the iteration comes from nowhere."""
    body = node.attr("body")
    links = [
        *zip(node.inputs[1:], body.inputs[1:], strict=False),
        *zip(body.outputs, body.inputs[1:], strict=False),
        *zip(body.outputs[1:], node.outputs, strict=False),
        *zip(node.inputs[2:], node.outputs, strict=False),  # If the body never runs.
    ]
    return Wiring(links, [*node.inputs[:2], *body.outputs[:1]])


def _scan(node: Node) -> Wiring:
    body = node.attr("body")
    lengths = int(node.input_names[0] == "sequence_lens")  # At opset 8, they come first.
    given = node.inputs[lengths:]
    states = len(given) - node.attr("num_scan_inputs")
    links = [
        *zip(given, body.inputs, strict=False),
        *zip(body.outputs[:states], body.inputs, strict=False),
        *zip(body.outputs, node.outputs, strict=False),
        *zip(given[:states], node.outputs, strict=False),
    ]
    return Wiring(links, [*node.inputs[:lengths], *given[states:]])


def _sequence_map(node: Node) -> Wiring:
    body = node.attr("body")
    links = [
        *zip(node.inputs, body.inputs, strict=False),
        *zip(body.outputs, node.outputs, strict=False),
    ]
    return Wiring(links, node.inputs[:1])


branches = Operator("If", wiring=_branches, roles={"unchecked": [0]})
loop = Operator("Loop", wiring=_loop, roles={"unchecked": [0, 1]})
scan = Operator("Scan", wiring=_scan)
sequence_map = Operator("SequenceMap", wiring=_sequence_map)
