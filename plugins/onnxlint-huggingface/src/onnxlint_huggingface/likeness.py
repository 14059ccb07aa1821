"""How like its configuration a model is. That tells which of two files is the stray one."""

from onnxlint import Model
from onnxlint_huggingface import cache, genai, ports, tokens
from onnxlint_huggingface.folder import Folder

_WIDTHS = ("hidden_size", "d_model", "n_embd", "cross_attention_dim")
_STATES = ("encoder_hidden_states", "inputs_embeds", "last_hidden_state")


def traits(model: Model, folder: Folder) -> dict[str, bool]:
    """For each trait that both tell, whether they agree. A difference is no fault by itself."""
    config, settings = folder["config.json"], folder["genai_config.json"]
    found = {}
    caches = cache.config_mismatches(model, config)
    if caches is None:
        caches = genai.cache_mismatches(model, genai.part_of(model, settings), config)
    if caches is not None:
        found["cache"] = not caches
    entries = (entry for section in (config, *config, *settings["model"]) for entry in section)
    widths = {entry.number for entry in entries if entry.name.endswith(_WIDTHS)} - {None}
    states = ports.find_input(model, *_STATES) or ports.find_output(model, *_STATES)
    if widths and (width := ports.last_size(states)):
        found["width"] = width in widths
    if sizes := tokens.vocabulary_sizes(config):
        for embedding in tokens.embeddings(model, folder):
            found["vocabulary"] = not sizes.isdisjoint([embedding.rows, embedding.rows - 1])
    return found
