"""The `Image.*` keys, which ONNX defines in docs/MetadataProps.md."""

from onnxlint import Context, Model, rule
from onnxlint.phrases import counted, listed, nearest, quoted

_PIXEL_FORMAT = "Image.BitmapPixelFormat"
_CHANNELS = {"Gray8": 1, "Rgb8": 3, "Bgr8": 3, "Rgba8": 4, "Bgra8": 4}
_CHOICES = {
    _PIXEL_FORMAT: tuple(_CHANNELS),
    "Image.ColorSpaceGamma": ("Linear", "SRGB"),
    "Image.NominalPixelRange": (
        "NominalRange_0_255",
        "Normalized_0_1",
        "Normalized_1_1",
        "NominalRange_16_235",
    ),
}


@rule("invalid-image-metadata", on=Model, family="metadata", severity="warning")
def invalid_image_metadata(model: Model, ctx: Context) -> None:
    """An `Image.*` key is misspelt, has an unknown value, or contradicts an image's channels.

    ONNX defines `Image.BitmapPixelFormat`, `Image.ColorSpaceGamma` and `Image.NominalPixelRange`,
    in any letter case. They describe each input and output whose type is denoted as `IMAGE`.
    """
    for written, value in model.metadata.items():
        key = nearest(written, _CHOICES, 0.8) if written.lower().startswith("image.") else None
        if key is None:
            continue
        place, choice = f"metadata[{written}]", nearest(value, _CHOICES[key], cutoff=1)
        if key.lower() != written.lower():
            ctx.report(place, f"ONNX has no key {quoted(written)}", hint=f"did you mean {key}?")
        elif choice is None:
            hint = f"use {listed(_CHOICES[key], 'or')}"
            ctx.report(place, f"{key} cannot be {quoted(value)}", hint=hint)
        elif key == _PIXEL_FORMAT:
            _check_channels(model, ctx, choice)


def _check_channels(model: Model, ctx: Context, pixel_format: str) -> None:
    expected = _CHANNELS[pixel_format]
    for value in (*model.graph.inputs, *model.graph.outputs):
        if not value.proto or value.proto.type.denotation != "IMAGE":
            continue
        dims = value.proto.type.tensor_type.shape.dim
        denoted = [dim for dim in dims if dim.denotation == "DATA_CHANNEL"]
        # Without a denotation, the channels may come first or last.
        candidates = denoted or ([dims[-3], dims[-1]] if len(dims) >= 3 else [])
        if candidates and all(
            dim.dim_value > 0 and dim.dim_value != expected for dim in candidates
        ):
            ctx.report(
                value,
                f"{_PIXEL_FORMAT} {pixel_format} has {counted(expected, 'channel')}, but the image "
                f"{quoted(value.name)} is {value.declared_type}",
                hint="state the pixel format that the model was trained on",
            )
