"""A conversion to float16 that left the model unable to load."""

from collections.abc import Sequence

from onnxlint import Context, FixContext, Model, rule
from onnxlint.index.order import cycles
from onnxlint.observations import Contradiction
from onnxlint.rules import edits
from onnxlint.rules.validity.conversion_damage import FINDERS
from onnxlint.rules.validity.order import sort_graph


@rule("broken-float16-conversion", on=Model, family="validity", severity="error")
def broken_float16_conversion(model: Model, ctx: Context) -> None:
    """A converter to float16 left the model in a state in which it does not load.

    The original is not at fault. `onnxconverter-common` leaves the `to` of each Cast at float. With
    `keep_io_types` it casts no input for a subgraph, and feeds float32 outputs to float16 nodes.
    ONNX Runtime's converter puts a subgraph's casts into the main graph, and with `keep_io_types`
    renames only some uses of an If's outputs. All the errors that follow are this one finding.
    """
    if model.is_sound and not model.observations(Contradiction):
        return
    by_kind = [found for finder in FINDERS if (found := list(finder(ctx)))]
    told = "; and it ".join(found[0].what for found in by_kind)
    for damage in (damage for found in by_kind for damage in found):
        for place in damage.places:
            ctx.report(
                place,
                f"the converter to float16 broke the model: it {told}",
                hint="run `onnxlint fix`, which completes the conversion",
                group="all",
            )


@broken_float16_conversion.fix(order=edits.REMOVAL)
def complete_conversion(places: Sequence[object], ctx: FixContext) -> None:
    """Makes the changes that the converter left out."""
    reported = set(places)
    for finder in FINDERS:
        if found := [damage for damage in finder(ctx) if damage.places[0] in reported]:
            for damage in found:
                ctx.changed(damage.places[0], damage.repaired)
                damage.repair()
            # New nodes were appended, as the converter's own were. Inner scopes come first, since
            # sorting moves the nodes that hold them.
            for graph in reversed(ctx.load(ctx.model.proto).stored_graphs):
                if not cycles(graph):  # One that is left goes in a later round.
                    sort_graph(graph, set(graph.nodes))
            return
