"""Which inputs hold the rows of a batch, and a text's tokens, mask, positions and cache."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from onnxlint import Model, Value, dtypes
from onnxlint_runtime.elements import is_mask
from onnxlint_runtime.feeds import Run

_TOKENS = ("input_ids", "inputs_embeds")
_POSITIONS = ("position_ids", "cache_position")


class Names(NamedTuple):
    """What the options name, in the place of the usual names."""

    tokens: str | None
    mask: str | None
    positions: str | None
    caches: Mapping[str, str]

    def lacking(self, model: Model) -> list[str]:
        inputs = {value.name for value in model.fed_inputs}
        outputs = {value.name for value in model.graph.outputs}
        named = filter(None, (self.tokens, self.mask, self.positions, *self.caches))
        return sorted({*named} - inputs | {*self.caches.values()} - outputs)


def batch(model: Model, runs: Sequence[Run]) -> dict[str, Any] | None:
    """The arguments of `child.feeding.batch`, if the model may get several rows."""
    axes = _axes(model, model.batch)
    if not axes or all(r[-1] == 1 for r in model.declared.dims.get(model.batch or "", [[0]])):
        return None
    varied = [v for v in model.fed_inputs if v.name in axes and not is_mask(v)]
    floats = [v.name for v in varied if v.type and v.type.dtype in dtypes.FLOATS]
    free = [] if runs and runs[0].sample else [n for n in floats if n not in model.declared.spans]
    return {"axes": axes, "varied": [v.name for v in varied], "free": free}


def caches(model: Model, names: Names) -> dict[Value, Value | None]:
    values = model.graph.values
    named = {values[a]: values[b] for a, b in names.caches.items() if a in values and b in values}
    return {c.past: c.present for c in model.caches if not c.is_of_encoder} | named


def text(model: Model, names: Names) -> dict[str, Any] | None:
    """The fields of `child.feeding.Text`, if the model takes texts of several lengths."""
    inputs = {value.name: value for value in model.fed_inputs if _shape(value)}
    mask = inputs.get(names.mask or "attention_mask")
    named = (inputs[n] for n in ([names.tokens] if names.tokens else _TOKENS) if n in inputs)
    lead = next(named, mask)
    if not lead or len(_shape(lead)) < 2 or isinstance(length := _shape(lead)[1], int):
        return None
    if mask and (len(_shape(mask)) != 2 or isinstance(_shape(mask)[1], int)):
        return None
    pasts = caches(model, names)
    positions = [n for n in ([names.positions] if names.positions else _POSITIONS) if n in inputs]
    tokens = {lead.name: 1} | _axes(model, length)
    tokens |= {"token_type_ids": 1} if "token_type_ids" in inputs else {}
    others = {*positions, *(cache.past.name for cache in model.caches), *names.caches}
    tokens = {n: a for n, a in tokens.items() if n not in others and inputs[n] is not mask}
    if not tokens:
        return None
    rows = _axes(model, _shape(lead)[0])
    growing = {
        past.name: axis
        for past in pasts
        for axis, size in enumerate(_shape(past))
        if axis and axis != rows.get(past.name) and not isinstance(size, int)
    }
    return {
        "rows": rows,
        "tokens": tokens,
        "mask": mask and mask.name,
        "positions": positions,
        "presents": {past.name: present.name for past, present in pasts.items() if present},
        "growing": growing,
    }


def _axes(model: Model, size: int | str | None) -> dict[str, int]:
    """The inputs that have the size of this name, each with its axis."""
    inputs = model.fed_inputs if isinstance(size, str) else ()
    return {value.name: _shape(value).index(size) for value in inputs if size in _shape(value)}


def _shape(value: Value) -> tuple[int | str | None, ...]:
    return (value.declared_type and value.declared_type.shape) or ()
