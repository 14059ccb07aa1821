"""Matrix products, quantized ones included, and other linear algebra."""

from onnxlint import Fault, InferenceContext, Operator
from onnxlint.clauses import (
    SINGLE,
    UNBOUNDED,
    Before,
    BroadcastsTo,
    Operands,
    Scalars,
    Since,
    TakenAs,
    Tolerated,
    When,
    across,
    among,
    as_row,
    check_indices,
    require_broadcasts,
)
from onnxlint.operators.kit import costs, sums
from onnxlint.operators.kit import rows as batch_rows
from onnxlint.operators.kit.operands import Dim, Shape, Step
from onnxlint.operators.kit.results import broadcast_shapes, like

_BATCH_FLAGS = ("transBatchA", "transBatchB")


def matrix_product(right: int) -> Step:
    """The first input times the one at `right`, as in NumPy."""

    def step(op: InferenceContext) -> None:
        a, b = op.shape(0), op.shape(right)
        if a == () or b == ():
            scalar = op.describe(0 if a == () else right)
            raise Fault(f"cannot multiply the scalar {scalar}", "use Mul")
        if a and b:
            _check_inner(op, a[-1], b[-2:][0], right, "transpose one, or correct its size")
            require_broadcasts(op, [(0, a[:-2]), (right, b[:-2])], left_off=2)

    return step


def _check_inner(op: InferenceContext, columns: Dim, rows: Dim, right: int, hint: str) -> None:
    if not op.require_equal(columns, rows, 0, right):
        raise Fault(
            f"gets an inner size of {columns} from {op.describe(0)}, but "
            f"{op.describe(right)} expects {rows}",
            hint,
            disputed={columns, rows},
        )


def _transposed(op: InferenceContext, position: int) -> Shape | None:
    """An operand as it is multiplied. The one at position 0 is A, and any other is B."""
    shape, letter = op.shape(position), "B" if position else "A"
    if shape and len(shape) > 2 and op.attr(f"transBatch{letter}"):
        shape = (*shape[1:-1], shape[0], shape[-1])
    return shape[:-2] + shape[-2:][::-1] if shape and op.attr(f"trans{letter}") else shape


def transposed_product(right: int) -> Step:
    """The same as in Gemm, where transA and transB swap the last two axes first."""

    def step(op: InferenceContext) -> None:
        a, b = _transposed(op, 0), _transposed(op, right)
        if a and b:
            names = ["transA", "transB", *filter(op.attr, _BATCH_FLAGS)]
            flags = " and ".join(f"{name} = {op.attr(name)}" for name in names)
            _check_inner(op, a[-1], b[-2:][0], right, f"check {flags}, or correct the size")
            require_broadcasts(op, [(0, a[:-2]), (right, b[:-2])], left_off=2)

    return step


def gemm_bias(right: int) -> Step:
    def result(op: InferenceContext) -> Shape | None:
        a, b = _transposed(op, 0), _transposed(op, right)
        return (*a[:-1], b[-1]) if a and b else None

    return BroadcastsTo("C", result=result)


