"""Which opset to convert to, when a target refuses the model's own."""

from collections.abc import Callable, Hashable
from itertools import chain, zip_longest

from onnxlint.api.fix import Note
from onnxlint.host.loading import Loader
from onnxlint.index.model import Model
from onnxlint.opsets.versions import newest_opsets
from onnxlint.repair.conversion.nodes import OLDEST
from onnxlint.repair.conversion.steps import Converted, objection, steps


def for_targets(
    model: Model, loader: Loader, obstacles: Callable[[Model], set[tuple[bool, Hashable]]]
) -> tuple[Converted | None, list[Note]]:
    """The nearest opset that lifts the most obstacles and brings none; else why there is none.

    Each obstacle comes with whether it is one of the model as a whole.
    """
    least = own = obstacles(model)
    if not own or objection(model):
        return None, []
    best = None
    declined: list[Note] = []
    down = steps(model, min(OLDEST, model.opsets[""]), loader)
    up = steps(model, newest_opsets()[""], loader)
    for candidate in filter(None, chain.from_iterable(zip_longest(down, up))):
        found = obstacles(loader.infer(candidate.file))
        if candidate.blocked:
            # A node that is in the way is faulty there, and no target is asked about it.
            if not declined and any(is_of_model for is_of_model, _ in own - found):
                declined = [Note(model.location, candidate.refusal)]
        elif found <= own and len(found) < len(least):
            best, least = candidate, found
            if not least:
                break
    return best, [] if best else declined
