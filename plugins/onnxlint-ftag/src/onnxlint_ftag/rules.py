"""The rules. All but the first are silent unless `gnn_config` is there and well formed."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from onnxlint import Context, Model, Value, rule
from onnxlint_ftag.config import KEY, Block, Config, read_config

METADATA = f"metadata[{KEY}]"


@rule("ftag/invalid-config", on=Model, severity="error")
def invalid_config(model: Model, ctx: Context) -> None:
    """`gnn_config` is not JSON of the form that the reconstruction software reads.

    `inputs` and `input_sequences` are lists of `{name, variables: [{name, offset, scale}]}`, and
    `outputs` maps a name to `{labels, node_index}`. Other keys are allowed.
    """
    if isinstance(problem := ctx.cached(read_config), str):
        hint = "`onnxlint explain ftag/invalid-config` gives the form"
        ctx.report(METADATA, f"{KEY} is malformed: {problem}", hint=hint, unread=True)


@rule("ftag/input-mismatch", on=Model, severity="error")
def input_mismatch(model: Model, ctx: Context) -> None:
    """A block of variables has no graph input, or is not as long as that input's last axis.

    A block belongs to the input of its name, else to the one in its position, `inputs` first.
    """
    hint = f"write {KEY} from the variables that the model was trained on"
    for block, value in _paired(_blocks(ctx), model):
        count = len(block.variables)
        if value is None:
            ctx.report(
                METADATA, f'no graph input is left for "{block.name}"', hint=hint, key=block.name
            )
        elif not _may_end_in(count, value):
            message = f'"{block.name}" has {count} variables, but its input is {value.type}'
            ctx.report(value, message, hint=hint)


@rule("ftag/output-mismatch", on=Model, severity="error")
def output_mismatch(model: Model, ctx: Context) -> None:
    """The graph has neither one output for each label, nor one whose last size is their number."""
    config = ctx.cached(read_config)
    if not isinstance(config, Config) or not config.outputs:
        return
    outputs = model.graph.outputs
    counts = [len(group.labels) for group in config.outputs.values()]
    # An axis that follows an input counts jets or tracks, and not labels.
    per_object = {size for value in model.graph.inputs for size in _shape(value) or ()}

    def has_vector_of(count: int) -> bool:
        return any(_may_end_in(count, value, per_object) for value in outputs)

    if sum(counts) != len(outputs) and not (
        has_vector_of(sum(counts)) or all(map(has_vector_of, counts))
    ):
        shown = ", ".join(str(value.type) for value in outputs[:8])
        if len(outputs) > 8:
            shown += ", ..."
        ctx.report(
            METADATA,
            f"{KEY} has {sum(counts)} labels, but the graph's outputs are ({shown})",
            hint="give one label for each output, or for each element of one output's last axis",
        )


@rule("ftag/repeated-variable", on=Model, severity="error")
def repeated_variable(model: Model, ctx: Context) -> None:
    """A block lists a variable more than once, most likely in the place of another.

    Two blocks may share a name, as jets and tracks both have an `eta`.
    """
    for block in _blocks(ctx):
        for name, count in Counter(variable.name for variable in block.variables).items():
            if count > 1:
                ctx.report(
                    METADATA,
                    f'"{block.name}" lists the variable "{name}" {count} times',
                    hint="compare the list with the training configuration",
                    key=f"{block.name}/{name}",
                )


@rule("ftag/zero-scale", on=Model, severity="error")
def zero_scale(model: Model, ctx: Context) -> None:
    """A variable's scale is zero, so the model gets 0 whatever was measured."""
    for block in _blocks(ctx):
        for variable in block.variables:
            if variable.scale == 0:
                ctx.report(
                    METADATA,
                    f'the variable "{variable.name}" of "{block.name}" has a scale of zero',
                    hint="use 1 for a variable that is not scaled",
                    key=f"{block.name}/{variable.name}",
                )


def _blocks(ctx: Context) -> list[Block]:
    config = ctx.cached(read_config)
    return config.blocks if isinstance(config, Config) else []


def _paired(blocks: Sequence[Block], model: Model) -> Iterator[tuple[Block, Value | None]]:
    inputs = {value.name: value for value in model.graph.inputs if not value.initializer}
    names = {block.name for block in blocks}
    free = {n: value for n, value in enumerate(inputs.values()) if value.name not in names}
    nameless = [n for n, block in enumerate(blocks) if block.name not in inputs]
    in_position = {n: free.pop(n) for n in nameless if n in free}
    # Where a named block has taken another's position, the inputs that are left go in order.
    left = iter(free.values())
    for n, block in enumerate(blocks):
        yield block, inputs.get(block.name) or in_position.get(n) or next(left, None)


def _shape(value: Value) -> tuple[int | str | None, ...] | None:
    return value.type.shape if value.type else None


def _may_end_in(count: int, value: Value, other_sizes: Container[object] = ()) -> bool:
    """Only a scalar, another number or one of `other_sizes` rules it out."""
    shape = _shape(value)
    if not shape:
        return shape is None
    last = shape[-1]
    return last == count if isinstance(last, int) else last not in other_sizes
