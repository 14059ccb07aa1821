"""Folders of several models, as tiny stand-ins for what the exporters write."""

import json

import onnx
import pytest

import onnxlint
from onnxlint.host.loading import Loader

ENCODER, DECODER = "onnx/encoder_model.onnx", "onnx/decoder_model.onnx"
LATER, MERGED = "onnx/decoder_with_past_model.onnx", "onnx/decoder_model_merged.onnx"


def stand_in(inputs, outputs):
    """Only its inputs and outputs are known."""
    names = ", ".join(output.split()[-1] for output in outputs)
    return f"net ({', '.join(inputs)}) => ({', '.join(outputs)}) {{ {names} = test.Opaque() }}"


def encoder(width=4, dtype="float"):
    return stand_in(
        [f"{dtype}[B,80,30] input_features"], [f"{dtype}[B,15,{width}] last_hidden_state"]
    )


def decoder(states=True, past=False, width=4, dtype="float", bias=1, words=8, suffix=""):
    def cache(tense):
        kinds = ("decoder", "encoder")
        return [f'{dtype}[B,{width // 2},?,2] "{tense}.0.{kind}.key"' for kind in kinds]

    inputs = ["int64[B,S] input_ids", *cache("past_key_values") * past]
    inputs += [f"{dtype}[B,E,{width}] encoder_hidden_states"] * states
    model = stand_in(inputs, [f"{dtype}[B,S,{words}] logits", *cache("present")])
    weights = f"""<float[{words}] "embed.weight{suffix}" = {{{",".join("1" * words)}}},
        float[1] "layers.0.bias{suffix}" = {{{bias}}}, float[1] "onnx::MatMul_1" = {{{past:d}}}>"""
    return model.replace("{", f'{weights} {{ x = Gather("embed.weight{suffix}", input_ids) ', 1)


def later(**changes):
    return decoder(states=False, past=True, **changes)


def models(variant="", **changes):
    return {
        ENCODER.replace(".", f"{variant}."): encoder(**changes),
        DECODER.replace(".", f"{variant}."): decoder(**changes),
        LATER.replace(".", f"{variant}."): later(**changes),
        MERGED.replace(".", f"{variant}."): decoder(past=True, suffix="_merged_0", **changes),
    }


def tokenizer(*words):
    return {"model": {"vocab": {word: id_ for id_, word in enumerate(words)}}}


CONFIG = {"is_encoder_decoder": True, "d_model": 4, "vocab_size": 8, "eos_token_id": 7}
CONFIG |= {"decoder_layers": 1, "decoder_attention_heads": 2}
SPEECH = models() | {
    "config.json": CONFIG,
    "generation_config.json": {"eos_token_id": 7, "lang_to_id": {"<en>": 6}},
    "tokenizer.json": tokenizer(*"abcdef", "<en>", "<end>"),
    "tokenizer_config.json": {"eos_token": "<end>", "pad_token": "<end>"},
}
OTHER_TOKENIZER = {
    "tokenizer.json": tokenizer("</s>", "<pad>", "a"),
    "tokenizer_config.json": {"eos_token": "</s>", "pad_token": "<pad>", "model_max_length": 9},
}


@pytest.fixture
def lint(tmp_path_factory):
    """Writes a folder, less the files that are `None`, and lints it or a part of it."""

    def run(files, at="", select=("huggingface",), **options):
        folder = tmp_path_factory.mktemp("model")
        for name, content in files.items():
            (path := folder / name).parent.mkdir(exist_ok=True)
            if isinstance(content, str):
                header = '<ir_version: 10, opset_import: ["": 18, "test": 1]>'
                onnx.save(onnx.parser.parse_model(header + content), path)
            elif content is not None:
                path.write_bytes(
                    content if isinstance(content, bytes) else json.dumps(content).encode()
                )
        result = onnxlint.lint(folder / at, select=list(select), isolated=True, **options)
        assert result.failures == ()
        return [
            f"{found.severity} {found.rule.split('/')[1]}: {found.message} @{found.location}"
            for found in result.diagnostics
        ]

    return run


def test_folders_that_work(lint):
    assert lint(SPEECH | models("_fp16", dtype="float16") | models("_quantized")) == []
    assert lint(SPEECH | {DECODER: None, LATER: None}) == []
    assert lint(SPEECH | {LATER: None, MERGED: None}) == []


def test_each_model_is_loaded_once(lint, monkeypatch):
    loads, load = [], Loader.load
    monkeypatch.setattr(Loader, "load", lambda self, path: loads.append(path) or load(self, path))
    lint(SPEECH | models("_quantized"))
    assert len(loads) == 8


