"""A decoder's cache: each `present` output must serve as its `past` input in the next step."""

import re
from collections.abc import Sequence

from onnxlint import Context, Dependence, Model, Type, Value, rule
from onnxlint.phrases import quoted

# Exporters pair `past_key_values.0.key` with `present.0.key`, and `past_0` with `present_0`.
_CACHE = re.compile(r"(past|present)(?:_key_values?)?(?![a-z])(.*)", re.DOTALL)


@rule("cache-mismatch", on=Model, family="export", severity="error")
def cache_mismatch(model: Model, ctx: Context) -> None:
    """A `present` output cannot be fed back into its `past` input, so generation breaks at step 2.

    It has another element type, rank, head count or head size; or it holds only the new tokens and
    leaves the past out; or one layer has none. A float16 conversion that kept the types of only the
    inputs does this, and so does a wrapper that does not hand the past to the model.

    A cache of fixed length may differ in one size, since its caller moves the window.
    """
    pasts = _by_layer(model.fed_inputs, "past")
    presents = _by_layer(model.graph.outputs, "present") if pasts else {}
    if not (presents and model.is_sound):
        return
    dependence = model.cached(Dependence)
    kinds = set(map(_kind, presents))
    for layer, past in pasts.items():
        name, taken, present = quoted(past.name), past.declared_type, presents.get(layer)
        if present is None:
            if _kind(layer) in kinds:
                message = f"{name} has no `present` output, though other layers have one"
                ctx.report(past, message, hint="export every layer's cache", group="absent")
        elif taken and present.type and (difference := _difference(taken, present.type)):
            ctx.report(
                present,
                f"{quoted(present.name)} {present.type} cannot be fed back into {name} {taken}: "
                f"{difference}",
                hint="export or convert the cache's inputs and outputs alike",
                group=difference,
            )
        elif taken and _grows(taken) and not dependence.reads(present, past):
            ctx.report(
                present,
                f"{quoted(present.name)} leaves out {name}, so the next step forgets those tokens",
                hint="return the past joined with the new keys and values, and export again",
                group="left out",
            )


def _by_layer(values: Sequence[Value], tense: str) -> dict[str, Value]:
    matches = ((_CACHE.fullmatch(value.name), value) for value in values)
    return {match[2]: value for match, value in matches if match and match[1] == tense}


def _kind(layer: str) -> str:
    return re.sub(r"\d+", "0", layer)


def _grows(past: Type) -> bool:
    return not all(isinstance(size, int) for size in (past.shape or ())[1:])


def _difference(past: Type, present: Type) -> str | None:
    if past.dtype and present.dtype and past.dtype != present.dtype:
        return "the element types differ"
    if past.shape is None or present.shape is None:
        return None
    if len(past.shape) != len(present.shape):
        return "the ranks differ"
    differing = [
        f"axis {axis} has {given}, not {wanted}"
        for axis, (wanted, given) in enumerate(zip(past.shape, present.shape, strict=True))
        if isinstance(wanted, int) and isinstance(given, int) and wanted != given
    ]
    return differing[0] if len(differing) > (0 if _grows(past) else 1) else None
