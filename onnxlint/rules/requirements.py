"""The `requirements` family: the sizes and values of the inputs for which a model works."""

import re
from functools import partial

from onnxlint import Context, Model, Observation, rule
from onnxlint.interface.contract_file import has_locked_requirements
from onnxlint.interface.narrowing import refuses_more
from onnxlint.observations import Pin, TracedSize
from onnxlint.phrases import counted, listed, quoted
from onnxlint.rules.observed import names

_DOUBTS = {
    "operator": "nothing says all that its operator needs",
    "rank": "the rank of an operand is unknown",
    "size": "no formula gives a size that it needs",
    "elements": "the numbers in an operand could not be followed",
    "branch": "it fails on some of them if its branch runs",
    "iteration": "what it needs changes with the iteration",
    "limit": "no formula holds where a size is 0 or very large",
    "steps": "what it needs is too hard to solve for so many sizes",
    "fault": "it fails if it runs",
}


@rule(
    "unmet-requirement",
    on=Model,
    family="requirements",
    severity="error",
    defers_to=["operands", "broken-float16-conversion"],
)
def unmet_requirement(model: Model, ctx: Context) -> None:
    """The model fails on an input that you declare with `--dim` or `--values`.

    The finding names the smallest such input, and the node that it fails at. A size that you do not
    declare may be anything that works. Keep such inputs from the model and declare only the others,
    or export a model that takes them. `onnxlint info` lists all that the model requires.

    If the requirements contradict each other, no input runs, and you need not declare any.
    """
    for found, requirement in model.counterexamples:
        if found is None:
            continue
        sizes = [
            f"{name}={value}" for name, value in found.items() if name not in model.declared.values
        ]
        elements = [
            f"{quoted(n)} holds {v}" for n, v in found.items() if n in model.declared.values
        ]
        where = listed([f"at {', '.join(sizes)}"] * bool(sizes) + [f"where {e}" for e in elements])
        why = ", ".join(filter(None, [requirement.demand, requirement.reason]))
        if not found:
            rivals = [
                each.text
                for each in model.requirements
                if each != requirement and {*each.sizes} & {*requirement.sizes}
            ]
            but = f"; but other nodes work only if {'; and '.join(rivals[:3])}" * bool(rivals)
            hint = "correct the nodes that compute these sizes"
            message = f"no input can run: {why}{but}"
            ctx.report(requirement.node, message, hint=hint, key="none", cause="*")
            continue
        ctx.report(
            requirement.node,
            f"{why}; it fails {where}",
            hint="cut, pad or resize the input to fit and declare that, or export the model again"
            if requirement.sizes
            else _for_elements(requirement.condition, requirement.reason),
            key=",".join(sorted(found)),
            figure=(conditions := _tied_conditions(model, requirement.condition)),
            is_worse=partial(_is_worse, model, conditions, min(map(abs, found.values()))),
        )


@rule("undecided-requirement", on=Model, family="requirements", severity="error")
def undecided_requirement(model: Model, ctx: Context) -> None:
    """onnxlint could neither prove that every input that you declare runs, nor find one that fails.

    The finding names the first node that it could not follow, and why. It has already tried single
    sizes: all of them if they are few, which settles most doubts, or else the ends of each range.

    Declare fewer values, such as a list of the sizes that you serve. Describe a custom operator in
    a plugin. If you have tested the inputs by running them, suppress the finding and say so.
    """
    for found, requirement in model.counterexamples:
        if found is None and (doubt := requirement.doubt):
            node = requirement.node
            tried = f"; {counted(doubt.tried, 'single input')} did not fail" if doubt.tried else ""
            ctx.report(
                node,
                f"it is not proven that every declared input gets past this {node.op_type}, as "
                f"{_DOUBTS[doubt.why]}{tried}",
                hint=_way_to_decide(model, doubt.why, doubt.is_lasting),
                key=",".join(requirement.sizes),
            )