MISTAKES = {
    "wider encoder": (
        {ENCODER: encoder(6)},
        "error connection-mismatch: encoder_model.onnx does not fit",
    ),
    "float16 encoder": (
        {ENCODER: encoder(dtype="float16")},
        "error connection-mismatch: encoder_model.onnx ",
    ),
    "float16 decoder": (
        {DECODER: decoder(dtype="float16")},
        "error connection-mismatch: decoder_model.onnx ",
    ),
    "other decoder": (
        {DECODER: decoder(width=6, words=3)},
        "error connection-mismatch: decoder_model.onnx ",
    ),
    "other later": (
        {LATER: later(width=6, words=3)},
        "error connection-mismatch: decoder_with_past_model.onnx ",
    ),
    "fewer words": (
        {LATER: later(words=6)},
        "error id-out-of-range: decoder_with_past_model.onnx does not fit",
    ),
    "stale later": (
        {LATER: later(bias=2)},
        "warning weights-differ: decoder_with_past_model.onnx has",
    ),
    "stale first": ({DECODER: decoder(bias=2)}, "warning weights-differ: decoder_model.onnx has"),
    "no encoder": (
        {ENCODER: None},
        "error missing-part: config.json describes an encoder and a decoder, but the folder has "
        "no encoder_model.onnx",
    ),
    "no first step": (
        {DECODER: None, MERGED: None},
        "error missing-part: decoder_with_past_model ",
    ),
    "no decoder": ({DECODER: None, LATER: None, MERGED: None}, "warning missing-part: "),
    "other tokenizer": (OTHER_TOKENIZER, "error foreign-tokenizer: tokenizer.json is another"),
    "larger tokenizer": (
        {"tokenizer.json": tokenizer(*"abcdefghijkl")},
        "error foreign-tokenizer: tokenizer.json is",
    ),
    "other roles": (
        {"tokenizer_config.json": OTHER_TOKENIZER["tokenizer_config.json"]},
        "error foreign-tokenizer: tokenizer_config.json is",
    ),
    "other config": (
        {"config.json": CONFIG | {"decoder_layers": 2, "d_model": 6, "eos_token_id": 9}},
        "error cache-mismatch: decoder_layers is 2",
    ),
    "broken config": ({"config.json": b'{"model_type": '}, "error invalid-file: config.json"),
}


@pytest.mark.parametrize(("changes", "said"), MISTAKES.values(), ids=MISTAKES)
def test_one_wrong_file_is_one_finding_whichever_is_linted(lint, changes, said):
    files = SPEECH | changes
    for at in ("", *(name for name in models() if files[name])):
        [finding] = lint(files, at)
        assert finding.startswith(said)


@pytest.mark.parametrize("name", ["other tokenizer", "other config", "wider encoder"])
def test_other_variants_add_no_finding(lint, name):
    changes, said = MISTAKES[name]
    [finding] = lint(SPEECH | models("_fp16", dtype="float16") | changes)
    assert finding.startswith(said)


@pytest.mark.parametrize(
    ("changes", "stray"),
    [
        ({ENCODER: encoder(6)}, "encoder_model.onnx"),
        ({DECODER: decoder(width=6)}, "decoder_model.onnx"),
        ({ENCODER: encoder(dtype="float16")}, "encoder_model.onnx"),
        ({DECODER: decoder(dtype="float16")}, "decoder_model.onnx"),
        (
            {ENCODER: None, "onnx/encoder_model_fp16.onnx": encoder(dtype="float16")},
            "encoder_model_fp16.onnx",
        ),
    ],
)
def test_between_two_models_the_configuration_and_the_name_decide(lint, changes, stray):
    [finding] = lint(SPEECH | {LATER: None, MERGED: None} | changes)
    assert finding.startswith(f"error connection-mismatch: {stray} does not fit")


def test_a_variant_that_disagrees_with_the_others(lint):
    files = {"config.json": CONFIG, "model.onnx": later(), "model_q4.onnx": later(width=6)}
    [finding] = lint(files)
    assert finding.startswith("error cache-mismatch: model_q4.onnx does not fit config.json")


def test_a_rule_that_is_off_hides_no_other(lint):
    files = SPEECH | {LATER: later(width=6)}
    [finding] = lint(files, ignore=["huggingface/connection-mismatch"])
    assert finding.startswith("error cache-mismatch: decoder_with_past_model.onnx does not fit")


