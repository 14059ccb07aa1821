"""Inference for one use of an operator: checks first, then types, shapes and contents."""

from contextlib import suppress
from typing import NamedTuple

from onnx import TensorProto

from onnxlint import limits
from onnxlint.index.graph import Node
from onnxlint.index.types import Type
from onnxlint.inference import contents, folding, leniency, native, signature
from onnxlint.inference.contents import Contents
from onnxlint.inference.contracts import check_contract
from onnxlint.inference.remarks import Fault, Kind, Remark
from onnxlint.inference.shapes import SHAPE_RULES
from onnxlint.inference.site import Site
from onnxlint.opsets.registry import onnx_history
from onnxlint.opsets.schema import Schema


class Output(NamedTuple):
    type: Type | None = None
    contents: Contents | None = None
    constant: TensorProto | None = None  # The contents, if all are known numbers.

    @classmethod
    def of(cls, type_: Type | None, known: object = None) -> "Output":
        if type_ and type_.shape and len(type_.shape) > limits.RANK:
            type_ = type_._replace(shape=None)
        if not isinstance(known, tuple) or contents.small_shape(type_) is None:
            return cls(type_)
        return cls(type_, known, contents.to_proto(known, type_))


class Outcome(NamedTuple):
    outputs: list[Output]
    remarks: list[Remark]
    fault: str | None = None
    understood: bool = True  # False if the declared types are all there is to go by.
    reusable: bool = False


def screen(site: Site) -> Outcome | None:
    """The outcome of a node that is unfit for further inference; `None` if it is fit."""
    node = site.node
    schema = node.schema
    signature.check_form(site)
    unbound = any(attribute.ref_attr_name for attribute in node._attribute_protos)
    node._malformed = bool(site.remarks) or unbound
    if schema and not site.remarks:
        signature.check_types(site, schema)
    if site.remarks:
        return Outcome([Output()] * len(site.outputs), site.remarks, site.remarks[0].message)
    if schema:
        site.outputs = signature.implied_types(site, schema)
    if unbound or not (schema or node.function):
        outputs = list(map(Output, site.outputs))
        return Outcome(outputs, [], understood=False, reusable=not unbound)
    return None


def failed(site: Site, fault: Fault) -> Outcome:
    """Notes the fault. What it puts in doubt becomes unknown, so that its successors stay quiet."""
    site.remarks.clear()
    site.remark(fault.kind, str(fault), fault.hint)
    outputs = []
    for type_ in site.outputs:
        if type_ and type_.shape:
            sure = [fault.disputed and dim not in fault.disputed for dim in type_.shape]
            dims = (dim if keep else None for dim, keep in zip(type_.shape, sure, strict=True))
            type_ = type_._replace(shape=tuple(dims))
        outputs.append(Output.of(None if fault.kind is Kind.TYPE else type_))
    return Outcome(outputs, site.remarks, site.remarks[0].message)


def infer_operator(node: Node, as_checker: bool) -> Outcome:
    """With `as_checker`, only as much as `onnx.checker` would find."""
    site = Site(node)
    if node.schema and node.schema.deprecated:
        node._malformed = True
        return Outcome([Output()] * len(site.outputs), [], understood=False)
    if unfit := screen(site):
        return unfit
    assert node.schema
    try:
        if as_checker:
            if node.schema.provider == "onnx":
                native.infer_outputs(site, node.schema)
            return Outcome(list(map(Output.of, site.outputs)), [], reusable=site.reusable)
        _check(site, node.schema)
        understood = _infer_natively(site, node.schema)
        if refine := SHAPE_RULES.get(node.operator):
            refine(site)
    except Fault as fault:
        return failed(site, fault)
    outputs = list(map(Output.of, site.outputs, folding.fold(site)))
    reusable = site.reusable and not site.remarks
    return Outcome(outputs, site.remarks, None, understood or refine is not None, reusable)


def _check(site: Site, schema: Schema) -> None:
    try:
        check_contract(site)
    except Fault as fault:
        if fault.disputed:
            with suppress(Fault):
                _infer_natively(site, schema)
        raise


def _infer_leniently(site: Site, schema: Schema) -> None:
    try:
        native.infer_outputs(site, schema)
    except Fault as fault:
        if not (taken_as := leniency.lenient_types(site)):
            raise
        native.infer_outputs(site, schema, taken_as)
        if leniency.loads_regardless(site, taken_as):
            message = str(fault).replace("cannot run", "fails onnx.checker", 1)
            hint = f"if only ONNX Runtime must run it, use `--target onnxruntime`; or {fault.hint}"
            site.remark(Kind.RUNTIME_ONLY, message, hint)
        else:
            site.remark(Kind.TOLERATED, str(fault), fault.hint)


def _infer_natively(site: Site, schema: Schema) -> bool:
    """Whether ONNX has inference for this operator."""
    if schema.provider == "onnx":
        _infer_leniently(site, schema)
        return True
    # ONNX Runtime took a few operators early, which ONNX then adopted unchanged.
    for adopted in onnx_history(schema.domain, schema.name)[:1]:
        with suppress(Fault):
            native.infer_outputs(site, adopted)
            return True
    return False
