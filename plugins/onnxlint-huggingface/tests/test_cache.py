import pytest

DECODER = """
    step (int64[B,S] input_ids, int64[B,T] attention_mask,
          float[B,2,P,8] "past_key_values.0.key", float[B,2,P,8] "past_key_values.1.key")
    => (float[B,S] logits) { logits = Cast<to = 1>(input_ids) }"""
LLAMA = {
    "hidden_size": 32,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "num_hidden_layers": 2,
}


@pytest.mark.parametrize(
    "config",
    [
        LLAMA,
        LLAMA | {"hidden_size": 64, "head_dim": 8},
        LLAMA | {"num_hidden_layers": 3, "layer_types": ["conv", *["full_attention"] * 2]},
        {"n_layer": 2, "n_head": 2, "n_embd": 16},
        {"n_layer": 2, "n_head": 16, "n_embd": 128, "multi_query": True},
        {"num_layers": 6, "num_decoder_layers": 2, "num_heads": 2, "d_kv": 8, "d_model": 99},
        {"text_config": LLAMA, "vision_config": {"num_hidden_layers": 9}},
        {"talker_config": {"num_hidden_layers": 9}, "text_config": LLAMA},
    ],
)
def test_a_configuration_that_fits(lint, config):
    assert lint(DECODER, config=config) == []


@pytest.mark.parametrize(
    ("key", "number", "said"),
    [
        ("num_hidden_layers", 3, "is 3, but the model has cache inputs for 2"),
        ("num_key_value_heads", 4, 'is 4, but "past_key_values.0.key" is float[B,2,P,8]'),
        ("head_dim", 16, "is 16, but"),
        ("hidden_size", 64, "heads of size 16, but"),
    ],
)
def test_a_configuration_of_another_size(lint, line_of, key, number, said):
    for config in (LLAMA | {key: number}, {"encoder": LLAMA, "decoder": LLAMA | {key: number}}):
        [finding] = lint(DECODER, config=config)
        assert line_of(finding) == ("config.json", f'"{key}": {number}') and said in finding.message


def test_a_configuration_is_one_finding(lint):
    [finding] = lint(DECODER, config=LLAMA | {"num_hidden_layers": 3, "head_dim": 16})
    assert "num_hidden_layers is 3" in finding.message and "head_dim" in finding.message


@pytest.mark.parametrize("key", ["decoder_num_hidden_layers", "decoder_num_key_value_heads"])
def test_moonshines_names(lint, line_of, key):
    config = {f"decoder_num_{name}": 2 for name in ("hidden_layers", "key_value_heads")}
    config |= {"encoder_num_hidden_layers": 9, "decoder_num_attention_heads": 4, "hidden_size": 32}
    assert lint(DECODER, config=config) == []
    [finding] = lint(DECODER, config=config | {key: 3})
    assert line_of(finding)[1] == f'"{key}": 3'


def test_the_cache_of_an_audio_encoder(lint):
    encoder = DECODER.replace("logits", "audio_features")
    config = {"audio_config": LLAMA, "text_config": LLAMA | {"num_hidden_layers": 3}}
    assert lint(encoder, at="onnx/audio_encoder.onnx", config=config) == []
    assert lint(encoder.replace("input_ids", "input_features")) == []
    assert len(lint(encoder)) == 1


def genai(inputs=(), outputs=(), **changes):
    names = {name: name for name in ("input_ids", "attention_mask")}
    decoder = {
        **LLAMA,
        "filename": "model.onnx",
        "head_size": 8,
        "inputs": names | {"past_key_names": "past_key_values.%d.key"} | dict(inputs),
        "outputs": {"logits": "logits"} | dict(outputs),
    }
    return {"model": {"decoder": decoder | changes}}


@pytest.mark.parametrize(
    ("config", "line"),
    [
        (genai(head_size=4), '"head_size": 4'),
        (genai(num_hidden_layers=1), '"num_hidden_layers": 1'),
        (genai(num_key_value_heads=1), '"num_key_value_heads": 1'),
        (genai({"input_ids": "ids"}), '"input_ids": "ids"'),
        (genai({"attention_mask": "mask"}), '"attention_mask": "mask"'),
        (genai({"past_key_names": "past_%d"}), '"past_key_names": "past_%d"'),
        (genai(outputs={"logits": "scores"}), '"logits": "scores"'),
    ],
)
def test_genai_against_its_own_model_alone(lint, line_of, config, line):
    [finding] = lint(DECODER, at="model.onnx", genai_config=config)
    assert line_of(finding) == ("genai_config.json", line)
    assert lint(DECODER, at="other.onnx") == []


@pytest.mark.parametrize(
    "hybrid",
    [
        DECODER.replace("values.0", "values.3"),
        DECODER.replace("attention_mask,", 'attention_mask, float[B,4,3] "past_conv.2",'),
    ],
    ids=["gaps", "state"],
)
def test_a_hybrid_has_a_cache_in_only_some_layers(lint, hybrid):
    assert lint(hybrid, at="model.onnx", genai_config=genai(num_hidden_layers=4)) == []
    assert len(lint(DECODER, at="model.onnx")) == 1
    [finding] = lint(hybrid, at="model.onnx", genai_config=genai(num_hidden_layers=1))
    assert "has a cache input for layer" in finding.message


def test_genai_does_without_some_inputs(lint):
    config = genai({"position_ids": "position_ids"})
    assert lint(DECODER, at="model.onnx", genai_config=config) == []
    del config["model"]["decoder"]["inputs"]["attention_mask"]
    assert lint(DECODER, at="model.onnx", genai_config=config) == []
