"""Clauses on which attributes and inputs are given, to what words, and at what length."""

from collections.abc import Callable

from onnxlint.inference.contracts.clauses.conditions import Tolerated
from onnxlint.inference.contracts.clauses.named import (
    is_given,
    label,
    length_of,
    position_of,
)
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site
from onnxlint.phrases import counted, listed, nearest, quoted

Count = tuple[int, str]  # A number, and where it comes from: `(2, "one for each spatial axis")`.


class Choices:
    """The words that a string attribute may be: `Choices(mode="DCR CRD")`."""

    def __init__(self, **choices: str) -> None:
        self.names = {name: words.split() for name, words in choices.items()}

    def __call__(self, site: Site) -> None:
        for name, words in self.names.items():
            value = site.attr(name, ())
            for word in value if isinstance(value, tuple) else [value]:
                if word not in words:
                    raise unknown_choice(site, name, word, words)


def unknown_choice(site: Site, name: str, word: str, words: list[str]) -> Fault:
    choices = listed(map(quoted, words), "or", most=12)
    match = nearest(word, words)
    return Fault(
        Kind.ATTRIBUTE_VALUE,
        f"has {quoted(word)} as {name}, but at opset {site.node.opset} takes {choices}",
        f"did you mean {quoted(match)}?" if match else f"set {name} to one of those",
    )


class Lengths:
    """How long lists must be, be they attributes or inputs.

    Each is held to another list, given by its name, or to a function that counts.
    """

    def __init__(self, **lengths: str | Callable[[Site], Count | None]) -> None:
        self.names = lengths

    def __call__(self, site: Site) -> None:
        for name, measure in self.names.items():
            length = length_of(site, name)
            if length is None:
                continue
            count = _as_many_as(site, measure) if isinstance(measure, str) else measure(site)
            if count and not self.fits(length, count[0]):
                raise wrong_length(site, name, length, count)

    def fits(self, length: int, needed: int) -> bool:
        return length == needed


class LengthsAtLeast(Lengths):
    """Lists whose surplus runtimes ignore: too short is an error, and too long a warning."""

    def __call__(self, site: Site) -> None:
        super().__call__(site)
        Tolerated(Lengths(**self.names))(site)

    def fits(self, length: int, needed: int) -> bool:
        return length >= needed


def wrong_length(site: Site, name: str, length: int, count: Count) -> Fault:
    return Fault(
        kind_for(site, name),
        f"has {counted(length, 'value')} in {label(site, name)}, but needs {count[0]:,}: "
        f"{count[1]}",
        f"give {name} {counted(count[0], 'value')}",
    )


def _as_many_as(site: Site, other: str) -> Count | None:
    length = length_of(site, other)
    return None if length is None else (length, f"as many as in {other}")


class Requires:
    """Attributes or inputs that the schema calls optional, but that are needed."""

    def __init__(self, *names: str, reason: str = "") -> None:
        self.names = names
        self.reason = reason

    def __call__(self, site: Site) -> None:
        for name in self.names:
            if not is_given(site, name):
                message = f"needs {name} {self.reason}".rstrip() + ", but has none"
                raise Fault(Kind.ATTRIBUTE_VALUE, message, f"give it {name}")


class OneOf:
    """Attributes or inputs of which exactly one is given."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def __call__(self, site: Site) -> None:
        given = [name for name in self.names if is_given(site, name)]
        if len(given) != 1:
            raise Fault(
                Kind.ATTRIBUTE_VALUE,
                f"needs exactly one of {listed(self.names)}, but has {listed(given) or 'none'}",
                "keep one" if given else "give it one",
            )


def no_gaps(site: Site) -> None:
    """For a variadic list of inputs, in which the checker lets a name be empty."""
    if None in site.node.inputs:
        message = f"has an empty name as input {site.node.inputs.index(None)}"
        raise Fault(Kind.OPERAND, message, "remove it: none of these inputs is optional")


def kind_for(site: Site, name: str) -> Kind:
    return Kind.ATTRIBUTE_VALUE if position_of(site, name) is None else Kind.OPERAND