def test_a_variant_may_use_the_encoder_of_another(lint):
    assert lint(SPEECH | {"onnx/decoder_model_q4.onnx": decoder()}) == []
    [finding] = lint(SPEECH | {"onnx/decoder_model_fp16.onnx": decoder(dtype="float16")})
    assert "missing-part" in finding and "no encoder_model_fp16.onnx" in finding


def test_a_part_of_another_name_or_one_that_was_not_fetched(lint):
    assert lint(SPEECH | {ENCODER: None, "onnx/encoder.onnx": encoder()}) == []
    assert lint(SPEECH | {ENCODER: b"version https://git-lfs.github.com/spec/v1"}, DECODER) == []
    assert lint({DECODER: decoder()}) == []


def test_a_first_step_without_a_cache(lint):
    first = stand_in(["float[B,E,4] encoder_hidden_states"], ["float[B,S,8] logits"])
    assert lint(SPEECH | {DECODER: first, LATER: None}) == []
    [finding] = lint(SPEECH | {DECODER: first})
    assert 'decoder_model.onnx has no output "present.*"' in finding


def test_a_tokenizer_without_the_ids_that_end_a_text(lint):
    files = SPEECH | OTHER_TOKENIZER | {"generation_config.json": None}
    [finding] = lint(files)
    assert "its 3 tokens lack the eos_token_id 7, which config.json names" in finding
    # A decoder of sound has a vocabulary of its own.
    assert lint(files | {"config.json": CONFIG | {"text_encoder": {"vocab_size": 3}}}) == []


def test_a_tokenizer_that_lacks_one_token(lint):
    settings = {"eos_token": "<end>", "pad_token": "<pad>"}
    languages = {"lang_to_id": {"<en>": 6, "<new>": 5}}
    assert (
        lint(SPEECH | {"tokenizer_config.json": settings, "generation_config.json": languages})
        == []
    )


def test_declared_sizes_carry_across(lint):
    doubling = """net (float[B,n,4] x) => (float[B,m,4] last_hidden_state) {
        last_hidden_state = Concat<axis = 1>(x, x) }"""
    placing = """net (float[B,E,4] encoder_hidden_states) => (float[B,E,4] logits)
        <float[8,1] table = {1,2,3,4,5,6,7,8}, int64[1] zero = {0}> {
        end = Shape<start = 1, end = 2>(encoder_hidden_states)  used = Slice(table, zero, end)
        logits = Add(encoder_hidden_states, used) }"""
    files = {ENCODER: doubling, DECODER: placing}
    assert lint(files) == lint(files, dims={"n": "1..4"}) == []
    for at in ("", ENCODER, DECODER):
        [finding] = lint(files, at, dims={"n": "1..5"})
        assert "E must be at most 8" in finding and "n=5" in finding


def embedder(width):
    return stand_in(["int64[B,S] input_ids"], [f"float[B,S,{width}] inputs_embeds"])


READER = stand_in(["float[B,S,4] inputs_embeds"], ["float[B,S,8] logits"])


def test_embeddings_to_a_decoder(lint):
    files = {"config.json": {"text_config": {"hidden_size": 4}}, MERGED: READER}
    assert lint(files | {"onnx/embed_tokens.onnx": embedder(4)}) == []
    [finding] = lint(files | {"onnx/embed_tokens.onnx": embedder(6)})
    assert "embed_tokens.onnx does not fit decoder_model_merged.onnx" in finding
    [finding] = lint(files)
    assert "missing-part" in finding and "no embed_tokens.onnx" in finding


def test_the_parts_that_genai_names(lint):
    parts = {
        "embedding": {"filename": "e.onnx"},
        "decoder": {"filename": "d.onnx", "hidden_size": 4},
    }
    files = {"genai_config.json": {"model": parts}, "d.onnx": READER}
    assert lint(files | {"e.onnx": embedder(4)}) == []
    [finding] = lint(files | {"e.onnx": embedder(6)}, "d.onnx")
    assert "e.onnx does not fit d.onnx" in finding
    [finding] = lint(files)
    assert 'model.embedding.filename is "e.onnx", but the folder has no e.onnx' in finding
    parts["embedding"]["filename"] = "\ud800\0"  # No file can have this name.
    [finding] = lint(files)
    assert "missing-part" in finding


