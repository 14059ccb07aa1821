"""A decoder's cache: each `present` output must serve as its `past` input in the next step."""

from onnxlint import Context, Dependence, Model, Type, rule
from onnxlint.phrases import quoted


@rule("cache-mismatch", on=Model, family="export", severity="error")
def cache_mismatch(model: Model, ctx: Context) -> None:
    """A `present` output cannot be fed back into its `past` input, so generation breaks at step 2.

    It has another element type, rank, head count or head size; or it holds only the new tokens and
    leaves the past out; or one layer has none. A float16 conversion that kept the types of only the
    inputs does this, and so does a wrapper that does not hand the past to the model.

    A cache of fixed length may differ in one size, since its caller moves the window. That of cross
    attention stays as the first step left it, so its `present` need not hold the past.
    """
    kinds = {cache.kind for cache in model.caches if cache.present}
    if not (kinds and model.is_sound):
        return
    dependence = model.cached(Dependence)
    for cache in model.caches:
        past, present = cache.past, cache.present
        name, taken = quoted(past.name), past.declared_type
        if present is None:
            if cache.kind in kinds:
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
        elif (
            taken
            and _grows(taken)
            and not cache.is_of_encoder
            and not dependence.reads(present, past)
        ):
            ctx.report(
                present,
                f"{quoted(present.name)} leaves out {name}, so the next step forgets those tokens",
                hint="return the past joined with the new keys and values, and export again",
                group="left out",
            )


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
