"""Clauses on which attributes and inputs are given, to what words, and at what length."""

from collections.abc import Callable

from onnxlint.clauses.conditions import Tolerated
from onnxlint.inference.context import InferenceContext
from onnxlint.observations import AttributeFault, Fault
from onnxlint.phrases import counted, listed, nearest, quoted

Count = tuple[int, str]  # A number, and where it comes from: `(2, "one for each spatial axis")`.


class Choices:
    """The words that a string attribute may be: `Choices(mode="DCR CRD")`."""

    def __init__(self, **choices: str) -> None:
        self.names = {name: words.split() for name, words in choices.items()}

    def __call__(self, op: InferenceContext) -> None:
        for name, words in self.names.items():
            value = op.attr(name, ())
            for word in dict.fromkeys(value) if isinstance(value, tuple) else [value]:
                if word not in words:
                    raise unknown_choice(op, name, word, words)


def unknown_choice(op: InferenceContext, name: str, word: str, words: list[str]) -> Fault:
    choices = listed(map(quoted, words), "or", most=12)
    match = nearest(word, words)
    return AttributeFault(
        f"has {quoted(word)} as {name}, but at opset {op.node.opset} takes {choices}",
        f"did you mean {quoted(match)}?" if match else f"set {name} to one of those",
        key=name,
    )


class Lengths:
    """How long lists must be, be they attributes or inputs.

    Each is held to another list, given by its name, or to a function that counts.
    """

    def __init__(self, **lengths: str | Callable[[InferenceContext], Count | None]) -> None:
        self.names = lengths

    def __call__(self, op: InferenceContext) -> None:
        for name, measure in self.names.items():
            length = op.list_length(name)
            if length is None:
                continue
            count = _as_many_as(op, measure) if isinstance(measure, str) else measure(op)
            if count and not self.fits(length, count[0]):
                raise wrong_length(op, name, length, count)

    def fits(self, length: int, needed: int) -> bool:
        return length == needed


class LengthsAtLeast(Lengths):
    """Lists whose surplus runtimes ignore: too short is an error, and too long a warning."""

    def __call__(self, op: InferenceContext) -> None:
        super().__call__(op)
        Tolerated(Lengths(**self.names))(op)

    def fits(self, length: int, needed: int) -> bool:
        return length >= needed


def wrong_length(op: InferenceContext, name: str, length: int, count: Count) -> Fault:
    return fault_for(op, name)(
        f"has {counted(length, 'value')} in {op.label(name)}, but needs {count[0]:,}: {count[1]}",
        f"give {name} {counted(count[0], 'value')}",
        key=name,
    )


def _as_many_as(op: InferenceContext, other: str) -> Count | None:
    length = op.list_length(other)
    return None if length is None else (length, f"as many as in {other}")


class Requires:
    """Attributes or inputs that the schema calls optional, but that are needed."""

    def __init__(self, *names: str, reason: str = "") -> None:
        self.names = names
        self.reason = reason

    def __call__(self, op: InferenceContext) -> None:
        for name in self.names:
            if not op.has(name):
                message = f"needs {name} {self.reason}".rstrip() + ", but has none"
                raise AttributeFault(message, f"give it {name}", key=name)


class OneOf:
    """Attributes or inputs of which exactly one is given."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def __call__(self, op: InferenceContext) -> None:
        given = [name for name in self.names if op.has(name)]
        if len(given) != 1:
            raise AttributeFault(
                f"needs exactly one of {listed(self.names)}, but has {listed(given) or 'none'}",
                "keep one" if given else f"give it {listed(self.names, 'or')}",
            )


def no_gaps(op: InferenceContext) -> None:
    """For a variadic list of inputs, in which the checker lets a name be empty."""
    if None in op.node.inputs:
        message = f"has an empty name as input {op.node.inputs.index(None)}"
        raise Fault(message, "remove it: none of these inputs is optional")


def per_axis(times: int = 1) -> Callable[[InferenceContext], Count | None]:
    """Counts the axes that the node names, or else those of its first input."""

    def count(op: InferenceContext) -> Count | None:
        each = f"{'one' if times == 1 else 'two'} for each"
        if op.has("axes"):
            axes, source = op.list_length("axes"), "of its axes"
        else:
            axes, source = op.rank(), f"axis of {op.describe(0)}"
        return None if axes is None else (times * axes, f"{each} {source}")

    return count


def fault_for(op: InferenceContext, name: str) -> type[Fault]:
    return AttributeFault if op.position(name) is None else Fault
