"""Contracts of the operators on strings and tokens."""

import re

from onnxlint.inference.contracts.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    Bounds,
    Choices,
    Contracts,
    Lengths,
    OneOf,
    Operands,
)
from onnxlint.inference.contracts.clauses.attributes import wrong_length
from onnxlint.inference.contracts.clauses.named import label
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site
from onnxlint.phrases import quoted

# Quoted text, escapes and classes are matched only to be skipped.
_REGEX_TOKEN = re.compile(
    r"(?P<unsupported>\(\?<?[=!]|\\[1-9](?![0-7]))|\\Q.*?(?:\\E|$)|\\.|"
    r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*+",
    re.DOTALL,
)


def _gram_lengths(site: Site) -> None:
    shortest, longest = site.attr("min_gram_length"), site.attr("max_gram_length")
    if not shortest <= longest <= len(site.attr("ngram_counts")):
        raise Fault(
            Kind.ATTRIBUTE_VALUE,
            f"looks for n-grams of length {shortest} to {longest}, and "
            f"{label(site, 'ngram_counts')} has lengths 1 to {len(site.attr('ngram_counts'))}",
            "keep min_gram_length and max_gram_length in order, and within those lengths",
        )


def _pool_holds_grams(site: Site) -> None:
    """`ngram_counts` says where in the pool the n-grams of each length start."""
    starts = site.attr("ngram_counts")
    size = len(site.attr("pool_strings") or site.attr("pool_int64s"))
    grams = 0
    for length, (start, end) in enumerate(zip(starts, (*starts[1:], size), strict=True), start=1):
        if not start <= end <= size or (end - start) % length:
            raise Fault(
                Kind.ATTRIBUTE_VALUE,
                f"has {label(site, 'ngram_counts')}, but items {start} to {end} of a pool of "
                f"{size} are not whole {length}-grams",
                "give ngram_counts the position in the pool at which each length starts",
            )
        grams += (end - start) // length
    if (indexes := len(site.attr("ngram_indexes"))) < grams:
        raise wrong_length(site, "ngram_indexes", indexes, (grams, "one for each pooled n-gram"))


def _pattern_is_re2(site: Site) -> None:
    for token in _REGEX_TOKEN.finditer(site.attr("pattern", "")):
        if found := token["unsupported"]:
            raise Fault(
                Kind.ATTRIBUTE_VALUE,
                f"has {quoted(found)} in its pattern, which the syntax of RE2 does not have",
                "write the pattern without looking ahead or behind, and without back-references",
            )


CONTRACTS: Contracts = {
    "RegexFullMatch": [_pattern_is_re2],
    "StringNormalizer": [
        Choices(case_change_action="LOWER UPPER NONE"),
        Operands(X="words | 1 words"),
    ],
    "TfIdfVectorizer": [
        Choices(mode="TF IDF TFIDF"),
        Bounds(min_gram_length=POSITIVE, max_skip_count=NON_NEGATIVE),
        Bounds(ngram_counts=NON_NEGATIVE, ngram_indexes=NON_NEGATIVE),
        OneOf("pool_strings", "pool_int64s"),
        Lengths(weights="ngram_indexes"),
        Operands(X="tokens | batch tokens"),
        _gram_lengths,
        _pool_holds_grams,
    ],
}
