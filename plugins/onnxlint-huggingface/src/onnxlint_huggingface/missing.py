"""The parts that a folder's configuration needs, and that the folder lacks."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from onnxlint import Model
from onnxlint_huggingface import genai, ports
from onnxlint_huggingface.complaint import Complaint, whole
from onnxlint_huggingface.entries import Entry
from onnxlint_huggingface.folder import DENOISERS, Folder, files_in
from onnxlint_huggingface.pipelines import DECODERS, Pipeline, has_component, variants

Load = Callable[[Path], Model | None]

_HINT = "restore the file, or export the model again"
# A part may run in another framework, beside those that were exported.
_WEIGHTS = {".onnx", ".ort", ".safetensors", ".bin"}


def missing_parts(
    pipeline: Pipeline, models: Mapping[str, Model], folder: Folder, load: Load
) -> Iterator[Complaint]:
    for filename in genai.filenames(folder["genai_config.json"]):
        if not os.path.lexists(file := genai.file_of(filename)):
            yield _lack(file, f'{filename.name} is "{filename.value}"', filename)
    if pipeline.is_diffusion:
        yield from _of_diffusers(folder)
    elif folder["config.json"]:
        yield from _of_optimum(pipeline, models, folder, load)


def _lack(file: Path, need: str, entry: Entry, shown: str = "") -> Complaint:
    message = f"{need}, but the folder has no {shown or file.name}"
    return Complaint("missing-part", whole(file), message, _HINT, entry.source, blamed=file)


def _of_diffusers(folder: Folder) -> Iterator[Complaint]:
    index = folder["model_index.json"]
    for name in ("text_encoder", "text_encoder_2", *DENOISERS, "vae_decoder", "vae"):
        # The exporter splits `vae` in two, of which every pipeline needs the decoder.
        names = ("vae", "vae_decoder") if name.startswith("vae") else (name,)
        homes = [folder.parent / home for home in names]
        is_there = any(file.suffix in _WEIGHTS for home in homes for file in files_in(home))
        if has_component(index, name) and not is_there:
            need = f"model_index.json lists {name}"
            yield _lack(homes[-1], need, index[name], f"{homes[-1].name}/model.onnx")


def _of_optimum(
    pipeline: Pipeline, models: Mapping[str, Model], folder: Folder, load: Load
) -> Iterator[Complaint]:
    """A part in any variant will do, and so will one that is named a little otherwise."""
    config, directory = folder["config.json"], folder.directory
    near = [*files_in(directory), *files_in(config.path.parent), *files_in(directory / "onnx")]
    names = [file.name for file in near if file.suffix in (".onnx", ".ort")]
    decoders = {pipeline.files[part].name: models[part] for part in DECODERS if part in models}
    is_pair = config["is_encoder_decoder"]

    def lacks(*words: str) -> bool:
        return not any(word in name for name in names for word in words)

    for name, decoder in decoders.items():
        if is_pair.value is True and ports.follows_an_encoder(decoder):
            if lacks("encoder"):
                need = "config.json describes an encoder and a decoder"
                yield _lack(directory / "encoder_model.onnx", need, is_pair)
            elif "encoder_model" not in pipeline.files:
                yield from _of_precision(name, decoder, pipeline.variant, folder, load)
        takes_ids = ports.find_input(decoder, "input_ids")
        if ports.find_input(decoder, "inputs_embeds") and not takes_ids and lacks("embed"):
            yield _lack(directory / "embed_tokens.onnx", f'{name} takes "inputs_embeds"', config)
    later = models.get("decoder_with_past_model")
    # The first step computes what the later ones are given of the encoder.
    needs_first = later and any(cache.is_of_encoder for cache in later.caches)
    if needs_first and all("with_past" in name for name in names if "decoder" in name):
        need = "decoder_with_past_model takes the cache of a first step"
        yield _lack(directory / "decoder_model.onnx", need, is_pair or config)
    is_generator = is_pair.value is True and folder["generation_config.json"]
    if is_generator and "encoder_model" in models and lacks("decoder"):
        need = "config.json describes an encoder and a decoder"
        yield _lack(directory / "decoder_model.onnx", need, is_pair, "decoder")._replace(
            severity="warning", hint=f"unless only the encoder is used, {_HINT}"
        )


def _of_precision(
    name: str, decoder: Model, variant: str, folder: Folder, load: Load
) -> Iterator[Complaint]:
    """Callers may mix variants, as long as one gives the type that the decoder takes."""
    taken = ports.find_input(decoder, "encoder_hidden_states")
    encoders = map(load, variants(folder.directory, "encoder_model"))
    outputs = [ports.find_output(m, "last_hidden_state") if m else None for m in encoders]
    given = {ports.dtype_of(output) for output in outputs}
    if (dtype := ports.dtype_of(taken)) and given and given.isdisjoint([dtype, None]):
        need = f"{name} takes the encoder's states as {dtype}, which no encoder here gives"
        file = folder.directory / f"encoder_model{variant}.onnx"
        yield _lack(file, need, folder["config.json"]["is_encoder_decoder"])
