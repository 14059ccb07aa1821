"""What an image processor or a feature extractor makes, against the input that it feeds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from onnxlint import Model, Value
from onnxlint_huggingface import ports
from onnxlint_huggingface.complaint import Complaint
from onnxlint_huggingface.entries import Entry
from onnxlint_huggingface.folder import Folder

# With any of these, the size after resizing depends on the image, or is rounded or padded.
_ADJUSTMENTS = (
    *("do_pad", "keep_aspect_ratio", "max_size", "size_divisor", "size_divisibility"),
    "ensure_multiple_of",
)
# The processors that are known to resize, crop and pad in that order, and to keep the channels.
_PLAIN = {
    *("Beit", "Bit", "Blip", "ChineseCLIP", "CLIP", "ConvNext", "DeiT", "DepthPro", "Detr"),
    *("DINOv3ViT", "Donut", "DPT", "EfficientNet", "Flava", "Gemma3", "LayoutLMv2", "LayoutLMv3"),
    *("Levit", "Llava", "MobileNetV1", "MobileNetV2", "MobileViT", "OwlViT", "PoolFormer", "Pvt"),
    *("RTDetr", "Sam", "Sam2", "Segformer", "Siglip", "VideoMAE", "ViT", "Vivit", "Yolos"),
}


class Product(NamedTuple):
    """Some sizes of what the preprocessor makes."""

    entry: Entry
    told: str
    sizes: dict[int, int]  # By axis.


def unfit_products(model: Model, folder: Folder) -> Iterator[Complaint]:
    # Transformers 5 nests the settings in the processor's file, and reads that first.
    nested, older = folder["processor_config.json"], folder["preprocessor_config.json"]
    for value in model.fed_inputs:
        rank = len(ports.shape_of(value))
        if value.name == "pixel_values" and rank in (4, 5):
            yield from _unfit_images(model, value, nested["image_processor"] or older)
        elif value.name in ("input_features", "input_values") and rank == 3:
            extractor = nested["feature_extractor"] or nested["audio_processor"] or older
            for product in _audio_sizes(extractor):
                yield from _unfit(model, value, [product])


def _unfit_images(model: Model, value: Value, processor: Entry) -> Iterator[Complaint]:
    shape = ports.shape_of(value)
    is_last = shape[-1] in (1, 3, 4) and shape[-3] not in (1, 3, 4)
    channels, height, width = (-1, -3, -2) if is_last else (-3, -2, -1)
    named = processor["image_processor_type"].value or processor["feature_extractor_type"].value
    steps = _last_steps(processor)
    if not named or re.sub("(ImageProcessor|FeatureExtractor).*", "", str(named)) in _PLAIN:
        yield from _unfit(model, value, list(_channels(processor, channels)))
        yield from _unfit(model, value, list(_image_sizes(steps, height, width)))
    elif steps and all(map(_sides, steps := [*steps, *filter(None, [processor["size"]])])):
        # Another class may take its steps in any order, as Perceiver's does, or add its own.
        for complaint in _unfit(model, value, list(_image_sizes(steps, height, width))):
            yield complaint._replace(severity="warning")


def _unfit(model: Model, value: Value, candidates: list[Product]) -> Iterator[Complaint]:
    """Where the file leaves open which of several it makes, one that fits is enough."""
    refusals = [ports.refusal(model, value, product.sizes) for product in candidates]
    if refusals and all(refusals):
        entry, told, _ = candidates[0]
        yield Complaint(
            "preprocessor-mismatch",
            value,
            f"{entry.name} gives {told}, but {refusals[0]}",
            f"ship the {entry.path.name} that the model was exported with",
            entry.source,
            entry.name,
        )


def _channels(processor: Entry, axis: int) -> Iterator[Product]:
    mean = processor["image_mean"]
    if len(mean) and processor["do_normalize"].value is not False:
        yield Product(mean, f"{len(mean)} channel{'s' * (len(mean) > 1)}", {axis: len(mean)})


def _image_sizes(steps: list[Entry], height: int, width: int) -> Iterator[Product]:
    for entry in steps:
        if sides := _sides(entry):
            high, wide = sides
            yield Product(entry, f"images of {high} by {wide}", {height: high, width: wide})


def _sides(entry: Entry) -> tuple[int, int] | None:
    side = entry if entry.number else entry["shortest_edge"] if len(entry) == 1 else Entry()
    high, wide = entry["height"].number or side.number, entry["width"].number or side.number
    return (high, wide) if high and wide else None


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
            rate = extractor["sampling_rate"].number or 16000
            if frames := (seconds.number or 0) * rate // hop:
                yield Product(seconds, f"{frames} frames", {2: frames})
        case "ASTFeatureExtractor":
            yield from product("max_length", "frames", 1)
            yield from product("num_mel_bins", "mel bins", 2)
        case "Speech2TextFeatureExtractor":
            yield from product("num_mel_bins", "mel bins", 2)
        case "SeamlessM4TFeatureExtractor":
            yield from product("num_mel_bins", "features", 2, extractor["stride"].number or 2)
