"""The rules. Each is silent where its file is absent, or does not describe this model."""

from onnxlint import Context, Model, rule
from onnxlint_huggingface import cache, genai, labels, preprocessing, tokens
from onnxlint_huggingface.folder import Folder


@rule("huggingface/invalid-file", on=Model, severity="error")
def invalid_file(model: Model, ctx: Context) -> None:
    """A tokenizer or configuration file beside the model cannot be read.

    It is not JSON, is not UTF-8, or is a Git LFS pointer. The other rules take it as absent.
    """
    for message, path, line, hint in Folder.of(ctx).faults:
        ctx.report(model, message, hint=hint, key=path.name, source=(path, line), unread=True)


@rule("huggingface/id-out-of-range", on=Model, severity="error")
def id_out_of_range(model: Model, ctx: Context) -> None:
    """The tokenizer or the configuration has a token id that the model's embedding lacks.

    The run fails on any text with that token. Mostly tokens were added without resizing the
    embedding, or the tokenizer is another model's. An embedding with spare rows is no fault.
    """
    folder = Folder.of(ctx)
    for embedding in tokens.embeddings(model, folder):
        tokens.report_tokenizer(ctx, folder, embedding)
        tokens.report_special_ids(ctx, folder, embedding)


@rule("huggingface/max-length-too-large", on=Model, severity="error")
def max_length_too_large(model: Model, ctx: Context) -> None:
    """The tokenizer truncates or pads to a length that the model does not take.

    Short texts work, and the first long one fails. The huge number that `model_max_length` holds
    when it is not set is no fault.
    """
    tokens.report_lengths(ctx, Folder.of(ctx))


@rule("huggingface/label-count-mismatch", on=Model, severity="error")
def label_count_mismatch(model: Model, ctx: Context) -> None:
    """`id2label` in config.json has another length than the classifier's output.

    Predictions then get the wrong name, or none. A detector may have one class more: "no object".
    """
    labels.report_labels(ctx, Folder.of(ctx))


@rule("huggingface/preprocessor-mismatch", on=Model, severity="error")
def preprocessor_mismatch(model: Model, ctx: Context) -> None:
    """The image processor or the feature extractor makes a shape that the model does not take.

    The size after resizing, cropping and padding, the channels, the mel bins and the frames are
    held against the input's fixed sizes and against what the model requires of its free ones.
    """
    preprocessing.report_preprocessor(ctx, Folder.of(ctx)["preprocessor_config.json"])


@rule("huggingface/cache-mismatch", on=Model, severity="error")
def cache_mismatch(model: Model, ctx: Context) -> None:
    """A configuration's layers, key-value heads or head size are not those of the cache inputs.

    Callers build the first, empty cache from config.json or genai_config.json, and the model then
    refuses it.
    """
    folder = Folder.of(ctx)
    cache.report_config(ctx, folder["config.json"])
    genai.report_cache(ctx, genai.part_of(model, folder["genai_config.json"]))


@rule("huggingface/unknown-name", on=Model, severity="error")
def unknown_name(model: Model, ctx: Context) -> None:
    """genai_config.json names an input or an output that the model lacks.

    ONNX Runtime GenAI does without some inputs, such as `position_ids`. Such a name is reported
    only if it leaves an input of the model unfed.
    """
    genai.report_names(ctx, genai.part_of(model, Folder.of(ctx)["genai_config.json"]))