def _for_elements(condition: str, reason: str) -> str:
    if condition == "True":  # No formula ties the index to the input.
        return "clip what is computed from the input, or make the table longer"
    if reason.startswith("for "):
        return "check that the tokenizer or encoder is the one that the model was trained with"
    return "keep such values from the model, and declare only the others"


def _way_to_decide(model: Model, why: str, is_lasting: bool) -> str:
    suppress = "run the inputs that you serve, and suppress this finding"
    if why == "operator":
        return f"describe the operator in a plugin, as docs/operators.md shows; or {suppress}"
    if not is_lasting:
        return (
            "declare a list of the sizes that you serve, or a shorter range, so that all are tried"
        )
    if free := sorted(model.size_names - model.declared.dims.keys()):
        return f"declare {listed(free)} too; or {suppress}"
    return suppress


@rule(
    "restricted-input",
    on=Model,
    family="requirements",
    severity="info",
    defers_to=["pinned-dynamic-size"],
)
def restricted_input(model: Model, ctx: Context) -> None:
    """The model declares a size as free, and works for only some values of it.

    Most models have such limits: a table of positions ends, or strides need a multiple. Declare the
    sizes that you serve, as in `--dim length=1..512`, and onnxlint checks them all. It then says no
    more about those sizes, nor once `onnxlint lock` has recorded the limits.
    """
    found = [
        each
        for each in model.requirements
        if each.sizes
        and not each.is_trivial
        and model.declared.dims.keys().isdisjoint(each.sizes)
        and not _is_spelt_out(each.sizes)
        and not _pairs_unnamed_rows(each.condition, each.sizes)
    ]
    if not found or (model.path and has_locked_requirements(model.path)):
        return
    if any(sizes == {} for sizes, _ in model.counterexamples):  # No input can run at all.
        return
    pinning: list[Observation[object]] = [*model.observations(Pin), *model.observations(TracedSize)]
    pins = {",".join(names(seen.sizes)): seen.subject for seen in pinning if seen.effect == "runs"}
    causes = [pins.get(",".join(sorted(each.sizes))) for each in found]
    texts = [*dict.fromkeys(requirement.text for requirement in found)]
    texts[4:] = [f"{len(texts) - 4} more"] * (len(texts) > 4)
    shown = next((each for each, pin in zip(found, causes, strict=True) if not pin), found[0])
    example = f"{shown.sizes[0]}=LOW..HIGH" + ":STEP" * ("%" in shown.condition)
    ctx.report(
        model.graph,
        f"the model works only if {'; and '.join(texts)}",
        hint=f"to check the sizes that you serve, pass `--dim {example}`",
        cause=causes[0] if all(causes) else None,
        figure=(conditions := [requirement.condition for requirement in found]),
        is_worse=partial(_is_worse, model, conditions, 0),
    )


def _tied_conditions(model: Model, condition: str) -> list[str]:
    """A condition, and those that bear on it through sizes that are not declared."""
    tied = [requirement for requirement in model.requirements if requirement.condition == condition]
    for member in tied:
        free = {*member.sizes} - model.declared.dims.keys()
        tied += [
            other for other in model.requirements if free & {*other.sizes} and other not in tied
        ]
    return sorted({member.condition for member in tied})


def _is_worse(
    model: Model, conditions: list[str], failing: int, accepted: float | list[str]
) -> bool:
    """A baseline holds the conditions that it accepted, or only the smallest input that failed."""
    if isinstance(accepted, list):
        return refuses_more(model, conditions, accepted)
    return failing < accepted


def _is_spelt_out(sizes: tuple[str, ...]) -> bool:
    """Whether one size is named as the sum of the others, as a mask's "past + length" is."""
    return any(
        "+" in name and {term.strip() for term in name.split("+")} == {*sizes} - {name}
        for name in sizes
    )


def _pairs_unnamed_rows(condition: str, sizes: tuple[str, ...]) -> bool:
    """Whether it only asks as many rows of each input, as of the columns of one table."""
    is_unnamed = all(name.endswith("[0]") for name in sizes)
    sides = condition.split(" == ")
    return is_unnamed and all(re.fullmatch(r'shape\["[^"]*"\]\[0\]', side) for side in sides)
