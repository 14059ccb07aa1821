"""Labels, and what preprocessors make."""

import pytest


def passing(name, shape, output="logits"):
    return f"net (float{shape} {name}) => (float{shape} {output}) {{ {output} = Relu({name}) }}"


def labelled(count, architecture="BertForSequenceClassification", **more):
    return {"architectures": [architecture], "id2label": dict.fromkeys(range(count), "a"), **more}


def test_labels_of_another_length(lint, line_of):
    assert lint(passing("x", "[N,3]"), config=labelled(3)) == []
    [finding] = lint(passing("x", "[N,3]"), config=labelled(2))
    assert line_of(finding) == ("config.json", '"id2label": {')
    assert "length of 2" in finding.message and "has 3" in finding.message


@pytest.mark.parametrize("family", ["XLMRoberta", "LayoutLM", "WavLM"])
def test_a_classifier_with_lm_in_its_name(lint, family):
    model = passing("x", "[N,3]")
    assert len(lint(model, config=labelled(2, f"{family}ForSequenceClassification"))) == 1
    assert lint(model, config=labelled(2, f"{family}ForMaskedLM")) == []


def test_a_classifiers_only_output_may_have_any_name(lint):
    assert len(lint(passing("x", "[N,3]", "scores"), config=labelled(2))) == 1


@pytest.mark.parametrize(
    ("model", "config"),
    [
        (passing("x", "[N,9,3]"), labelled(3, "BertForTokenClassification")),
        (passing("x", "[N,3,8,8]"), labelled(3, "SegformerForSemanticSegmentation")),
        (passing("x", "[N,9,3]"), labelled(2, "DetrForObjectDetection")),
        (passing("x", "[N,9,50]"), labelled(1, "GPT2LMHeadModel")),
        (passing("x", "[N,9,50]"), labelled(2, "BertModel", vocab_size=50)),
        (passing("x", "[N,9,8]", "last_hidden_state"), labelled(2)),
        (passing("x", "[N,C]"), labelled(2)),
        (passing("x", "[N,512]"), labelled(1211, "WavLMForXVector")),
    ],
)
def test_labels_that_fit_or_label_nothing(lint, model, config):
    assert lint(model, config=config) == []


IMAGES = passing("pixel_values", "[N,3,8,8]")


def square(side):
    return {"height": side, "width": side}


@pytest.mark.parametrize(
    ("processor", "line"),
    [
        ({"size": {"height": 8, "width": 9}}, '"size": {'),
        ({"size": 9}, '"size": 9'),
        ({"size": {"shortest_edge": 9}, "crop_pct": 0.875}, '"size": {'),
        ({"size": 8, "do_center_crop": True, "crop_size": square(9)}, '"crop_size": {'),
        ({"size": 9, "do_center_crop": False, "crop_size": 8}, '"size": 9'),
        ({"size": 8, "do_pad": True, "pad_size": square(9)}, '"pad_size": {'),
        ({"image_mean": [0.5]}, '"image_mean": ['),
    ],
)
def test_images_that_do_not_fit(lint, line_of, processor, line):
    [finding] = lint(IMAGES, preprocessor_config=processor)
    assert line_of(finding)[1] == line and "float[N,3,8,8]" in finding.message


@pytest.mark.parametrize(
    "processor",
    [
        {"size": square(8), "image_mean": [0.5] * 3},
        {"size": {"shortest_edge": 9}, "do_center_crop": True, "crop_size": 8},
        {"size": 9, "crop_size": 8},
        {"size": 8, "crop_size": 9},
        {"size": 9, "do_resize": False},
        {"size": {"shortest_edge": 6, "longest_edge": 9}},
        {"size": 7, "size_divisor": 8},
        {"image_mean": 0.5},
    ],
)
def test_images_that_fit_or_may(lint, processor):
    assert lint(IMAGES, preprocessor_config=processor) == []
    assert lint(passing("pixel_values", "[N,8,8,3]")) == []


def test_a_processor_with_steps_of_its_own(lint):
    def found(kind, model=IMAGES, **settings):
        processor = {"image_processor_type": f"{kind}ImageProcessorFast", **settings}
        return [finding.severity for finding in lint(model, preprocessor_config=processor)]

    matting = passing("pixel_values", "[N,4,8,8]")
    assert found("VitMatte", matting, image_mean=[0.5] * 3) == []
    assert found("ViT", matting, image_mean=[0.5] * 3) == ["error"]
    steps = {"do_center_crop": True, "crop_size": square(9), "size": square(8)}
    assert found("Perceiver", **steps) == []
    assert found("CLIP", **steps) == ["error"]
    assert found("Perceiver", **steps | {"size": square(7)}) == ["warning"]


def test_settings_that_the_processors_file_nests(lint, line_of):
    nested = {"image_processor": {"size": 8}}
    assert lint(IMAGES, processor_config=nested, preprocessor_config={"size": 9}) == []
    [finding] = lint(IMAGES, processor_config={"image_processor": {"size": 7}})
    assert line_of(finding) == ("processor_config.json", '"size": 7')
    extractor = {"feature_extractor_type": "WhisperFeatureExtractor", "feature_size": 128}
    audio = passing("input_features", "[N,80,3000]")
    [finding] = lint(audio, processor_config={"feature_extractor": extractor})
    assert line_of(finding) == ("processor_config.json", '"feature_size": 128')


def test_a_size_that_breaks_a_requirement(lint):
    model = """net (float[N,3,height,width] pixel_values) => (float[N,48,?,?] y) {
        y = SpaceToDepth<blocksize = 4>(pixel_values) }"""
    assert lint(model, preprocessor_config={"size": 8}) == []
    [finding] = lint(model, preprocessor_config={"size": 10})
    assert "10 by 10, but height must be a multiple of 4" in finding.message


@pytest.mark.parametrize(
    ("kind", "shape", "key", "right"),
    [
        ("Whisper", "[N,80,3000]", "feature_size", 80),
        ("Whisper", "[N,80,3000]", "chunk_length", 30),
        ("AST", "[N,1024,128]", "max_length", 1024),
        ("AST", "[N,1024,128]", "num_mel_bins", 128),
        ("Speech2Text", "[N,T,80]", "num_mel_bins", 80),
        ("SeamlessM4T", "[N,T,160]", "num_mel_bins", 80),
    ],
)
def test_a_feature_extractor(lint, line_of, kind, shape, key, right):
    model, named = passing("input_features", shape), f"{kind}FeatureExtractor"
    assert lint(model, preprocessor_config={"feature_extractor_type": named, key: right}) == []
    [finding] = lint(model, preprocessor_config={"feature_extractor_type": named, key: 20})
    assert line_of(finding)[1] == f'"{key}": 20'
