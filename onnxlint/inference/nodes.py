"""Inference for one use of an operator: checks first, then types, shapes and contents."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from onnxlint.errors import OperatorError
from onnxlint.index.graph import Node, Value
from onnxlint.index.observation import Observation
from onnxlint.inference import contents, native, signature
from onnxlint.inference.contents import Contents
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.known import NOTHING, Knowledge, known_of
from onnxlint.inference.notes import Notes, Outcome
from onnxlint.inference.record import Operator, Step
from onnxlint.observations import BadAttribute, Fault, TypeFault
from onnxlint.opsets.registry import onnx_history
from onnxlint.opsets.schema import Schema
from onnxlint.symbolic.size import UNKNOWN


def screen(notes: Notes, known: Knowledge, is_declared: bool = False) -> Outcome | None:
    """The outcome of a node that is unfit for further inference; `None` if it is fit."""
    node = notes.node
    schema = node.schema
    found: list[object] = [*signature.misfits(node)]
    unbound = any(attribute.ref_attr_name for attribute in node._attribute_protos)
    node._malformed = bool(found) or unbound
    if schema and not found:
        found += signature.wrong_types(node, schema)
    if found:
        observations = [Observation(node, detail) for detail in found]
        part = f"attribute {found[0].name}" if isinstance(found[0], BadAttribute) else "operands"
        fault = Fault(f"does not fit its signature in its {part}")
        return Outcome([NOTHING] * len(notes.outputs), observations, fault)
    if schema:
        notes.outputs = signature.implied_types(node, schema)
    if unbound or not (schema or node.function or is_declared):
        return Outcome(
            list(map(known, notes.outputs)), understood=False, reusable=not unbound, gap="operator"
        )
    return None


def failed(notes: Notes, fault: Fault, known: Knowledge) -> Outcome:
    """Notes the fault. What it puts in doubt becomes unknown, so that its successors stay quiet."""
    outputs = []
    for type_ in notes.outputs:
        if type_ and type_.shape:
            sure = (d if fault.disputed and d not in fault.disputed else None for d in type_.shape)
            type_ = type_._replace(shape=tuple(sure))
        outputs.append(NOTHING if isinstance(fault, TypeFault) else known(type_))
    return Outcome(outputs, [Observation(notes.node, fault.with_traceback(None))], fault)


def infer_as_checker(node: Node, known: Knowledge) -> Outcome:
    """Only as much as `onnx.checker` would find."""

    def infer(notes: Notes) -> Outcome:
        if node.schema and node.schema.provider == "onnx":
            native.infer_outputs(notes, node.schema)
        return notes.outcome(list(map(known, notes.outputs)))

    return _if_fit(node, known, False, infer)


def infer_operator(node: Node, record: Operator | None, known: Knowledge) -> Outcome:
    def infer(notes: Notes) -> Outcome:
        if record is None:
            understood, notes.gap = _infer_natively(notes, node.schema), "operator"
            return notes.outcome(list(map(known, notes.outputs)), understood)
        try:
            return _by_record(notes, record, known)
        except Fault:
            raise
        except (Exception, SystemExit) as error:
            raise OperatorError(f"operator {node.operator} failed at {node.location}") from error

    return _if_fit(node, known, record is not None, infer)


def _if_fit(
    node: Node, known: Knowledge, is_declared: bool, infer: Callable[[Notes], Outcome]
) -> Outcome:
    if node.schema and node.schema.deprecated:
        node._malformed = True
        return Outcome([NOTHING] * len(node.outputs), understood=False, gap="operator")
    notes = Notes(node, known.as_run)
    try:
        return screen(notes, known, is_declared) or infer(notes)
    except Fault as fault:
        return failed(notes, fault, known)


def _by_record(notes: Notes, record: Operator, known: Knowledge) -> Outcome:
    op, schema = InferenceContext(notes), notes.node.schema
    try:
        for demand in record.demands:
            _run_step(demand, op, notes)
    except Fault as fault:
        if fault.disputed:
            with suppress(Fault):
                _infer_natively(notes, schema)
        raise
    gap, unread = notes.gap, set(notes.unread)
    understood = record.complete or _infer_natively(notes, schema)
    notes.gap, notes.unread = gap, unread  # ONNX's inference is handed all that is known.
    if record.result:
        _run_step(record.result, op, notes)
    if record.partial:
        notes.gap = "operator"
    elif record.demands and any(map(_lacks_a_size, notes.node.inputs)):
        notes.gap = notes.gap or "size"
    gap, unread = notes.gap, set(notes.unread)  # What the folds below read is no demand.
    outputs = []
    for position, type_ in enumerate(notes.outputs):
        elements, extremes = _folded(op, record, notes, position), None
        holds_indices = type_ and type_.dtype in contents.INDEX_DTYPES
        if (
            record.extremes
            and holds_indices
            and not position
            and UNKNOWN in (elements or [UNKNOWN])
        ):
            extremes = record.extremes(op)
        outputs.append(known(type_, elements, extremes, items=notes.items.get(position)))
    notes.gap, notes.unread = gap, unread
    outcome = notes.outcome(outputs, understood or record.result is not None)
    return outcome._replace(gap=gap)


def _lacks_a_size(value: Value | None) -> bool:
    type_ = known_of(value).type
    return type_ is not None and None in (type_.shape or ())


def _run_step(step: Step, op: InferenceContext, notes: Notes) -> None:
    """Raises the step's own fault, or else that of a demand that it left unanswered."""
    try:
        step(op)
    except ZeroDivisionError:  # A `Size` over 0 is unknown, and so is a number.
        notes.gap = "size"
    if notes.refuted:
        raise notes.refuted


def _folded(op: InferenceContext, record: Operator, notes: Notes, position: int) -> Contents | None:
    type_ = notes.outputs[position]
    if record.fold is None or (shape := contents.small_shape(type_)) is None:
        return None
    try:
        folded = record.fold(op, position, shape)
    except (ValueError, IndexError):  # NumPy refuses operands that ONNX's inference let pass.
        return None
    if folded is None:
        return None
    assert type_ and type_.dtype
    elements = tuple(contents.fit(each, type_.dtype) for each in np.array(folded, object).flat)
    return elements if len(elements) == math.prod(shape) and set(elements) != {UNKNOWN} else None


def _infer_natively(notes: Notes, schema: Schema | None) -> bool:
    """Whether ONNX has inference for this operator."""
    if schema and schema.provider == "onnx":
        _infer_leniently(notes, schema)
        return True
    # ONNX Runtime took a few operators early, which ONNX then adopted unchanged.
    for adopted in onnx_history(schema.domain, schema.name)[:1] if schema else ():
        with suppress(Fault):
            native.infer_outputs(notes, adopted)
            return True
    return False


def _infer_leniently(notes: Notes, schema: Schema) -> None:
    loads = notes.taken_as and all(loads for _, loads in notes.taken_as.values())
    try:
        native.infer_outputs(notes, schema, verb="fails onnx.checker" if loads else "cannot run")
    except Fault as fault:
        if not notes.taken_as:
            raise
        native.infer_outputs(notes, schema, {at: read for at, (read, _) in notes.taken_as.items()})
        notes.observe(fault.with_traceback(None), "fails-checker" if loads else "fails-if-checked")
