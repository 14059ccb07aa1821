"""Protobuf strings as Python text."""


def text(field: str | bytes) -> str:
    """Protobuf hands back bytes for a string field that is not valid UTF-8."""
    return field if isinstance(field, str) else field.decode("utf-8", "backslashreplace")
