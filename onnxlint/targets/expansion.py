"""The nodes that ONNX defines an operator by, for a runtime that has no kernel for it."""

from typing import Any

from onnx import FunctionProto, ModelProto, NodeProto, helper

from onnxlint import Graph, Node, limits, load
from onnxlint.index import types
from onnxlint.inference.native import detached
from onnxlint.inference.signature import misfits
from onnxlint.onnx_releases import from_array
from onnxlint.opsets import normal_domain
from onnxlint.opsets.registry import find_schema, native_schema

_DOMAIN = "onnxlint.expansion"

# ONNX Runtime builds the bodies of these operators of its own in C++, out of reach.
_RUNTIME_FUNCTIONS = {"FastGelu", "LayerNormalization", "QuickGelu"}


class UnknownBodyError(Exception):
    """The operator has a body, but too little is known of the node to build it."""


def expand(node: Node) -> Graph | None:
    """The body, bound to the node and inferred. `None` if there is none to use."""
    if node.schema is None or node.opset is None:
        return None
    if node.schema.provider != "onnx":
        if node.op_type in _RUNTIME_FUNCTIONS:
            raise UnknownBodyError
        return None
    if _is_mixed_rms(node):
        return None
    # Inference passes over a deprecated operator, and a malformed node can crash onnx.
    if any(misfits(node)):
        raise UnknownBodyError
    schema = native_schema(node.schema)
    call = detached(node, node.schema, node.proto.attribute)
    function = _body(schema, node, call)
    if function is None:
        return None
    # The runtime inlines it, so the model's opsets rule.
    opsets = {normal_domain(each.domain): each.version for each in function.opset_import}
    imports = [helper.make_opsetid(*each) for each in {**opsets, **node.graph.opsets}.items()]
    imports.append(helper.make_opsetid(_DOMAIN, 1))
    del function.opset_import[:]
    function.opset_import.extend(imports)
    function.attribute_proto.extend(
        spec.default_value for spec in schema.attributes.values() if spec.default_value.name
    )
    function.domain = call.domain = _DOMAIN
    function.name = call.op_type
    del function.output[len(call.output) :]  # An operator may leave out what a function may not.
    proto = ModelProto(ir_version=10, opset_import=imports, functions=[function])
    proto.graph.node.append(call)
    for name, value in zip(call.input, node.inputs, strict=True):
        known = value and value.constant
        if known and known.size <= limits.FOLDED_ELEMENTS and not (known.fault or known.is_sparse):
            proto.graph.initializer.append(from_array(known.numpy(), name))
        elif value:
            proto.graph.input.add(name=name, type=types.to_proto(value.type))
    if (body := load(proto, plugins=False).graph.nodes[0].body) is None:
        raise UnknownBodyError
    return body


def _is_mixed_rms(node: Node) -> bool:
    """ONNX Runtime's copy of this body multiplies X by the scale with no cast between them."""
    dtypes = {value.type.dtype for value in node.inputs if value and value.type} - {None}
    return node.op_type == "RMSNormalization" and len(dtypes) > 1


def _body(schema: Any, node: Node, call: NodeProto) -> FunctionProto | None:
    def newest(versions: list[int]) -> int | None:
        return max((each for each in versions if each <= (node.opset or 0)), default=None)

    if version := newest(schema.context_dependent_function_opset_versions):
        if not all(
            value.type and types.constraint_name(value.type) for value in node.inputs if value
        ):
            raise UnknownBodyError
        given = [types.to_proto(value and value.type).SerializeToString() for value in node.inputs]
        try:
            built = schema.get_context_dependent_function_with_opset_version(
                version, call.SerializeToString(), given
            )
        except Exception as error:  # Its C++ exceptions reach Python as many kinds.
            raise UnknownBodyError from error
        if not built:
            raise UnknownBodyError
        return FunctionProto.FromString(built)
    if version := newest(schema.function_opset_versions):
        function = FunctionProto.FromString(schema.get_function_with_opset_version(version))
        return None if _is_stale(function, version, node) else function
    return None


def _is_stale(function: FunctionProto, version: int, node: Node) -> bool:
    """ONNX Runtime refuses a fixed body once an operator in it has a newer version."""
    return any(
        find_schema(node.domain, inner.op_type, version)
        is not find_schema(node.domain, inner.op_type, node.opset or version)
        for inner in function.node
        if normal_domain(inner.domain) == node.domain
    )
