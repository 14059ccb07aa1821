"""What earlier releases stored of a finding: baselines of version 1 and 2, and fingerprints.

Those releases told some findings apart by a sentence, and kept a figure only in the message. The
sentences here are theirs, so they stay as they are whatever the rules come to say.
"""

import re
from typing import Any

from onnxlint.api.context import Report

# By the first word of `invalid-function`'s key; the rest of the key fills the braces.
_FUNCTION_KEYS = {
    "repeated": "is defined more than once",
    "domain": "has no domain",
    "output": "lists the output {} twice",
    "attribute": "lists the attribute {} twice",
    "returned": "returns its input {} as it is",
    "default": "has a default {}",
}
# `off-specification` went by its hint. When a hint is reworded, this leads back to the first one.
_REWORDED_HINTS = {
    r"a scalar has no axes: .*": "a scalar has no axes",
    r"give it \w+(, \w+)* or \w+": "give it one",
}
_CALL = r"(?:^| )((?:graph/|function\[).*)"  # Ends the key of a finding inside a function.
_COUNT = r"([\d,]+) (?:byte|parameter|multiply-accumulate)s?, .*over the budget"
_FIGURES = {
    **dict.fromkeys(["file-too-large", "weights-too-large", "peak-memory-too-large"], _COUNT),
    **dict.fromkeys(["too-many-parameters", "too-many-macs"], _COUNT),
    "non-finite-weights": r" in ([\d,]+) of its [\d,]+ elements",
    "unmet-requirement": r'; it fails (?:at [^,]*=|where "[^"]*" holds -?)(\d+)$',
}


def upgraded(row: dict[str, Any]) -> dict[str, Any]:
    """A line of version 1 or 2 as one of today. Version 1 has no variant, and so accepts any."""
    rule, key = str(row["rule"]), str(row["key"])
    if rule == "off-specification":
        key = call[1] if (call := re.search(_CALL, key)) else ""
    elif rule == "invalid-function":
        key = _function_key(key)
    figure = re.search(_FIGURES[rule], str(row["message"])) if rule in _FIGURES else None
    return row | {"key": key, "figure": int(figure[1].replace(",", "")) if figure else None}


def fingerprinted_key(rule: str, key: str, report: Report) -> str:
    """A fingerprint is a hash that a CI service keeps, so it cannot be upgraded."""
    if rule == "off-specification":
        firsts = (old for new, old in _REWORDED_HINTS.items() if re.fullmatch(new, report.hint))
        return f"{next(firsts, report.hint)} {key}".strip()
    if rule == "invalid-function":
        word, _, name = key.partition(" ")
        flaw = report.message.partition(f"default {name}")[2] if word == "default" else ""
        return _FUNCTION_KEYS[word].format(name) + flaw if word in _FUNCTION_KEYS else key
    return key


def _function_key(sentence: str) -> str:
    for word, template in _FUNCTION_KEYS.items():
        if match := re.match(template.format('(".*")'), sentence, re.DOTALL):
            return " ".join([word, *match.groups()])
    return sentence
