"""How domains, operators and sizes are written."""

from functools import lru_cache

ML = "ai.onnx.ml"
MICROSOFT = "com.microsoft"
# What exporters write when they mean "unknown". As names they would declare all such sizes equal.
_PLACEHOLDER_NAMES = frozenset({"?", "None", "none", "null", "-1", "*", "unknown"})


def normal_domain(domain: str) -> str:
    """The default domain has two spellings; the index uses the empty one."""
    return "" if domain == "ai.onnx" else domain


def domain_label(domain: str) -> str:
    return domain or "ai.onnx"


def qualified(domain: str, op_type: str) -> str:
    """`Conv`, or `com.microsoft::Attention`."""
    return f"{domain}::{op_type}" if domain else op_type


def split_qualified(name: str) -> tuple[str, str]:
    domain, _, op_type = name.rpartition("::")
    return normal_domain(domain), op_type


@lru_cache(maxsize=1024)
def spellings(domain: str, op_type: str) -> tuple[str, ...]:
    """Every pattern that selects this operator in `ops=` and in options."""
    label = domain_label(domain)
    return qualified(domain, op_type), f"{label}::{op_type}", f"{label}::*"


def is_placeholder(number: int, name: str) -> bool:
    """Whether a declared size is a stand-in for "unknown", such as -1 or `?`."""
    return number < 0 or name in _PLACEHOLDER_NAMES
