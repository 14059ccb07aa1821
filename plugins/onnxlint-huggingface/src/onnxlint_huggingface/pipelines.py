"""Which models run together, and what their callers feed from one to the next."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from onnxlint import Connection, Model
from onnxlint_huggingface import genai, ports
from onnxlint_huggingface.entries import Entry
from onnxlint_huggingface.folder import COMPONENTS, Folder, files_in

Wire = tuple[str, str, str, str]  # A part and its output, then a part and its input.

DECODERS = ("decoder_model", "decoder_model_merged", "decoder_with_past_model")
# The files of Optimum and Transformers.js, in the order that they run.
_PARTS = (
    *("vision_encoder", "prompt_encoder_mask_decoder", "embed_tokens", "encoder_model"),
    *DECODERS,
)
_NAME = re.compile(rf"({'|'.join(sorted([*_PARTS, 'model'], reverse=True))})([-_.].*)?\.onnx")
_PRECISION = re.compile(r"|_(fp16|u?int8|quantized|q\d(f16)?|bnb4)")
_WIRING: Sequence[Wire] = (
    ("vision_encoder", "image_embeddings", "prompt_encoder_mask_decoder", "image_embeddings"),
    ("embed_tokens", "inputs_embeds", "encoder_model", "inputs_embeds"),
    *(("embed_tokens", "inputs_embeds", sink, "inputs_embeds") for sink in DECODERS),
    *(("encoder_model", "last_hidden_state", sink, "encoder_hidden_states") for sink in DECODERS),
    ("decoder_model", "present.*", "decoder_with_past_model", "past_key_values.*"),
)


class Pipeline(NamedTuple):
    files: dict[str, Path]  # By part, in the order that they run.
    wiring: Sequence[Wire] = ()
    variant: str = ""
    is_diffusion: bool = False
    converts_types: bool = False

    def connections(self, models: Mapping[str, Model]) -> Iterator[Connection]:
        """Those that the models have the names for: other programs use these files' names too."""
        for source, output, sink, input_ in self.wiring:
            if source not in models or sink not in models or output.count("*") != input_.count("*"):
                continue
            giver, taker = models[source], models[sink]
            is_taken = any(fnmatchcase(value.name, input_) for value in taker.fed_inputs)
            is_given = any(fnmatchcase(value.name, output) for value in giver.graph.outputs)
            # A first step that gives no cache at all is of no use to the later ones.
            if is_taken and (is_given or (source in DECODERS and _gives_only_logits(giver))):
                yield Connection(giver, output, taker, input_)


def pipeline_of(path: Path, folder: Folder) -> Pipeline:
    """The first that has this file as a part, or else the file by itself."""
    for found in (_of_genai(folder), _of_diffusers(path, folder), _of_optimum(path)):
        if os.path.abspath(path) in map(os.path.abspath, found.files.values()):
            return found
    return Pipeline({"model": path})


def part_and_variant(path: Path) -> tuple[str, str]:
    """`decoder_model` and `_fp16`, or nothing for a file of another name."""
    match = _NAME.fullmatch(path.name)
    return (match[1], match[2] or "") if match else ("", "")


def variants(directory: Path, part: str) -> list[Path]:
    return [path for path in files_in(directory) if part and part_and_variant(path)[0] == part]


def _gives_only_logits(model: Model) -> bool:
    return len(model.graph.outputs) == 1 and bool(ports.find_output(model, "logits"))


def _of_optimum(path: Path) -> Pipeline:
    names = {file: part_and_variant(file) for file in files_in(path.parent)}
    names = {file: name for file, name in names.items() if name[0] in _PARTS}
    variant = part_and_variant(path)[1]
    chosen = {part: file for file, (part, own) in names.items() if own == variant}
    # With one file for each part there is no other choice, whatever their precisions.
    only = {part: file for file, (part, own) in names.items() if _PRECISION.fullmatch(own)}
    if len(only) == len(names) > len(chosen):
        chosen, variant = only, ""
    return Pipeline({part: chosen[part] for part in _PARTS if part in chosen}, _WIRING, variant)


def _of_genai(folder: Folder) -> Pipeline:
    config = folder["genai_config.json"]
    return Pipeline(genai.parts(config), list(genai.wiring(config)))


def _of_diffusers(path: Path, folder: Folder) -> Pipeline:
    index = folder["model_index.json"]
    files = {name: folder.parent / name / path.name for name in COMPONENTS if index}
    files = {name: file for name, file in files.items() if os.path.isfile(file)}
    # Optimum converts what it feeds to a part, and the Onnx pipelines of Diffusers do not.
    converts = not str(index["_class_name"].value).startswith("Onnx")
    wiring, variant = list(_diffusion_wiring(index)), part_and_variant(path)[1]
    return Pipeline(files, wiring, variant, is_diffusion=True, converts_types=converts)


def has_component(index: Entry, name: str) -> bool:
    """One that a pipeline does without is `[null, null]`."""
    return any(member.value for member in index[name])


def _diffusion_wiring(index: Entry) -> Iterator[Wire]:
    """Only what is handed on as it is: two encoders' states are joined, and latents are packed."""
    kind = str(index["_class_name"].value)
    if "Flux" in kind:
        yield "text_encoder", "pooler_output", "transformer", "pooled_projections"
        yield "text_encoder_2", "last_hidden_state", "transformer", "encoder_hidden_states"
    elif "StableDiffusion" in kind or "LatentConsistency" in kind:
        if has_component(index, "text_encoder_2"):
            yield "text_encoder_2", "text_embeds", "unet", "text_embeds"
        else:
            yield "text_encoder", "last_hidden_state", "unet", "encoder_hidden_states"
        yield "unet", "out_sample", "vae_decoder", "latent_sample"
