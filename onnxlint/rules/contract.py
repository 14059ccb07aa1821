"""The `contract` family: the interface that a model has promised its callers."""

import os

from onnxlint import Context, Graph, Model, Value, rule
from onnxlint.interface.compatibility import interface_changes
from onnxlint.interface.contract_file import contract_path, read_contract
from onnxlint.interface.ports import interface_of, sizes
from onnxlint.rules.absence import has_invalid_operator


@rule("broken-contract", on=Model, family="contract", severity="error")
def broken_contract(model: Model, ctx: Context) -> None:
    """The inputs or outputs changed since they were locked, in a way that breaks callers.

    `onnxlint lock model.onnx` records them in `model.contract.json`; a model without that file is
    not checked. Removing, renaming or reordering them is a break, and so is a new required input,
    another element type or rank, a narrower input, an output of another size, or a requirement
    that refuses an input that the locked ones admitted, or that can no longer be followed. Widening
    an input, renaming a symbolic size and appending an output are not. A classifier must keep its
    class labels, and a metadata entry that `lock --metadata KEY` pinned its value.

    Export the model with its old interface or, once its callers are ready, lock it again.
    """
    if model.path is None or not os.path.lexists(path := contract_path(model.path)):
        return
    hint = f"restore what {path.name} records, or update the callers and run `onnxlint lock`"
    ports = {"inputs": model.graph.inputs, "outputs": model.graph.outputs}
    present = {(section, value.name): value for section in ports for value in ports[section]}
    present |= {("labels", value.name): value for value in model.graph.outputs}
    # Its fault has a finding of its own, and keeps inference from telling some things.
    is_faulty = any(node.fault or has_invalid_operator(node) for node in model.nodes())
    inferred = _inferred_outputs(model)
    locked = read_contract(path)
    for change in interface_changes(locked, interface_of(_unbound(model, ctx), locked.metadata)):
        is_resized = (change.section, change.kind) == ("outputs", "changed")
        if is_faulty and (change.kind == "unknown" or (is_resized and change.name in inferred)):
            continue
        if change.breaking:
            name = str(change.new) if change.kind == "renamed" else change.name
            place = present.get((change.section, name), f"graph/{change.section[:-1]}[{name}]")
            # With the new state in the key, a baselined break does not hide the next one.
            key = f"{change.section} {change.kind} {change.new}"
            subject: Model | Graph | Value | str = place
            if change.kind == "reordered":
                subject = model.graph
            elif change.section == "metadata":
                subject, key = model, f"{key} {change.name}"
            elif change.section == "requirements":
                subject, key = model.graph, f"requirements {change.name}"
            ctx.report(subject, change.message, hint=hint, key=key)


def _inferred_outputs(model: Model) -> set[str]:
    """Those whose sizes only inference can tell."""
    named = model.size_names
    return {
        value.name
        for value in model.graph.outputs
        if any(
            not isinstance(dim, int) and dim not in named
            for dim in sizes(value.declared_type) or ()
        )
    }


def _unbound(model: Model, ctx: Context) -> Model:
    """The model without the sizes of `--dim`, which are this run's and not its interface's."""
    inputs = model.graph.inputs
    if model.size_names <= {dim for value in inputs for dim in sizes(value.type) or ()}:
        return model
    return ctx.load(model.proto)
