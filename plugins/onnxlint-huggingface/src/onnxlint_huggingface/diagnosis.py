"""All that is wrong with the files of one pipeline, with each fault put down to one file."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache as once
from functools import partial
from pathlib import Path

from onnxlint import Context, Error, Model
from onnxlint_huggingface import cache, genai, generation, labels, likeness, preprocessing, tokens
from onnxlint_huggingface.blame import Jury
from onnxlint_huggingface.complaint import Complaint, whole
from onnxlint_huggingface.folder import Folder, short_name
from onnxlint_huggingface.foreign import foreign_tokenizer
from onnxlint_huggingface.missing import Load, missing_parts
from onnxlint_huggingface.pipelines import DECODERS, Pipeline, part_and_variant, variants


class Diagnosis:
    def __init__(
        self, ctx: Context, pipeline: Pipeline, models: Mapping[str, Model], folder: Folder
    ) -> None:
        self._models = models
        self._files = {model: pipeline.files[part] for part, model in models.items()}
        self._folders = {os.path.abspath(folder.directory): folder}
        self._traits = once(lambda model: likeness.traits(model, self._folder_of(model)))
        load = partial(load_if_readable, ctx)
        jury = Jury(pipeline, models, self._is_unlike)
        self.complaints = [*jury.connections(ctx), *jury.weights()]
        self.complaints += missing_parts(pipeline, models, folder, load)

        found = {
            model: list(_against_files(model, self._folder_of(model))) for model in self._files
        }
        strays = jury.strays | {m for m in found if found[m] and self._is_outvoted(m, load)}
        if any(map(self._is_unlike, strays)):  # They have shown the configuration to be right.
            strays.update(filter(self._is_unlike, found))
        sound = [model for model in found if model not in strays]
        shared = [complaint for model in sound for complaint in found[model]]
        self.complaints += shared
        if sound:
            self.complaints += foreign_tokenizer(sound, folder)
        identities = {complaint.identity for complaint in shared}
        for model in (model for model in found if model in strays):
            own = [complaint for complaint in found[model] if complaint.identity not in identities]
            if own:
                self.complaints.append(self._turned_against(model, own))

    def _folder_of(self, model: Model) -> Folder:
        directory = (model.path or Path()).parent
        if (key := os.path.abspath(directory)) not in self._folders:
            self._folders[key] = Folder(directory)
        return self._folders[key]

    def _is_unlike(self, model: Model) -> bool:
        return not all(self._traits(model).values())

    def _is_outvoted(self, model: Model, load: Load) -> bool:
        """Whether another copy of the same network is like the configuration where it is not."""
        unlike = [trait for trait, agrees in self._traits(model).items() if not agrees]
        if not unlike:
            return False
        file = self._files[model]
        part = part_and_variant(file)[0]
        parts = DECODERS if part in DECODERS else [part]
        copies = filter(
            None, (load(path) for name in parts for path in variants(file.parent, name))
        )
        return any(self._traits(copy).get(trait) for copy in copies for trait in unlike)

    def _turned_against(self, stray: Model, complaints: list[Complaint]) -> Complaint:
        """The other models agree with those files, so the stray is at fault and not they."""
        file = self._files[stray]
        first = min(complaints, key=lambda complaint: complaint.severity is not None)
        other = first.about or file
        return first._replace(
            subject=whole(file),
            message=f"{short_name(file)} does not fit {other.name}: {first.message}",
            hint="export it again, from the checkpoint of the other models in the folder",
            source=None,
            key=None,
            blamed=file,
        )


def load_if_readable(ctx: Context, path: Path) -> Model | None:
    """One that is not is reported when it is linted. A clone may have fetched only some."""
    with suppress(Error):
        return ctx.load(path) if os.path.isfile(path) else None
    return None


def _against_files(model: Model, folder: Folder) -> Iterator[Complaint]:
    config = folder["config.json"]
    part = genai.part_of(model, folder["genai_config.json"])
    yield from cache.complaints(cache.config_mismatches(model, config))
    yield from cache.complaints(genai.cache_mismatches(model, part, config))
    yield from genai.unknown_names(model, part)
    for embedding in tokens.embeddings(model, folder):
        yield from tokens.lacking_tokens(folder.vocabulary, embedding)
        yield from generation.lacking_ids(model, folder, embedding)
    yield from tokens.excessive_lengths(model, folder)
    yield from generation.excessive_length(model, folder)
    yield from labels.miscounted_labels(model, config)
    yield from preprocessing.unfit_products(model, folder)
