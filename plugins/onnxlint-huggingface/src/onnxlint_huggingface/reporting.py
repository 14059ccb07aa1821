"""From a pipeline's diagnosis to the findings of the model that is linted."""

from collections.abc import Sequence
from dataclasses import dataclass

from onnxlint import Context, Graph, Model, Value
from onnxlint_huggingface import ports
from onnxlint_huggingface.complaint import Complaint, whole
from onnxlint_huggingface.diagnosis import Diagnosis, load_if_readable
from onnxlint_huggingface.folder import Fault, Folder
from onnxlint_huggingface.foreign import TOKENIZER_FILES
from onnxlint_huggingface.pipelines import Pipeline, pipeline_of

# What these find shows that a whole file is another model's, which explains its other faults.
DECISIVE = ("foreign-tokenizer", "cache-mismatch")


@dataclass
class _Found:
    """What the rules of one model share. A run keeps many models, so this holds no tokenizer."""

    model: Model
    is_done: bool = False
    faults: Sequence[Fault] = ()
    complaints: Sequence[Complaint] = ()


def report_faults(ctx: Context) -> None:
    for message, path, line, hint, _ in _found(ctx).faults:
        source = path, line
        ctx.report(
            ctx.model, message, hint=hint, key=path.name, source=source, unread=True, about=path
        )


def report(ctx: Context, rule: str) -> None:
    complaints = _found(ctx).complaints
    # Of those that several models have, the linted one's points into it.
    chosen = {complaint.identity: complaint for complaint in reversed(complaints)}
    chosen |= {c.identity: c for c in reversed(complaints) if _model_of(c) is ctx.model}
    for complaint in reversed(chosen.values()):
        if complaint.rule != rule:
            continue
        causes = (c for c in chosen.values() if c.rule != rule and _explains(c, complaint))
        cause = next(causes, complaint)
        ctx.report(
            _subject(ctx, complaint),
            complaint.message,
            hint=complaint.hint,
            key=complaint.key,
            cause=_subject(ctx, cause),
            source=complaint.source,
            severity=complaint.severity,
            figure=complaint.figure,
            about=complaint.about,
            mismatches=complaint.mismatches,
        )


def _found(ctx: Context) -> _Found:
    found, path = ctx.cached(_Found), ctx.model.path
    if path and not found.is_done:
        folder = Folder(path.parent)
        # A plain model may lie beside another program's config.json.
        if folder.is_recognized or ports.find_input(ctx.model, "input_ids", *ports.MEDIA):
            found.faults = folder.faults
        found.complaints = _complaints(ctx, pipeline_of(path, folder), folder)
        found.is_done = True
    return found


def _complaints(ctx: Context, pipeline: Pipeline, folder: Folder) -> list[Complaint]:
    loaded = {part: load_if_readable(ctx, file) for part, file in pipeline.files.items()}
    models = {part: model for part, model in loaded.items() if model}
    # The models of a pipeline are linted one after another, and share what the first found.
    made = next(iter(models.values()), ctx.model).cached(_by_pipeline)
    if (key := tuple(models.values())) not in made:
        made[key] = Diagnosis(ctx, pipeline, models, folder).complaints
    return made[key]


def _by_pipeline(model: Model) -> dict[tuple[Model, ...], list[Complaint]]:
    return {}


def _explains(cause: Complaint, complaint: Complaint) -> bool:
    if cause.rule not in DECISIVE or not (cause.about and complaint.about):
        return False
    return (
        cause.about == complaint.about
        or {cause.about.name, complaint.about.name} <= TOKENIZER_FILES
    )


def _model_of(complaint: Complaint) -> Model | None:
    subject = complaint.subject
    if isinstance(subject, str):
        return None
    model: Model = subject.model if isinstance(subject, Graph) else subject.graph.model
    return model


def _subject(ctx: Context, complaint: Complaint) -> Value | Graph | str:
    """A part of another model is named with its file."""
    subject, model = complaint.subject, _model_of(complaint)
    if isinstance(subject, str) or model is ctx.model or not (model and model.path):
        return subject
    return f"{whole(model.path)}/{subject.location}"
