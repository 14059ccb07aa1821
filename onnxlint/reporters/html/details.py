"""What the HTML report keeps of each model, while that is in memory."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from onnxlint import Assessment, Findings, Model, Node, Tensor, Value
from onnxlint.describe.drawing.overview import overview, requirements_caveat
from onnxlint.describe.drawing.sketch import Sketch, sketch
from onnxlint.describe.drawing.tables import Table
from onnxlint.describe.proofs import Proof, proofs
from onnxlint.describe.summary import Summary
from onnxlint.phrases import byte_size, counted, listed, shortened
from onnxlint.reporters.html.pipelines import Passage, passages

# What is kept of one model, however large it is.
MOST_SKETCHES = 200
_MOST_ROWS = 300
_WIDEST_CELL = 300


class Answer(NamedTuple):
    """Whether a model runs on a target."""

    word: str
    tone: str  # A severity, "clean" or "unknown".
    note: str = ""


class Details(NamedTuple):
    """What the page shows of a model besides its findings."""

    headline: str
    tables: Sequence[Table]
    requirements: Sequence[str]
    caveat: str  # Why the requirements may not be all.
    answers: Mapping[str, Answer]  # By the target's name and version.
    sketches: Mapping[str, Sketch]  # By fingerprint.
    undrawn: int  # The findings that would have a picture, but for `MOST_SKETCHES`.
    proofs: Mapping[str, Proof]  # By question.
    passages: Sequence[Passage]


def details(model: Model, findings: Findings) -> Details:
    facts = Summary(model)
    nodes, parameters = counted(facts.nodes, "node"), counted(facts.weights.parameters, "parameter")
    subjects = ((found, findings.subjects[found.fingerprint]) for found in findings)
    drawable = [(found, at) for found, at in subjects if isinstance(at, Node | Value | Tensor)]
    assessments = (Assessment(target, model) for target in findings.targets)
    return Details(
        f"{nodes} · {parameters} · {byte_size(facts.files.bytes)}",
        list(map(_bounded, overview(facts, "Model"))),
        [shortened(need.text, _WIDEST_CELL) for need in model.requirements if not need.is_trivial],
        shortened(requirements_caveat(facts), _WIDEST_CELL),
        {assessment.label: _answer(assessment) for assessment in assessments},
        {found.fingerprint: sketch(at, found.message) for found, at in drawable[:MOST_SKETCHES]},
        len(drawable[MOST_SKETCHES:]),
        {question: _brief(proof) for question, proof in proofs(facts).items()},
        list(passages(findings.connections)),
    )


def _answer(assessment: Assessment) -> Answer:
    def naming(effect: str) -> str:
        """The operators in the way or, if it is the model as a whole, the reasons."""
        obstacles = assessment.of(effect)
        names = dict.fromkeys(obstacle.operator for obstacle in obstacles if obstacle.operator)
        reasons = dict.fromkeys(obstacle.verdict.reason for obstacle in obstacles)
        return shortened(listed(names, most=3) or "; ".join(reasons), _WIDEST_CELL)

    if refused := naming("error"):
        return Answer("no", "error", refused)
    if wrong := naming("wrong-result"):
        return Answer("wrong results", "warning", wrong)
    if doubted := naming("unverified"):
        return Answer("maybe", "warning", doubted)
    if unknown := dict.fromkeys(node.operator for node in assessment.unknown):
        return Answer("unknown", "unknown", shortened(listed(unknown, most=3), _WIDEST_CELL))
    if split := assessment.split:
        share = f"{split.moved:,} of {counted(split.nodes, 'node')} on the CPU"
        return Answer("CPU only" if split.moved == split.nodes else "partly", "warning", share)
    return Answer("yes", "clean")


def _brief(proof: Proof) -> Proof:
    return proof._replace(note=shortened(proof.note, 2 * _WIDEST_CELL))


def _bounded(table: Table) -> Table:
    rows = [[shortened(cell, _WIDEST_CELL) for cell in row] for row in table.rows[:_MOST_ROWS]]
    note = shortened(table.note, _WIDEST_CELL)
    if len(table.rows) > _MOST_ROWS:
        note = f"`onnxlint info` shows {counted(len(table.rows) - _MOST_ROWS, 'more row')}."
    return table._replace(rows=rows, note=note)
