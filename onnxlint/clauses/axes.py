"""The `axes` that many operators share."""

from collections.abc import Callable, Collection

from onnxlint.inference.rows import Mixes, Placement, Rows, RowsContext, joined


def leading(*positions: int) -> Placement:
    """These inputs, or the first, have the batch on their first axis, and so has each output."""
    batched = positions or (0,)
    return lambda op: joined(op, lambda at, axis: 0 if at in batched and not axis else None)


def across(axes: Callable[[RowsContext], Collection[int] | None]) -> Placement:
    """It works across these axes of its first input. The result has the others, and maybe these."""

    def follow(op: RowsContext) -> Rows | None:
        rank, given = len(op.shape(0)), axes(op)
        if given is None or not rank:
            return None
        worked = {axis % rank for axis in given}

        def place(position: int, axis: int) -> int | None:
            if position == 0 and axis in worked and not op.rows[0].is_blank:
                raise Mixes(
                    f"works across axis {axis}, which holds the batch",
                    "name the axis within one sample, as with dim=1 or dim=-1",
                    op.rows[0].cut,
                )
            if position or axis in worked:
                return None
            return axis if len(op.result) == rank else axis - sum(gone < axis for gone in worked)

        return joined(op, place)

    return follow


def mixes(attribute: str = "axis") -> Placement:
    """It works across the axis that this attribute names."""
    return across(lambda op: [op.attr(attribute)])
