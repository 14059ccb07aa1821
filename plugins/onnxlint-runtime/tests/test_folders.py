import numpy as np
import pytest

import onnxlint

ENCODER = "(float[N] audio) => (float[N] states) { states = Neg(audio) }"
DECODER = "(float[N] states) => (float[N] logits) { logits = Abs(states) }"
SPOILT = DECODER.replace("Abs", "Neg")


@pytest.fixture(autouse=True)
def folders(tmp_path):
    for name in ("old/part", "new/part", "new/other"):
        (tmp_path / name).mkdir(parents=True)


def test_a_folder_as_reference_pairs_by_the_longest_path(save, found, tmp_path):
    save(SPOILT, "old/model.onnx")
    save(DECODER, "old/part/model.onnx")
    old = tmp_path / "old"
    assert found("diverges", save(DECODER, "new/part/model.onnx"), reference=old) == []
    [finding] = found("diverges", save(DECODER, "new/model.onnx"), reference=old)
    assert '"logits" has an error of 2' in finding.message


def test_a_variant_finds_its_original_beside_it(save, found, tmp_path):
    original, variant = save(DECODER, "old/decoder.onnx"), save(SPOILT, "old/decoder_fp16.onnx")
    assert found("diverges", original, reference=tmp_path / "old") == []
    [finding] = found("diverges", variant, reference=tmp_path / "old")
    assert "decoder.onnx" in finding.message


def test_a_model_without_an_original_is_not_passed(save, found, tmp_path):
    save(DECODER, "old/decoder.onnx")
    [finding] = found("diverges", save(DECODER, "new/decoder_2.onnx"), reference=tmp_path / "old")
    assert "has no model of this name" in finding.message


@pytest.mark.parametrize("encoder", ["new/part/encoder.onnx", "new/other/model.onnx"])
def test_a_sample_serves_the_models_that_it_fits(save, found, tmp_path, encoder):
    one = np.ones(1, "float32")
    np.savez(tmp_path / "speech.npz", audio=one, states=one)
    encoder, decoder = save(ENCODER, encoder), save(DECODER, "new/part/model.onnx")
    assert len(found("diverges", encoder, samples=tmp_path)) == 1
    assert found("diverges", decoder, samples=tmp_path) == []


def test_a_model_that_no_sample_fits_runs_on_generated_inputs(save, found, tmp_path):
    np.savez(tmp_path / "speech.npz", audio=np.ones(1, "float32"))
    save(ENCODER, "new/encoder.onnx")
    root = save("(float[N] x) => (float[N] y) { n = Neg(x) y = Sqrt(n) }", "new/root.onnx")
    assert len(found("nan-output", root, samples=tmp_path)) == 1


def test_a_sample_that_fits_only_an_older_version_is_a_mistake(save, tmp_path):
    np.savez(tmp_path / "speech.npz", audio=np.ones(1, "float32"))
    save(ENCODER, "old/model.onnx")
    renamed = save(ENCODER.replace("audio", "sound"), "new/model.onnx")
    options = {"runtime": {"samples": str(tmp_path)}}
    [failure] = onnxlint.lint(renamed, options=options, isolated=True).failures
    assert 'has "audio", which is no input' in failure.message
