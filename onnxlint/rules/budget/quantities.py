"""Sizes and counts as people write them in options, such as "50 MB" and "1.5B"."""

import re
from decimal import Decimal
from typing import Any

# A comma must group thousands: "1,5 GB" is refused, not read as 15.
_NUMBER = r"((?:\d{1,18}|[1-9]\d{0,2}(?:[,_ ]\d{3}){1,5})(?:\.\d{1,9})?)"
# Each opens with a comment, which the user reads when a value does not match.
SIZE = rf'(?#a size such as "50 MB" or "1.5 GiB")^\s*{_NUMBER}\s*((?i:[kmgt]i?b?|b|bytes?)?)\s*$'
COUNT = rf'(?#a count such as "25M" or "1.5B")^\s*{_NUMBER}\s*((?i:[kmbgt])?)\s*$'


def to_bytes(written: float | str) -> int:
    number, unit = _split(written, SIZE)
    base = 1024 if "i" in unit else 1000
    return int(number * base ** "bkmgt".index(unit[:1]))


def to_count(written: float | str) -> int:
    number, unit = _split(written, COUNT)
    return int(number * 1000 ** ["", "k", "m", "g", "t"].index(unit.replace("b", "g")))


def constraint(**limits: Any) -> object:
    """For `Annotated`."""
    import msgspec

    return msgspec.Meta(**limits)


def _split(written: float | str, pattern: str) -> tuple[Decimal, str]:
    if not isinstance(written, str):
        return Decimal(written), ""
    [(number, unit)] = re.findall(pattern, written)
    return Decimal(re.sub("[,_ ]", "", number)), unit.casefold()
