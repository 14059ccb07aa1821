"""Protobuf's text format, read without a schema and with the line of each field.

Protobuf's tokenizer does the lexing. Its `Parse` keeps no lines, and needs Triton's whole schema:
even with `allow_unknown_field`, it refuses the usual `instance_group [ { ... } ]`.
"""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

from google.protobuf import text_format

DEEPEST = 32
_CLOSING = {"{": "}", "<": ">"}
_TRUTHS = {"true": True, "True": True, "t": True, "1": True}
_TRUTHS |= {"false": False, "False": False, "f": False, "0": False}


class InvalidError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Word(str):
    """A number, a truth value or the name of an enum's member: a value without quotes."""


class Field(NamedTuple):
    """A value with its name. Each element of a list is a field of its own."""

    name: str
    line: int
    value: "str | list[Field]"

    @property
    def fields(self) -> list["Field"]:
        if isinstance(self.value, str):
            raise self.invalid("fields in braces")
        return self.value

    def all(self, name: str) -> list["Field"]:
        return [field for field in self.fields if field.name == name]

    def one(self, name: str) -> "Field | None":
        found = self.all(name)
        if found[1:]:
            raise InvalidError(found[1].line, f"{name} is given twice")
        return found[0] if found else None

    def text(self, name: str) -> str:
        return field.as_text() if (field := self.one(name)) else ""

    def number(self, name: str) -> int:
        return field.as_number() if (field := self.one(name)) else 0

    def flag(self, name: str) -> bool:
        field = self.one(name)
        if field and not (isinstance(field.value, Word) and field.value in _TRUTHS):
            raise field.invalid("true or false")
        return bool(field and _TRUTHS[str(field.value)])

    def line_of(self, name: str) -> int:
        return next(iter(self.all(name)), self).line

    def as_text(self) -> str:
        if isinstance(self.value, Word | list):
            raise self.invalid("text in quotes")
        return self.value

    def as_number(self) -> int:
        try:
            return text_format.ParseInteger(
                self.value if isinstance(self.value, Word) else "", is_signed=True, is_long=True
            )
        except ValueError:
            raise self.invalid("a whole number") from None

    def refuse_misspellings(self, known: Iterable[str]) -> None:
        """A name that is like none of these may be one of a newer Triton."""
        for field in self.fields:
            meant = get_close_matches(field.name[:100], known, n=1, cutoff=0.8)
            if meant and meant != [field.name]:
                problem = f"there is no field {field.name}; did you mean {meant[0]}?"
                raise InvalidError(field.line, problem)

    def invalid(self, wanted: str) -> InvalidError:
        return InvalidError(self.line, f"{self.name} takes {wanted}")


def parse(text: str) -> Field:
    parser = _Parser(text)
    try:
        return Field("", 1, parser.fields("", 0))
    except text_format.ParseError as error:
        # The tokenizer's own message repeats the place and the whole line.
        raise InvalidError(parser.line, str(error).rpartition("': ")[2][:200]) from None


class _Parser:
    def __init__(self, text: str) -> None:
        self.line = 0
        self._tokens = text_format.Tokenizer(self._counted(text.rstrip().split("\n")))

    def _counted(self, lines: Iterable[str]) -> Iterable[str]:
        """The tokenizer takes a line only when it needs one, so the last one holds its token."""
        for line in lines:
            self.line += 1
            yield line

    def fields(self, closing: str, depth: int) -> list[Field]:
        tokens, found = self._tokens, []
        while tokens.token != closing:
            if not tokens.token.isidentifier():
                raise self._unexpected(f'a field or "{closing}"' if closing else "a field")
            line, name = self.line, tokens.ConsumeIdentifier()
            has_colon = tokens.TryConsume(":")
            if tokens.TryConsume("["):
                found += self._elements(name, has_colon, depth)
            else:
                found.append(Field(name, line, self._value(has_colon, depth)))
            if not tokens.TryConsume(","):
                tokens.TryConsume(";")
        tokens.NextToken()
        return found

    def _elements(self, name: str, has_colon: bool, depth: int) -> list[Field]:
        found: list[Field] = []
        while not self._tokens.TryConsume("]"):
            if found and not self._tokens.TryConsume(","):
                raise self._unexpected('"," or "]"')
            found.append(Field(name, self.line, self._value(has_colon, depth)))
        return found

    def _value(self, has_colon: bool, depth: int) -> str | list[Field]:
        tokens = self._tokens
        if (token := tokens.token) in _CLOSING:
            if depth == DEEPEST:
                raise InvalidError(self.line, f"it is nested more than {DEEPEST} deep")
            tokens.NextToken()
            return self.fields(_CLOSING[token], depth + 1)
        if not has_colon:
            raise self._unexpected('"{", or ":" after the name')
        if token.startswith(("'", '"')):
            return tokens.ConsumeByteString().decode(errors="replace")
        if not (token[:1].isalnum() or token.startswith(("-", "."))):
            raise self._unexpected("a value")
        tokens.NextToken()
        return Word(token)

    def _unexpected(self, wanted: str) -> InvalidError:
        found = repr(self._tokens.token[:40]) if self._tokens.token else "the end"
        return InvalidError(self.line, f"expected {wanted}, and found {found}")