def _product_shape(a: Shape | None, b: Shape | None) -> Shape | None:
    if not a or not b:
        return None
    batch = broadcast_shapes([a[:-2], b[:-2]]) or ()
    return (*batch, *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def _matmul(right: int) -> Step:
    return lambda op: op.output(0, None, _product_shape(op.shape(0), op.shape(right)))


def _gemm(op: InferenceContext, right: int = 1) -> None:
    if op.node.domain or op.version <= 13:  # Later versions take more than matrices.
        rows = op.size(0, 1 if op.attr("transA") else 0, rank=2)
        op.output(0, None, [rows, op.size(right, 0 if op.attr("transB") else 1, rank=2)])


def _quantized_gemm(op: InferenceContext) -> None:
    _gemm(op, 3)
    op.output(0, op.dtype(8) if op.has(8) else "float", None)


def _batch_axes_to_move(op: InferenceContext) -> None:
    ranks = {op.rank(0), op.rank(1)} - {None}
    flag = next(filter(op.attr, _BATCH_FLAGS), None)
    if flag and (len(ranks) > 1 or ranks & {0, 1, 2}):
        raise Fault(
            f"has {flag} set, which needs {op.describe(0)} and {op.describe(1)} to have one "
            "rank of at least 3",
            f"set {flag} to 0, and use Transpose",
        )


def _fused_matmul(op: InferenceContext) -> None:
    op.output(0, None, _product_shape(_transposed(op, 0), _transposed(op, 1)))


def _per_line(matrix: str, names: str, flat: str, batched: str) -> list[Step]:
    """The scales and zero points of a matrix, where they are not a single value."""

    def axes(op: InferenceContext) -> int:
        return op.rank(op.position(matrix) or 0) or 0

    def operands(shape: str, choices: str) -> Operands:
        return Operands(**{matrix: shape}, **dict.fromkeys(names.split(), f"{SINGLE} | {choices}"))

    return [
        When(lambda op: axes(op) == 2, operands("rows columns", flat)),
        When(lambda op: axes(op) > 2, operands("*batch rows columns", batched)),
        When(lambda op: axes(op) == 1, operands("size", "1")),
    ]


_PER_ROW = "rows | rows 1", "*batch rows 1"

_PER_COLUMN = "columns | 1 columns", "*batch 1 columns"

_GEMM_COLUMNS = dict.fromkeys(("b_scale", "b_zero_point"), f"{SINGLE} | columns")


def _grouped(weights: str) -> Step:
    return Operands(
        input="tokens inner", weights=weights, group_indices="tokens _", bias="groups columns"
    )


def _bias_for_each_column(op: InferenceContext) -> None:
    position, columns = op.position("bias"), (op.shape(1) or ())[1:][-1:]
    if not (position and columns):
        return
    if not op.require_equal(costs.volume(op.shape(position)), columns[0], 1, position):
        message = f"has the bias {op.describe(position)} for the columns of {op.describe(1)}"
        raise Fault(message, f"give it {columns[0]} values")


_TO_FLOAT: list[Step] = [
    # The fusion that makes these may leave any factor of the result in a scale.
    BroadcastsTo("a_scale", "b_scale", result=lambda op: _product_shape(op.shape(0), op.shape(1))),
    *_per_line("B", "b_zero_point", *_PER_COLUMN),
    _bias_for_each_column,
]
_WEIGHED = {"weighed": range(6)}

matmul = Operator(
    "MatMul",
    matrix_product(1),
    result=_matmul(1),
    roles=_WEIGHED | {"parameter": range(1, 2), "data": range(1, 2)},
    macs=costs.product,
    values=sums.product,
    axes=batch_rows.product(1),
)
gemm = Operator(
    "Gemm",
    Before(29, Operands(A="_ _")),
    Operands(A="... inner", B="_ _"),
    transposed_product(1),
    Since(7, gemm_bias(1)),
    TakenAs(as_row, 0),
    result=_gemm,
    roles={"weighed": range(3), "parameter": [1, 2], "data": [1, 2], "bias": [2]},
    macs=costs.product,
    values=sums.product,
    axes=batch_rows.product(1, [2]),
)
grouped_matmul = Operator(
    "GroupedMatMul",
    When(lambda op: op.attr("transB"), _grouped("groups columns inner")),
    When(lambda op: not op.attr("transB"), _grouped("groups inner columns")),
    lambda op: check_indices(op, "group_indices", 0, of=1, from_end=False),
    macs=costs.uncounted,
    values=UNBOUNDED,
)
matmul_integer = Operator(
    "MatMulInteger",
    matrix_product(1),
    *_per_line("A", "a_zero_point", *_PER_ROW),
    *_per_line("B", "b_zero_point", *_PER_COLUMN),
    result=_matmul(1),
    roles={"accumulated": [0, 1]},
    macs=costs.product,
    values=sums.integer_product,
    axes=batch_rows.product(1),
)
qlinear_matmul = Operator(
    "QLinearMatMul",
    matrix_product(3),
    *_per_line("a", "a_scale a_zero_point y_scale y_zero_point", *_PER_ROW),
    *_per_line("b", "b_scale b_zero_point", *_PER_COLUMN),
    result=_matmul(3),
    roles={"scale": [1, 4, 6]},
    macs=costs.product,
    axes=batch_rows.product(3),
)
determinant = Operator("Det", Operands(X="... rows rows"), macs=costs.uncounted, values=UNBOUNDED)
trilu = Operator(
    "Trilu",
    Operands(input="... rows columns"),
    Scalars("k"),
    Tolerated(Operands(k="")),
    roles={"merged": [0]},
    values=among(0, zero=True),
    axes=across(lambda op: [-2, -1]),
)

fused_gemm = Operator(
    "com.microsoft::FusedGemm",
    Operands(A="_ _", B="_ _"),
    transposed_product(1),
    gemm_bias(1),
    result=_gemm,
    roles=_WEIGHED,
    macs=costs.product,
    values=UNBOUNDED,
    axes=batch_rows.product(1, [2]),
)
fused_matmul = Operator(
    "com.microsoft::FusedMatMul",
    _batch_axes_to_move,
    transposed_product(1),
    result=_fused_matmul,
    roles=_WEIGHED,
    macs=costs.product,
    values=sums.product,
    axes=batch_rows.product(1),
)
transpose_matmul = Operator(
    "com.microsoft::TransposeMatMul",
    transposed_product(1),
    result=_fused_matmul,
    macs=costs.product,
    values=sums.product,
    axes=batch_rows.product(1),
)
plain_products = Operator(
    ["com.microsoft::GemmFastGelu", "com.microsoft::MatMulInteger16"],
    matrix_product(1),
    _bias_for_each_column,
    result=_matmul(1),
    macs=costs.product,
    values=UNBOUNDED,
    axes=batch_rows.product(1),
)
dynamic_matmul = Operator(
    "com.microsoft::DynamicQuantizeMatMul",
    matrix_product(1),
    *_TO_FLOAT,
    result=_matmul(1),
    roles={"scale": [2]},
    macs=costs.product,
    values=UNBOUNDED,
    axes=batch_rows.with_shared_scale(batch_rows.product(1)),
)
matmul_to_float = Operator(
    "com.microsoft::MatMulIntegerToFloat",
    matrix_product(1),
    *_TO_FLOAT,
    result=_matmul(1),
    roles={"scale": [2, 3]},
    macs=costs.product,
    values=UNBOUNDED,
    axes=batch_rows.product(1),
)
quantized_gemm = Operator(
    "com.microsoft::QGemm",
    Operands(A="_ _", B="_ _"),
    transposed_product(3),
    Scalars("a_scale", "a_zero_point", "y_scale", "y_zero_point"),
    When(lambda op: op.attr("transB"), Operands(B="columns _", **_GEMM_COLUMNS)),
    When(lambda op: not op.attr("transB"), Operands(B="_ columns", **_GEMM_COLUMNS)),
    gemm_bias(3),
    result=_quantized_gemm,
    roles={"scale": [1, 4, 7], "quantized-bias": [6]},
    macs=costs.product,
    values=UNBOUNDED,
    axes=batch_rows.product(3),
)
runtime_trilu = Operator(
    "com.microsoft::Trilu",
    Operands(X="... rows columns"),
    Scalars("k"),
    result=like(0),
    values=among(0, zero=True),
)
inverse = Operator(
    "com.microsoft::Inverse", Operands(X="... rows rows"), result=like(0), macs=costs.uncounted
)
distances = Operator(
    "com.microsoft::CDist",
    Operands(A="_ features", B="_ features"),
    result=lambda op: op.output(0, None, [op.size(p, 0, rank=2) for p in (0, 1)]),
    macs=costs.uncounted,
)
