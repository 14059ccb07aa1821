"""The three questions about a model, and for each whether it is proven, refuted or open."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from onnxlint import dtypes
from onnxlint.analysis.facts import facts_of
from onnxlint.analysis.witnesses import Witnesses
from onnxlint.describe.summary import Summary
from onnxlint.index.model import Model
from onnxlint.inference.ranges import dtype_of
from onnxlint.interface.ports import unbound_sizes, undeclared_sizes
from onnxlint.phrases import listed, quoted

RUNS, FINITE, ROWS = "Runs on every input", "Outputs are finite", "Batch rows are independent"


class Proof(NamedTuple):
    state: Literal["proven", "refuted", "open", "not asked"]
    note: str
    rule: str = ""  # The one whose finding says more.


# What is known of a model that fails whatever it is fed.
OF_BROKEN_MODEL: Mapping[str, Proof] = {
    RUNS: Proof("refuted", "the model has errors"),
    **dict.fromkeys([FINITE, ROWS], Proof("open", "mend the errors first")),
}


def proofs(summary: Summary) -> Mapping[str, Proof]:
    """By question."""
    model = summary.model
    if any(seen.effect == "fails" for seen in model.observations(object)):
        return OF_BROKEN_MODEL
    if not model.is_sound or any(tensor.fault for tensor in model.stored_tensors):
        doubt = Proof("open", "a node, a name or a weight is faulty or cannot be read")
        return dict.fromkeys([RUNS, FINITE, ROWS], doubt)
    return {RUNS: _runs(summary), FINITE: _finite(summary), ROWS: _rows(model)}


def _runs(summary: Summary) -> Proof:
    model = summary.model
    for found, _ in model.counterexamples:
        if found is not None:
            where = listed(
                f"{quoted(name)} holds {n}" if name in model.declared.values else f"{name} is {n}"
                for name, n in found.items()
            )
            note = f"it fails where {where}" if found else "no input can run"
            return Proof("refuted", note, "unmet-requirement")
    for _, requirement in model.counterexamples:
        return Proof("open", f"not followed past {requirement.location}", "undecided-requirement")
    if declared := listed([*_sizes(model), *_values(model), *model.declared.assumed]):
        rest = listed(_undeclared(model), most=4)
        return Proof("proven", f"for {declared}" + f"; not declared: {rest}" * bool(rest))
    is_shaped = all(value.type and value.type.shape is not None for value in model.fed_inputs)
    asks_nothing = not (model.requirements or summary.requirements.first_unknown)
    if is_shaped and asks_nothing and not unbound_sizes(model):
        return Proof("proven", "its sizes are fixed, and it needs nothing of the values")
    return Proof("not asked", "declare the inputs with `--dim` and `--values`")


def _sizes(model: Model) -> Iterator[str]:
    for name, ranges in model.declared.dims.items():
        spelt = (
            f"{r[0]}..{r[-1]}" + f":{r.step}" * (r.step > 1) if r[1:] else str(r[0]) for r in ranges
        )
        yield f"{name}={','.join(spelt)}"


def _values(model: Model) -> Iterator[str]:
    for name, spans in model.declared.reals.items():
        spelt = ("..".join(dict.fromkeys(f"{end:.15g}" for end in span)) for span in spans)
        yield f"{quoted(name)} in {','.join(spelt)}"


def _undeclared(model: Model) -> Iterator[str]:
    """What the proof takes to be anything that works."""
    yield from undeclared_sizes(model)
    for value in model.fed_inputs:
        if dtype_of(value) in dtypes.INTEGERS and value.name not in model.declared.values:
            yield f"the values of {quoted(value.name)}"


def _finite(summary: Summary) -> Proof:
    model = summary.model
    if not model.declared.values:
        return Proof("not asked", "declare the inputs with `--values`")
    for witness in model.cached(Witnesses).non_finite:
        where = f"where {witness.where}" if witness.where else "on every input"
        note = f"{witness.node.location} gives NaN or infinity {where}"
        return Proof("refuted", note, "non-finite-result")
    if not (doubted := [output for output in summary.ranges if not output.is_proven_finite]):
        return Proof("proven", f"for {listed(_values(model))}")
    names = listed((quoted(output.name) for output in doubted), most=3)
    if node := next(filter(None, (output.doubt for output in doubted)), None):
        return Proof("open", f"for {names}, from {node.location} on", "unproven-finite")
    return Proof("open", f"the bounds of {names} are too wide to rule out an overflow")


def _rows(model: Model) -> Proof:
    if model.batch is None:
        return Proof("not asked", "no size is known to be a batch")
    if model.batch_rows == "independent":
        return Proof("proven", f"along {model.batch}, at every size")
    if model.declared.bound.get(model.batch) == 1:
        return Proof("not asked", f"{model.batch} is declared as 1")
    for node, *_, is_scale in sorted(model.mixing(), key=lambda found: found.is_scale):
        if is_scale:
            note = f"they share a quantization scale from {node.location} on"
            return Proof("refuted", note, "batch-shares-scale")
        return Proof("refuted", f"mixed from {node.location} on", "mixed-batch-rows")
    return Proof("open", f"not followed past {facts_of(model).rows_unknown_from() or 'the inputs'}")
