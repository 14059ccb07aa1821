import numpy as np
import onnx
import pytest

from onnxlint.rules.budget.figures import (
    file_too_large,
    peak_memory_too_large,
    too_many_parameters,
    weights_too_large,
)
from onnxlint.testing import check
from tests.models import broken, findings, healthy, model, saved, with_weights
from tests.views import calling_twice


def holding(size):
    """A model that declares `size` bytes of weights."""
    proto = healthy()
    proto.graph.initializer.add(name="w", data_type=onnx.TensorProto.UINT8, dims=[size])
    return proto


def test_nothing_is_limited_until_configured():
    assert findings(holding(2**50), select=["budget"]) == []


@pytest.mark.parametrize(
    ("written", "size"),
    [
        (50_000_000, 50_000_000),
        (5e7, 50_000_000),
        ("50000000", 50_000_000),
        ("50,000,000 bytes", 50_000_000),
        ("50 MB", 50_000_000),
        (" 50mb ", 50_000_000),
        ("50\N{NO-BREAK SPACE}M", 50_000_000),
        ("4.1 kB", 4100),
        ("1.5 GiB", 3 * 2**29),
        ("512Mi", 2**29),
        (0, 0),
    ],
)
def test_sizes_as_people_write_them(written, size):
    options = {"max-size": written}
    assert check(weights_too_large, holding(size), options=options) == []
    [finding] = check(weights_too_large, holding(size + 1), options=options)
    assert finding.location == "model" and "1 byte over the budget" in finding.message


@pytest.mark.parametrize(("written", "count"), [(7, 7), ("25M", 25 * 10**6), ("1.5B", 15 * 10**8)])
def test_counts_as_people_write_them(written, count):
    options = {"max-count": written}
    assert check(too_many_parameters, holding(count), options=options) == []
    [finding] = check(too_many_parameters, holding(count + 1), options=options)
    assert f"{count + 1:,} parameters, over the budget of {count:,}" in finding.message


@pytest.mark.parametrize("written", ['"big"', '"1,5 GB"', '"50 MBit"', '""', "-1", "nan", "true"])
def test_a_bad_size_is_refused_before_any_model_is_read(cli, project, written):
    (project / ".onnxlint.toml").write_text(f"[rules.file-too-large]\nmax-size = {written}")
    ran = cli("absent.onnx")
    assert ran.code == 2 and "max-size" in ran.err
    assert ('such as "50 MB"' in ran.err) == written.startswith('"')


def test_configuring_a_budget_turns_it_on(cli, project):
    (project / ".onnxlint.toml").write_text('[rules.file-too-large]\nmax-size = "10 B"')
    ran = cli(saved(healthy(), project / "m.onnx"))
    assert ran.code == 1 and "file-too-large" in ran.out


def test_external_data_is_part_of_the_file_size(tmp_path):
    path = tmp_path / "m.onnx"
    onnx.save(with_weights(healthy(), w=np.ones(4000, np.uint8)), path, save_as_external_data=True)
    size = path.stat().st_size + 4000
    assert check(file_too_large, path, options={"max-size": size}) == []
    [finding] = check(file_too_large, path, options={"max-size": size - 1})
    assert f"external data take {size:,} bytes" in finding.message


def test_weights_of_a_function_are_not_charged_for_each_call():
    assert check(too_many_parameters, calling_twice(), options={"max-count": 4}) == []


def test_peak_memory_follows_the_bound_sizes():
    options = {"max-size": 64}
    assert check(peak_memory_too_large, healthy(), options=options, dims={"N": 2}) == []
    [finding] = check(peak_memory_too_large, healthy(), options=options, dims={"N": 3})
    assert "take 96 bytes" in finding.message


def test_unknown_sizes_do_not_pass_for_zero():
    [finding] = check(peak_memory_too_large, healthy(), options={"max-size": "1 GB"})
    assert "2 tensors of unknown size" in finding.message and "declare N" in finding.hint


def test_unknown_sizes_can_be_allowed_and_the_known_ones_still_count():
    proto = model("(float[4] x) => (int64[1,?] y) { y = NonZero(x) }")
    assert "allow-unknown" in check(peak_memory_too_large, proto, options={"max-size": 16})[0].hint
    allowing = {"allow-unknown": True}
    assert check(peak_memory_too_large, proto, options={"max-size": 16} | allowing) == []
    [finding] = check(peak_memory_too_large, proto, options={"max-size": 15} | allowing)
    assert "at least 16 bytes" in finding.message


@pytest.mark.parametrize("proto", [broken(), model("(float[N] x) => (y) { y = Add(x, ghost) }")])
def test_sizes_lost_to_a_fault_are_left_to_its_finding_if_it_has_one(cli, project, proto):
    def said(*flags):
        budget = ("--config", "rules.peak-memory-too-large.max-size = 1e9")
        ran = cli(saved(proto, project / "m.onnx"), *budget, *flags)
        assert ran.code == 1
        return ran.out

    assert "peak-memory-too-large" not in said()
    assert "cannot be held to its budget" in said("--select", "budget")
