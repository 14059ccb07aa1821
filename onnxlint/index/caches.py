"""Which inputs and outputs are a decoder's cache, by the names that exporters give them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from onnxlint.index.graph import Value

# Exporters pair `past_key_values.0.key` with `present.0.key`, and `past_0` with `present_0`.
_NAME = re.compile(r"(past|present)(?:_key_values?)?(?![a-z])(.*)", re.DOTALL)


class Cache(NamedTuple):
    """An input that takes what the step before left, and the output that leaves it."""

    past: Value
    present: Value | None
    layer: int | None
    kind: str  # What the name says beside the layer, such as "key", "conv" or "encoder key".

    @property
    def is_of_encoder(self) -> bool:
        """Cross attention's keys and values stay the same from step to step."""
        return not {"encoder", "cross"}.isdisjoint(self.kind.split())


def find_caches(inputs: Sequence[Value], outputs: Sequence[Value]) -> Iterator[Cache]:
    presents = _by_suffix(outputs, "present")
    for suffix, past in _by_suffix(inputs, "past").items():
        number = re.search(r"\d{1,6}", suffix)
        words = [word for word in re.findall("[a-z]+", suffix) if word not in ("decoder", "self")]
        # The `past_values` of a time series, and `past_sequence_length`, are no cache.
        if number or suffix in presents or suffix == "_value" or past.name.startswith("past_key"):
            layer = int(number[0]) if number else None
            yield Cache(past, presents.get(suffix), layer, " ".join(words))


def _by_suffix(values: Sequence[Value], tense: str) -> dict[str, Value]:
    matches = ((_NAME.fullmatch(value.name), value) for value in values)
    return {match[2]: value for match, value in matches if match and match[1] == tense}