def test_the_cross_attention_that_genai_hands_on(lint):
    cross = {"cross_past_key_names": "past_key_cross_%d"}
    parts = {"encoder": {"filename": "e.onnx"}, "decoder": {"filename": "d.onnx", "inputs": cross}}
    files = {
        "genai_config.json": {"model": parts},
        "e.onnx": stand_in([], ["float[B,2,9,2] present_key_cross_0"]),
        "d.onnx": stand_in(["float[B,2,9,2] past_key_cross_0"], ["float[B,S,8] logits"]),
    }
    assert lint(files) == []
    [finding] = lint(files | {"e.onnx": files["e.onnx"].replace("9", "7")})
    assert "past_key_cross_0" in finding


@pytest.mark.parametrize("key", ["encoder_hidden_states", "encoder_outputs"])
def test_the_states_that_genai_hands_on(lint, key):
    first = {"filename": "e.onnx", "outputs": {key: "last_hidden_state"}}
    parts = {"encoder": first, "decoder": {"filename": "d.onnx", "hidden_size": 4}}
    files = {"genai_config.json": {"model": parts}, "d.onnx": decoder()}
    assert lint(files | {"e.onnx": encoder()}) == []
    [finding] = lint(files | {"e.onnx": encoder(6)})
    assert "e.onnx does not fit d.onnx" in finding


def text_encoder(width=4, dtype="float"):
    return stand_in(["int32[1,7] input_ids"], [f"{dtype}[1,7,{width}] last_hidden_state"])


PART = ["diffusers", "OnnxRuntimeModel"]
INDEX = {"_class_name": "StableDiffusionPipeline", "text_encoder": PART, "unet": PART, "vae": PART}
TEXT, VAE = "text_encoder/model.onnx", "vae_decoder/model.onnx"
DIFFUSION = {
    "model_index.json": INDEX | {"text_encoder_2": [None, None]},
    TEXT: text_encoder(),
    "unet/model.onnx": stand_in(
        ["float[2,7,4] encoder_hidden_states"], ["float[2,4,8,8] out_sample"]
    ),
    VAE: stand_in(["float[1,4,H,W] latent_sample"], ["float[1,3,?,?] sample"]),
}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({TEXT: text_encoder(6)}, "text_encoder/model.onnx does not fit unet/model.onnx"),
        ({VAE: DIFFUSION[VAE].replace("4", "16")}, "vae_decoder/model.onnx does not fit unet"),
        ({VAE: None}, "lists vae, but the folder has no vae_decoder/model.onnx"),
        (
            {
                TEXT: text_encoder(dtype="float16"),
                "model_index.json": INDEX | {"_class_name": "OnnxStableDiffusionPipeline"},
            },
            "text_encoder/model.onnx does not fit",
        ),
    ],
)
def test_a_diffusion_pipeline(lint, changes, said):
    for at in ("", "unet", "text_encoder"):
        [finding] = lint(DIFFUSION | changes, at)
        assert said in finding


def test_a_part_of_a_diffusion_pipeline_is_located_by_its_folder(lint):
    [finding] = lint(DIFFUSION | {TEXT: text_encoder(6)}, "unet")
    assert finding.endswith("@file[text_encoder/model.onnx]")


def test_what_a_diffusion_pipeline_converts_or_joins(lint):
    assert lint(DIFFUSION) == lint(DIFFUSION | {TEXT: text_encoder(dtype="float16")}) == []
    assert lint(DIFFUSION | {VAE: None, "vae/diffusion_pytorch_model.safetensors": b""}) == []
    two = {"model_index.json": INDEX | {"text_encoder_2": PART}, TEXT: text_encoder(2)}
    assert lint(DIFFUSION | two | {"text_encoder_2/model.onnx": text_encoder(2)}) == []


@pytest.mark.parametrize("at", ["", ENCODER, DECODER])
def test_a_connection_that_is_configured_too_is_one_finding(tmp_path, at):
    (tmp_path / "onnx").mkdir()
    for name, text in (models() | {ENCODER: encoder(6)}).items():
        header = '<ir_version: 10, opset_import: ["": 18, "test": 1]>'
        onnx.save(onnx.parser.parse_model(header + text), tmp_path / name)
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    (config := tmp_path / "own.toml").write_text(
        f'[[connections]]\nfrom = "{ENCODER}:last_hidden_state"\n'
        f'to = "{DECODER}:encoder_hidden_states"'
    )

    def rules(*select):
        result = onnxlint.lint(tmp_path / at, select=select, config=config)
        return [found.rule for found in result.diagnostics]

    assert rules("connections") == ["connection-mismatch"]
    assert rules("connections", "huggingface") == ["huggingface/connection-mismatch"]
