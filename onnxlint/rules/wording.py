"""How the messages of several families refer to a node, or to a part of a tensor."""

from onnxlint import Node, Tensor


def called(node: Node) -> str:
    """`the Conv at graph/node[stem]`."""
    return f"the {node.op_type} at {node.location}"


def share(number: int, tensor: Tensor) -> str:
    """` in 3 of its 64 elements`, or nothing if there is only one."""
    if tensor.size == 1:
        return ""
    if number >= tensor.size:
        return f" in all of its {tensor.size:,} elements"
    return f" in {number:,} of its {tensor.size:,} elements"
