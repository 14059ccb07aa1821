"""ONNX Runtime's rotary position embeddings."""

from onnxlint import AttributeFault, Fault, InferenceContext, Operator
from onnxlint.clauses import NON_NEGATIVE, Bounds, Lengths, Operands, When, check_indices, leading
from onnxlint.operators.kit import sums
from onnxlint.operators.kit.heads import head_size
from onnxlint.operators.kit.operands import Step, one_of
from onnxlint.operators.kit.results import like

_INPUT = "batch length hidden | batch heads length head_size"


def _tables_fit_heads(op: InferenceContext) -> None:
    width, pairs = op.size(0, -1), op.size(2, 1)
    heads, rotated = op.attr("num_heads", 0), op.attr("rotary_embedding_dim", 0)
    if rotated and not heads:
        message = "needs num_heads beside rotary_embedding_dim, but has none"
        raise AttributeFault(message, "set num_heads")
    if op.rank() == 3 and not heads:  # The tables then say how large a head is.
        if not op.require_equal(width % (2 * pairs), 0, 0, 2):
            raise Fault(
                f"has tables for heads of {2 * pairs} in {op.describe(2)}, which do not divide "
                f"the {width} of {op.describe(0)}",
                "give the tables half as many columns as a head has, or set rotary_embedding_dim",
            )
        return
    head = head_size(op, width, heads) if op.rank() == 3 else width
    if not op.require_at_most(rotated, head, 0):
        message = f"has rotary_embedding_dim = {rotated}, but heads of {head} in {op.describe(0)}"
        raise AttributeFault(message, "rotate at most a whole head")
    needed = (rotated or head) // 2
    if not op.require(one_of(pairs, needed, head // 2), because="for the columns of {2}"):
        raise Fault(
            f"rotates {rotated or head} elements of each head of {op.describe(0)}, but has "
            f"{pairs} columns in {op.describe(2)}",
            f"give cos_cache and sin_cache {needed} columns, one for each "
            "pair, or correct rotary_embedding_dim",
        )


def _sections_fill_tables(op: InferenceContext) -> None:
    pairs = op.attr("rotary_embedding_dim", 0) // 2 or op.size(2, 1)
    if (sections := op.attr("mrope_section", ())) and not op.require_equal(sum(sections), pairs, 2):
        message = f"has {op.label('mrope_section')}, but rotates {pairs} pairs"
        raise AttributeFault(message, f"make the sections add up to {pairs}")


def _has_a_position_for_each_token(op: InferenceContext) -> bool:
    """A single number is the position of the first token."""
    return (op.rank(1) or 0) > 1 and not op.attr("is_packed_batching", 0)


def _tables_have_each_position(op: InferenceContext) -> None:
    first = op.extremes(1) if op.rank(1) in (0, 1) else None
    end, rows = op.size(0, -2) + (first.high if first else 0), op.size(2, 0)
    if not op.require_at_most(end, rows, 0, 2, because="for the rows of {2}"):
        message = f"needs {end} positions, but {op.label('cos_cache')} has {rows} rows"
        raise Fault(message, "export with longer rotary tables")


_TABLES: list[Step] = [
    Bounds(num_heads=NON_NEGATIVE, rotary_embedding_dim=NON_NEGATIVE),
    Operands(input=_INPUT, cos_cache="positions pairs", sin_cache="positions pairs"),
    _tables_fit_heads,
]

rotary_embedding = Operator(
    "com.microsoft::RotaryEmbedding",
    *_TABLES,
    When(_has_a_position_for_each_token, Operands(input=_INPUT, position_ids="batch length")),
    When(lambda op: op.rank(1) == 1, Operands(position_ids="1")),
    lambda op: check_indices(op, "position_ids", 0, of=2, from_end=False),
    When(lambda op: not op.attr("is_packed_batching", 0), _tables_have_each_position),
    result=like(0),
    values=sums.rotated(2, 3),
    axes=leading(0, 1),
)
multimodal = Operator(
    "com.microsoft::MRotaryEmbedding",
    *_TABLES,
    When(_has_a_position_for_each_token, Operands(input=_INPUT, position_ids="3 batch length")),
    Lengths(mrope_section=lambda _: (3, "for time, height and width")),
    _sections_fill_tables,
    result=like(0),
    partial=True,
)


def _gemma(op: InferenceContext) -> None:
    op.output(0, None, op.shape(1))
    op.output(1, None, op.shape(3))


gemma = Operator(
    "com.microsoft::GemmaRotaryEmbedding",
    Operands(emb="batch length size", q="batch heads length size", q_rot="batch heads length size"),
    Operands(k="*shape", k_rot="*shape"),
    result=_gemma,
    partial=True,
)
