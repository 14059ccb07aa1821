"""What an image processor or a feature extractor makes, against the input that it feeds."""

from collections.abc import Iterator
from typing import NamedTuple

from onnxlint import Context, Value
from onnxlint_huggingface import ports
from onnxlint_huggingface.entries import Entry

# With any of these, the size after resizing depends on the image, or is rounded or padded.
_ADJUSTMENTS = (
    *("do_pad", "keep_aspect_ratio", "max_size", "size_divisor", "size_divisibility"),
    "ensure_multiple_of",
)


class Product(NamedTuple):
    """Some sizes of what the preprocessor makes."""

    entry: Entry
    told: str
    sizes: dict[int, int]  # By axis.


def report_preprocessor(ctx: Context, processor: Entry) -> None:
    for value in ctx.model.fed_inputs:
        shape = ports.shape_of(value)
        if value.name == "pixel_values" and len(shape) in (4, 5):
            is_last = shape[-1] in (1, 3, 4) and shape[-3] not in (1, 3, 4)
            channels, height, width = (-1, -3, -2) if is_last else (-3, -2, -1)
            _report(ctx, value, list(_channels(processor, channels)))
            _report(ctx, value, list(_image_sizes(processor, height, width)))
        elif value.name in ("input_features", "input_values") and len(shape) == 3:
            for product in _audio_sizes(processor):
                _report(ctx, value, [product])


def _report(ctx: Context, value: Value, candidates: list[Product]) -> None:
    """Where the file leaves open which of several it makes, one that fits is enough."""
    refusals = [ports.refusal(ctx.model, value, each.sizes) for each in candidates]
    if refusals and all(refusals):
        entry, told, _ = candidates[0]
        ctx.report(
            value,
            f"{entry.name} gives {told}, but {refusals[0]}",
            hint="ship the preprocessor_config.json that the model was exported with",
            key=entry.name,
            source=entry.source,
        )


def _channels(processor: Entry, axis: int) -> Iterator[Product]:
    mean = processor["image_mean"]
    if len(mean) and processor["do_normalize"].value is not False:
        yield Product(mean, f"{len(mean)} channel{'s' * (len(mean) > 1)}", {axis: len(mean)})


def _image_sizes(processor: Entry, height: int, width: int) -> Iterator[Product]:
    for entry in _last_steps(processor):
        side = entry if entry.number else entry["shortest_edge"] if len(entry) == 1 else Entry()
        high, wide = entry["height"].number or side.number, entry["width"].number or side.number
        if high and wide:
            yield Product(entry, f"images of {high} by {wide}", {height: high, width: wide})


def _last_steps(processor: Entry) -> list[Entry]:
    """The settings that may decide the final size. Each class has its own default for cropping."""
    if processor["do_pad"].value and processor["pad_size"]:
        return [processor["pad_size"]] if len(processor["pad_size"]) else []
    crops = processor["do_center_crop"].value
    steps = [processor["crop_size"]] if processor["crop_size"] and crops is not False else []
    is_adjusted = any(processor[key].value for key in _ADJUSTMENTS)
    if crops or is_adjusted or processor["do_resize"].value is False:
        return steps if crops else []
    return [*steps, processor["size"]]


def _audio_sizes(extractor: Entry) -> Iterator[Product]:
    def product(key: str, noun: str, axis: int, factor: int = 1) -> Iterator[Product]:
        if size := (extractor[key].number or 0) * factor:
            yield Product(extractor[key], f"{size} {noun}", {axis: size})

    match extractor["feature_extractor_type"].value:
        case "WhisperFeatureExtractor":
            yield from product("feature_size", "mel bins", 1)
            # The file's `nb_max_frames` is a record of this, and is not read back.
            seconds, hop = extractor["chunk_length"], extractor["hop_length"].number or 160
            if (
                frames := (seconds.number or 0)
                * (extractor["sampling_rate"].number or 16000)
                // hop
            ):
                yield Product(seconds, f"{frames} frames", {2: frames})
        case "ASTFeatureExtractor":
            yield from product("max_length", "frames", 1)
            yield from product("num_mel_bins", "mel bins", 2)
        case "Speech2TextFeatureExtractor":
            yield from product("num_mel_bins", "mel bins", 2)
        case "SeamlessM4TFeatureExtractor":
            yield from product("num_mel_bins", "features", 2, extractor["stride"].number or 2)
