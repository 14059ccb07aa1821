"""Metadata keys and fields that are missing or repeated."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from onnxlint import Context, Model, rule
from onnxlint.phrases import nearest, quoted
from onnxlint.reading.strings import text

Field = Literal[
    "producer_name", "producer_version", "model_version", "doc_string", "domain", "license"
]
# ONNX's own key, and the one that many exporters write.
_LICENSE_KEYS = ("model_license", "license")


@rule("missing-metadata", on=Model, family="metadata", severity="error")
def missing_metadata(
    model: Model, ctx: Context, *, keys: Sequence[str] = (), fields: Sequence[Field] = ()
) -> None:
    """A required metadata key or field of the model is missing or empty.

    Nothing is required until you list it. `keys` are those of `metadata_props`. `fields` are among
    `producer_name`, `producer_version`, `model_version`, `doc_string`, `domain` and `license`,
    which is met by the key `model_license` or `license`.

    ```toml
    [rules.missing-metadata]
    keys = ["model_author"]
    fields = ["model_version", "license"]
    ```
    """
    for key in keys:
        if not model.metadata.get(key, "").strip():
            state = "empty" if key in model.metadata else "missing"
            match = nearest(key, model.metadata.keys() - set(keys), cutoff=0.8)
            hint = f"the model has {quoted(match)}" if match else "add it to metadata_props"
            ctx.report(f"metadata[{key}]", f"the required key {quoted(key)} is {state}", hint=hint)
    for field in fields:
        if field == "license":
            if not any(model.metadata.get(key, "").strip() for key in _LICENSE_KEYS):
                hint = 'add the key "model_license" to metadata_props'
                ctx.report(model, "the model states no license", hint=hint, key=field)
        elif not getattr(model.proto, field):
            hint = f"set model.{field} before saving"
            ctx.report(model, f"the required field {field} is not set", hint=hint, key=field)


@rule("duplicate-metadata-key", on=Model, family="metadata", severity="error")
def duplicate_metadata_key(model: Model, ctx: Context) -> None:
    """A key is in the model's metadata more than once.

    Appending to `metadata_props` does not replace an entry; `onnx.helper.set_model_props` does.
    """
    for key, count in Counter(text(entry.key) for entry in model.proto.metadata_props).items():
        if count > 1:
            message = f"the key {quoted(key)} is there {count} times"
            ctx.report(f"metadata[{key}]", message, hint="keep one entry")
