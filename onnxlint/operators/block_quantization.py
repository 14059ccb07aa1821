"""ONNX Runtime's operators on weights that are quantized in blocks and packed into bytes.

Releases differ on the shapes of these operands, which is for a target to say. How many elements
each has follows from the attributes.
"""

from functools import partial

from onnxlint import Fault, InferenceContext, Operator
from onnxlint.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    UNBOUNDED,
    Axes,
    Bindings,
    Bound,
    Bounds,
    Interval,
    Operands,
    Rows,
    RowsContext,
    Tolerated,
    When,
    check_indices,
    joined,
)
from onnxlint.operators.kit import costs, rows
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, one_of
from onnxlint.operators.kit.results import ceil_divide, surely
from onnxlint.phrases import written

_AGAIN = "quantize again, or correct K, N, bits and block_size"


def _require_count(op: InferenceContext, name: str, needed: int, why: str, *others: int) -> None:
    position = op.position(name)
    count = needed if position is None else op.element_count(position)
    if not op.require(one_of(count, needed, *others)):
        given = f"{count:,}" if isinstance(count, int) else count
        message = f"needs {needed:,} elements in {op.label(name)}, but it has {given}: {why}"
        raise Fault(message, _AGAIN, disputed=[count])


def _blocks(op: InferenceContext, columns: int) -> tuple[int, str]:
    """How many each column has, and that in words."""
    block = op.attr("block_size")
    blocks = -(-op.attr("K") // block)
    return blocks, f"each of {blocks:,} blocks of {block} in each of {columns:,} columns"


def _matrix(op: InferenceContext, prefix: str = "", width: str = "N") -> None:
    columns, block, bits = map(op.attr, (width, "block_size", "bits"))
    blocks, each = _blocks(op, columns)
    size = columns * blocks * -(-block * bits // 8)
    _require_count(op, f"{prefix}B", size, f"{bits} bits a weight, in {each}")
    _require_count(op, f"{prefix}scales", columns * blocks, f"one for {each}")


def _projections(**widths: str) -> list[Step]:
    """Several matrices on one normalized input, each with the attribute that gives its width."""
    biases = {f"{name}_bias": width for name, width in widths.items()}
    return [
        Bounds(K=POSITIVE, block_size=POSITIVE, **dict.fromkeys(widths.values(), POSITIVE)),
        _BITS,
        Operands(A="... K", skip="... K", norm_scale="K", **biases),
        *(partial(_matrix, prefix=f"{name}_", width=width) for name, width in widths.items()),
    ]


def _projected(*widths: str) -> Step:
    """A result of each width, and then the sum of the input and `skip`."""

    def step(op: InferenceContext) -> None:
        if shape := op.shape(0):
            for output, width in enumerate((*widths, "K")):
                op.output(output, None, [*shape[:-1], op.attr(width)])

    return step


def _float_blocks(op: InferenceContext) -> Bindings:
    return {"blocks": Bound(ceil_divide(op.size(0, -1), op.attr("block_size")), 0)}


def _by_rows(op: InferenceContext) -> None:
    if shape := op.shape(0):
        op.output(0, None, [*shape[:-1], op.size(1, 0)])


def _n_bits(op: InferenceContext) -> None:
    _matrix(op)
    rows, columns, block, bits = map(op.attr, ("K", "N", "block_size", "bits"))
    blocks, each = _blocks(op, columns)
    if op.dtype(3) == "uint8":
        packed = columns * -(-blocks * bits // 8)
        unpadded = -(-columns * blocks * bits // 8)  # As the first releases packed them.
        _require_count(op, "zero_points", packed, f"{bits} bits, packed, for {each}", unpadded)
    else:
        _require_count(op, "zero_points", columns * blocks, f"one for {each}")
    _require_count(op, "g_idx", rows, "one for each row", blocks * block)


def _has_plain_weights(op: InferenceContext) -> bool:
    """A provider may have a layout of its own, and an empty B stands for no projection."""
    return not op.attr("weight_prepacked", 0) and 0 not in (op.shape(1) or ())


def _bnb4(op: InferenceContext) -> None:
    weights, block = op.attr("K") * op.attr("N"), op.attr("block_size")
    for name, needed, why in (
        ("B", -(-weights // 2), f"4 bits for each of {weights:,} weights"),
        ("absmax", -(-weights // block), f"one for each block of {block}"),
    ):
        check = partial(_require_count, name=name, needed=needed, why=why)
        has_surplus = surely(needed, costs.volume(op.shape(op.position(name) or 0)))
        (Tolerated(check) if has_surplus else check)(op)


def _product(op: InferenceContext) -> None:
    if shape := op.shape(0):
        op.output(0, None, [*shape[:-1], op.attr("N" if op.attr("transB", 1) else "K")])


def _unpacked_table(op: InferenceContext) -> list[Dim]:
    """Bytes hold several elements along the last axis."""
    sizes = list(op.shape(0) or ())
    if sizes and op.dtype(0) in ("uint8", None):
        sizes[-1] *= 8 // op.attr("bits", 4) if op.dtype(0) else UNKNOWN
    return sizes


def _table_blocks(op: InferenceContext) -> None:
    sizes, block = _unpacked_table(op), op.attr("block_size", 128)
    if not (sizes and block and "int" in (op.dtype(0) or "")):
        return
    axis = op.axis(op.attr("quantize_axis", 1))
    sizes[axis] = ceil_divide(sizes[axis], block)
    _require_shape(op, "scales", sizes, f"one for each block of {block} along axis {axis}")
    if op.dtype(0) == "uint8":
        sizes[axis] = ceil_divide(sizes[axis], 8 // op.attr("bits", 4))
    _require_shape(op, "zero_points", sizes, "one for each scale, packed as the data is")


def _require_shape(op: InferenceContext, name: str, needed: list[Dim], why: str) -> None:
    position = op.position(name)
    if position is None or (shape := op.shape(position)) is None:
        return
    pairs = zip(shape, needed, strict=False)
    if len(shape) != len(needed) or not all(op.require_equal(a, b, 0, position) for a, b in pairs):
        message = f"needs the shape {written(needed)} for {op.label(name)}: {why}"
        raise Fault(message, "quantize again, or correct bits, block_size and quantize_axis")


def _indices_fit(op: InferenceContext) -> None:
    if sizes := _unpacked_table(op):
        axis = op.axis(op.attr("gather_axis", 0))
        if sizes[axis] == op.size(0, axis):  # A packed axis has more elements than bytes.
            check_indices(op, "indices", axis)


def _gather(op: InferenceContext) -> None:
    sizes, indices = _unpacked_table(op), op.shape(1)
    if sizes and indices is not None:
        axis = op.axis(op.attr("gather_axis", 0))
        op.output(0, None, [*sizes[:axis], *indices, *sizes[axis + 1 :]])


def _looked_up(op: RowsContext) -> Rows | None:
    return joined(op, lambda at, axis: axis if at == 1 and op.attr("gather_axis") == 0 else None)


_SIZES = Bounds(K=POSITIVE, N=POSITIVE, block_size=POSITIVE)
_BITS = Bounds(bits=Interval(1, 8))

matmul_n_bits = Operator(
    "com.microsoft::MatMulNBits",
    Operands(A="... K", bias="N"),
    When(_has_plain_weights, _SIZES, _BITS, _n_bits),
    result=_product,
    roles={"weighed": range(6), "scale": [2], "packed": [1, 3]},
    macs=costs.product,
    values=UNBOUNDED,
    axes=rows.along_last_axis,
)
attention_projections = Operator(
    "com.microsoft::MatMulNBitsQkv",
    *_projections(q="Nq", k="Nkv", v="Nkv"),
    result=_projected("Nq", "Nkv", "Nkv"),
    macs=lambda op: costs.volume(op.shape(0)) * (op.attr("Nq") + 2 * op.attr("Nkv")),
    values=UNBOUNDED,
)
gated_projections = Operator(
    "com.microsoft::MatMulNBitsMlp",
    *_projections(gate="N", up="N"),
    result=_projected("N"),
    macs=lambda op: 2 * costs.product(op),
    values=UNBOUNDED,
)
matmul_float8 = Operator(
    "com.microsoft::MatMulBlockQuantizedFp8Weight",
    Bounds(block_size=POSITIVE),
    Operands(
        _float_blocks,
        A="... inner",
        B="columns inner",
        b_scale="columns blocks",
        bias="columns",
    ),
    result=_by_rows,
    macs=costs.product,
    values=UNBOUNDED,
)
matmul_float4 = Operator(
    "com.microsoft::MatMulBlockQuantizedFp4Weight",
    Bounds(block_size=POSITIVE),
    Operands(
        _float_blocks,
        A="... 2*pairs",
        B="columns pairs",
        weight_scale="columns blocks",
        bias="columns",
    ),
    result=_by_rows,
    macs=costs.product,
    values=UNBOUNDED,
)
matmul_bnb4 = Operator(
    "com.microsoft::MatMulBnb4",
    _SIZES,
    Bounds(quant_type=Interval(0, 1, "0 for FP4 or 1 for NF4")),
    When(lambda op: op.attr("transB", 1), Operands(A="... K")),
    When(lambda op: not op.attr("transB", 1), Operands(A="... N")),
    _bnb4,
    result=_product,
    roles={"packed": [1]},
    macs=costs.product,
    values=UNBOUNDED,
    axes=rows.along_last_axis,
)
gather = Operator(
    "com.microsoft::GatherBlockQuantized",
    Axes("gather_axis"),
    Axes("quantize_axis"),
    _BITS,
    Bounds(block_size=NON_NEGATIVE),
    _table_blocks,
    _indices_fit,
    result=_gather,
    roles={"scale": [2], "packed": [0, 3]},
    values=UNBOUNDED,
    axes=_looked_up,
)
