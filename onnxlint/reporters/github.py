"""`--format github`: workflow commands, which GitHub Actions shows as annotations."""

from collections import Counter
from typing import TextIO

from onnxlint import Reporter, Result
from onnxlint.phrases import printable
from onnxlint.reporters import excerpts
from onnxlint.reporters.repository import Repository
from onnxlint.reporters.summary import summary

_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_SHOWN_PER_LEVEL = 10  # GitHub's limit for one step. The log has the others.
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def onnxlint_reporters() -> list[Reporter]:
    return [Reporter("github", write, signature=r"::(error|warning|notice) |No findings in \d")]


def write(result: Result, out: TextIO) -> None:
    repository = Repository()
    written: Counter[str] = Counter()

    def annotate(level: str, message: str, **properties: object) -> None:
        written[level] += 1
        pairs = (f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in properties.items() if v)
        command = printable(f"{level} {','.join(pairs)}::{message.translate(_IN_MESSAGE)}")
        print(f"::{command}", file=out)

    # The log shows a command's message alone, so each message names its model.
    for failure in result.failures:
        model = repository.path_of(failure.file)
        message = f"{excerpts.name(model)}: {excerpts.sentence(failure.message)}"
        annotate("error", message, file=model, title="onnxlint failed")
    for diagnostic in result.diagnostics:
        file, line = repository.anchor(diagnostic)
        model = excerpts.name(repository.path_of(diagnostic.file))
        message = f"{model}: " + "\n".join(excerpts.lines(diagnostic))
        annotate(_LEVELS[diagnostic.severity], message, file=file, line=line, title=diagnostic.rule)
    for unused in result.unused_suppressions:
        annotate("notice", excerpts.sentence(unused), title="unused suppression")
    if max(written.values(), default=0) > _SHOWN_PER_LEVEL:
        print(f"GitHub shows {_SHOWN_PER_LEVEL} annotations of a level; all are above.", file=out)
    print(summary(result), file=out)
