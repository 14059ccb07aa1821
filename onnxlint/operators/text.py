"""The operators on strings and tokens."""

import re

from onnxlint import AttributeFault, InferenceContext, Operator
from onnxlint.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    UNBOUNDED,
    Bounds,
    Choices,
    Lengths,
    OneOf,
    Operands,
    TakenAs,
    wrong_length,
)
from onnxlint.operators.kit.operands import Shape
from onnxlint.phrases import quoted

# Quoted text, escapes and classes are matched only to be skipped.
_REGEX_TOKEN = re.compile(
    r"(?P<unsupported>\(\?<?[=!]|\\[1-9](?![0-7]))|\\Q.*?(?:\\E|$)|\\.|"
    r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*+",
    re.DOTALL,
)


def _gram_lengths(op: InferenceContext) -> None:
    shortest, longest = op.attr("min_gram_length"), op.attr("max_gram_length")
    if not shortest <= longest <= len(op.attr("ngram_counts")):
        raise AttributeFault(
            f"looks for n-grams of length {shortest} to {longest}, and "
            f"{op.label('ngram_counts')} has lengths 1 to {len(op.attr('ngram_counts'))}",
            "keep min_gram_length and max_gram_length in order, and within those lengths",
        )


def _pool_holds_grams(op: InferenceContext) -> None:
    """`ngram_counts` says where in the pool the n-grams of each length start."""
    starts = op.attr("ngram_counts")
    size = len(op.attr("pool_strings") or op.attr("pool_int64s"))
    grams = 0
    for length, (start, end) in enumerate(zip(starts, (*starts[1:], size), strict=True), start=1):
        if not start <= end <= size or (end - start) % length:
            raise AttributeFault(
                f"has {op.label('ngram_counts')}, but items {start} to {end} of a pool of "
                f"{size} are not whole {length}-grams",
                "give ngram_counts the position in the pool at which each length starts",
            )
        grams += (end - start) // length
    if (indexes := len(op.attr("ngram_indexes"))) < grams:
        raise wrong_length(op, "ngram_indexes", indexes, (grams, "one for each pooled n-gram"))


def _pattern_is_re2(op: InferenceContext) -> None:
    for token in _REGEX_TOKEN.finditer(op.attr("pattern", "")):
        if found := token["unsupported"]:
            raise AttributeFault(
                f"has {quoted(found)} in its pattern, which the syntax of RE2 does not have",
                "write the pattern without looking ahead or behind, and without back-references",
            )


def _hash(op: InferenceContext) -> None:
    op.output(0, "uint32" if op.attr("positive", 1) else "int32", op.shape(0))


def _one_text(shape: Shape) -> Shape:
    return (1, shape[1]) if len(shape) == 2 and not isinstance(shape[0], int) else shape


full_match = Operator("RegexFullMatch", _pattern_is_re2)
normalizer = Operator(
    "StringNormalizer",
    Choices(case_change_action="LOWER UPPER NONE"),
    Operands(X="words | 1 words"),
    TakenAs(_one_text),
)
tf_idf = Operator(
    "TfIdfVectorizer",
    Choices(mode="TF IDF TFIDF"),
    Bounds(min_gram_length=POSITIVE, max_skip_count=NON_NEGATIVE),
    Bounds(ngram_counts=NON_NEGATIVE, ngram_indexes=NON_NEGATIVE),
    OneOf("pool_strings", "pool_int64s"),
    Lengths(weights="ngram_indexes"),
    Operands(X="tokens | batch tokens"),
    _gram_lengths,
    _pool_holds_grams,
    values=UNBOUNDED,
)
murmur_hash = Operator("com.microsoft::MurmurHash3", result=_hash)
splitting = Operator("StringSplit")
tokenizer = Operator("com.microsoft::Tokenizer", Operands(X="texts | batch texts"))
