"""`id2label` against a classifier's output."""

import re
from collections.abc import Iterator

from onnxlint import Model, Value
from onnxlint_huggingface.complaint import Complaint
from onnxlint_huggingface.entries import Entry
from onnxlint_huggingface.tokens import vocabulary_sizes

# Other heads have logits that are no classes, and often an `id2label` that nobody reads.
_CLASSIFIER = re.compile("Classif|ObjectDetection|For(Semantic)?Segmentation|ViltForQuestion")
_FEATURES = re.compile("hidden|embed|pool|feature")


def miscounted_labels(model: Model, config: Entry) -> Iterator[Complaint]:
    labels, kind = config["id2label"], " ".join(str(e.value) for e in config["architectures"])
    if not len(labels) or (kind and not _CLASSIFIER.search(kind)) or model.caches:
        return
    logits = _logits(model, kind)
    if not (logits and logits.type and (shape := logits.type.shape)):
        return
    classes = shape[1 if len(shape) == 4 else -1]  # A segmenter's are channels.
    fitting = {len(labels), *vocabulary_sizes(config)}
    if "Detection" in kind or any(value.name == "pred_boxes" for value in model.graph.outputs):
        fitting.add(len(labels) + 1)  # For "no object".
    if isinstance(classes, int) and classes not in fitting:
        yield Complaint(
            "label-count-mismatch",
            logits,
            f'id2label has a length of {len(labels)}, but "{logits.name}" {logits.type} has '
            f"{classes} for the classes",
            hint="ship the config.json that the model was exported with",
            source=labels.source,
            figure=abs(classes - len(labels)),
        )


def _logits(model: Model, kind: str) -> Value | None:
    outputs = model.graph.outputs
    if len(outputs) == 1 and "Classification" in kind and not _FEATURES.search(outputs[0].name):
        return outputs[0]
    return next((value for value in outputs if value.name == "logits"), None)
