"""The rules, for `NAME/config.pbtxt` beside `NAME/VERSION/model.onnx`."""

from collections.abc import Callable

from onnxlint import Context, Model, rule
from onnxlint_triton import ensembles, interface, labels, requests
from onnxlint_triton.serving import Serving, find_serving


@rule("triton/invalid-config", on=Model, severity="error")
def invalid_config(model: Model, ctx: Context) -> None:
    """Triton cannot read config.pbtxt, whatever the model.

    It does not parse, a field is misspelt or out of place, an input or output lacks its name, data
    type or dims, or a `reshape` changes the number of elements. The other rules wait until it is
    mended.
    """
    if isinstance(found := find_serving(ctx), tuple):
        path, error = found
        message = f"{path.name} is invalid at line {error.line}: {error}"
        ctx.report(model, message, hint="correct that line", source=(path, error.line), unread=True)


@rule("triton/name-mismatch", on=Model, severity="error")
def name_mismatch(model: Model, ctx: Context) -> None:
    """The `name` in config.pbtxt is not that of its folder, so Triton does not load the model.

    Ignore this rule if the folder gets another name when it is deployed.
    """
    _check(ctx, interface.report_model_name)


@rule("triton/unknown-name", on=Model, severity="error")
def unknown_name(model: Model, ctx: Context) -> None:
    """config.pbtxt names an input or an output that the model lacks.

    Triton does not load it or, for the `output_name` of a state, every request fails.
    """
    _check(ctx, interface.report_names)


@rule("triton/missing-input", on=Model, severity="error")
def missing_input(model: Model, ctx: Context) -> None:
    """config.pbtxt lists some inputs and leaves out another, or marks the wrong one as optional.

    Triton fills in the inputs only if none is listed. Those that a sequence batcher or
    `batch_input` feeds count as listed. Outputs may be left out.
    """
    _check(ctx, interface.report_missing_inputs)


@rule("triton/type-mismatch", on=Model, severity="error")
def type_mismatch(model: Model, ctx: Context) -> None:
    """An input's or output's `data_type` is not the model's, so Triton does not load it.

    Nor does it load a model with an input or an output that is no tensor, such as the result of
    ZipMap, even if config.pbtxt leaves that one out.
    """
    _check(ctx, interface.report_types)


@rule("triton/dims-mismatch", on=Model, severity="error")
def dims_mismatch(model: Model, ctx: Context) -> None:
    """An input's or output's `dims`, or its `reshape`, are not the model's.

    With `max_batch_size` above 0 they leave out the first axis. A fixed axis needs its number. A
    free axis may have any number in an input, and must be -1 in an output.
    """
    _check(ctx, interface.report_dims)


@rule("triton/cannot-batch", on=Model, severity="error")
def cannot_batch(model: Model, ctx: Context) -> None:
    """`max_batch_size` allows a batch that the model cannot run.

    With a fixed first axis, Triton does not load the model. With a batch size baked in by tracing,
    it loads, and fails once two requests arrive together.
    """
    _check(ctx, requests.report_batching)


@rule("triton/batch-mixes-requests", on=Model, severity="error")
def batch_mixes_requests(model: Model, ctx: Context) -> None:
    """`dynamic_batching` joins requests along an axis whose rows the model mixes.

    One user's request then has a hand in another's answer, and only under load. A quantization
    scale that the rows share changes less, and is a warning.
    """
    _check(ctx, requests.report_mixing)


@rule("triton/unmet-requirement", on=Model, severity="error")
def unmet_requirement(model: Model, ctx: Context) -> None:
    """`dims` fix a size for which the model does not work, so it loads and every request fails."""
    _check(ctx, requests.report_fixed_sizes)


@rule("triton/missing-label-file", on=Model, severity="error")
def missing_label_file(model: Model, ctx: Context) -> None:
    """The file in `label_filename` is not in the model's folder, so Triton does not load it."""
    _check(ctx, labels.report_absent_labels)


@rule("triton/label-count-mismatch", on=Model, severity="error")
def label_count_mismatch(model: Model, ctx: Context) -> None:
    """The file in `label_filename` has another number of lines than the output has classes.

    Triton does not check this, and gives the wrong label or none.
    """
    _check(ctx, labels.report_labels)


@rule("triton/ensemble-mismatch", on=Model, severity="error")
def ensemble_mismatch(model: Model, ctx: Context) -> None:
    """An ensemble that has this model as a step maps tensors that do not fit.

    A name is unknown or left out, or two ends of a tensor differ in type or dims, and Triton does
    not load the ensemble. Or one ONNX model gives what the next does not take, and requests fail.
    """
    ensembles.report_ensembles(ctx)


def _check(ctx: Context, report: Callable[[Context, Serving], None]) -> None:
    if isinstance(serving := find_serving(ctx), Serving):
        report(ctx, serving)
