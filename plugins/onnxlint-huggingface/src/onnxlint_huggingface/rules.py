"""The rules. Each is silent where its file is absent, or does not describe this model."""

from onnxlint import Context, Model, rule
from onnxlint_huggingface.reporting import DECISIVE, report, report_faults

_CONNECTION = "huggingface/connection-mismatch"
_WHOLE_FILES = [_CONNECTION, *(f"huggingface/{name}" for name in DECISIVE)]


@rule("huggingface/invalid-file", on=Model, severity="error")
def invalid_file(model: Model, ctx: Context) -> None:
    """A tokenizer or configuration file beside the model cannot be read.

    It is not JSON, is not UTF-8, or is a Git LFS pointer. The other rules take it as absent.
    """
    report_faults(ctx)


@rule(_CONNECTION, on=Model, severity="error")
def connection_mismatch(model: Model, ctx: Context) -> None:
    """A model's output does not fit the input of the folder's model that it is fed to.

    Mostly one file is from another checkpoint, another precision or an earlier export. The finding
    is about the file that disagrees with the rest. Sizes and values that you declare are carried
    from one model to the next.
    """
    report(ctx, "connection-mismatch")


@rule("huggingface/missing-part", on=Model, severity="error")
def missing_part(model: Model, ctx: Context) -> None:
    """The folder lacks a model that its configuration needs, such as a decoder's encoder.

    An encoder without a decoder has uses of its own, and is a warning.
    """
    report(ctx, "missing-part")


@rule("huggingface/weights-differ", on=Model, severity="warning", defers_to=["huggingface"])
def weights_differ(model: Model, ctx: Context) -> None:
    """Two decoders of one network hold other values for the same weights.

    One is left from an earlier export. They run, and the text goes wrong after the first token.
    """
    report(ctx, "weights-differ")


@rule("huggingface/foreign-tokenizer", on=Model, severity="error")
def foreign_tokenizer(model: Model, ctx: Context) -> None:
    """The tokenizer lacks the special tokens that the settings name, so it is another model's.

    The model runs, and its ids stand for the wrong words. If the tokenizer has the size of the
    model's vocabulary, the finding is about the file with those settings.
    """
    report(ctx, "foreign-tokenizer")


@rule("huggingface/id-out-of-range", on=Model, severity="error", defers_to=_WHOLE_FILES)
def id_out_of_range(model: Model, ctx: Context) -> None:
    """The tokenizer or the configuration has a token id that the model's embedding lacks.

    The run fails on any text with that token. Mostly tokens were added without resizing the
    embedding, or the tokenizer is another model's. An embedding with spare rows is no fault. A
    special token that the tokenizer never inserts, or one that is only suppressed, is a warning.
    """
    report(ctx, "id-out-of-range")


@rule("huggingface/max-length-too-large", on=Model, severity="error", defers_to=_WHOLE_FILES)
def max_length_too_large(model: Model, ctx: Context) -> None:
    """The tokenizer or generation reaches a length that the model does not take.

    Short texts work, and the first long one fails. The huge number that `model_max_length` holds
    when it is not set is no fault.
    """
    report(ctx, "max-length-too-large")


@rule("huggingface/label-count-mismatch", on=Model, severity="error", defers_to=_WHOLE_FILES)
def label_count_mismatch(model: Model, ctx: Context) -> None:
    """`id2label` in config.json has another length than the classifier's output.

    Predictions then get the wrong name, or none. A detector may have one class more: "no object".
    """
    report(ctx, "label-count-mismatch")


@rule("huggingface/preprocessor-mismatch", on=Model, severity="error", defers_to=_WHOLE_FILES)
def preprocessor_mismatch(model: Model, ctx: Context) -> None:
    """The image processor or the feature extractor makes a shape that the model does not take.

    The size after resizing, cropping and padding, the channels, the mel bins and the frames are
    held against the input's fixed sizes and against what the model requires of its free ones. For
    an image processor whose steps are not known, it is a warning that none of its sizes fits.
    """
    report(ctx, "preprocessor-mismatch")


@rule("huggingface/cache-mismatch", on=Model, severity="error", defers_to=[_CONNECTION])
def cache_mismatch(model: Model, ctx: Context) -> None:
    """A configuration's layers, key-value heads or head size are not those of the cache inputs.

    Callers build the first, empty cache from config.json or genai_config.json, and the model then
    refuses it.
    """
    report(ctx, "cache-mismatch")


@rule("huggingface/unknown-name", on=Model, severity="error", defers_to=[_CONNECTION])
def unknown_name(model: Model, ctx: Context) -> None:
    """genai_config.json names an input or an output that the model lacks.

    ONNX Runtime GenAI does without some inputs, such as `position_ids`. Such a name is reported
    only if it leaves an input of the model unfed.
    """
    report(ctx, "unknown-name")
