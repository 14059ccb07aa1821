"""A baseline accepts what it recorded, and nothing worse."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.calls import call
from tests.models import function, healthy, model, saved, with_external_weight, with_weights

FLAGS = ("m.onnx", "--baseline", "baseline.json")
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 16\n"


def export(proto):
    return saved(proto, Path("m.onnx"))


def positions(rows):
    text = """(float[L] x) => (float[L] y) <int64[1] zero = {0}> {
        length = Shape(x)  table = ConstantOfShape(rows)
        first = Slice(table, zero, length)  [add] y = Add(x, first) }"""
    return with_weights(model(text), rows=np.array([rows]))


def patches(size):
    text = "(float[L] x) => (float[?,?] y) { [cut] y = Reshape(x, shape) }"
    return with_weights(model(text), shape=np.array([-1, size]))


def lookup(rows):
    text = "(int64[N] ids) => (float[N] y) { [look] y = Gather(table, ids) }"
    return with_weights(model(text), table=np.ones(rows, "float32"))


def scaled(size, nans=0):
    weight = np.array([np.nan] * nans + [1] * (size - nans), "float32")
    return with_weights(
        model("(float[1] x) => (float[?] y) { y = MatMul(w, x) }"), w=weight[:, None]
    )


def spoilt(nans):
    return scaled(8, nans)


def budget(rule, option):
    return "--select", rule, "--config", f"rules.{rule}.{option} = 1"


# The flags, what builds the model, and an accepted, a better and a worse argument for that.
CASES = {
    "length": (("--dim", "L=1..1024"), positions, 512, 600, 8),
    "elements": (("--values", "ids=0..99"), lookup, 50, 60, 49),
    "file": (budget("file-too-large", "max-size"), scaled, 2000, 1500, 2001),
    "parameters": (budget("too-many-parameters", "max-count"), scaled, 2000, 1500, 2001),
    "weights": (budget("weights-too-large", "max-size"), scaled, 2000, 1500, 2001),
    "memory": (budget("peak-memory-too-large", "max-size"), scaled, 2000, 1500, 2001),
    "macs": (budget("too-many-macs", "max-count"), scaled, 2000, 1500, 2001),
    "nans": (("--select", "non-finite-weights", "--fail-on", "warning"), spoilt, 2, 1, 3),
}
SINCE_VERSION_3 = {
    "same first failure": (("--dim", "L=1..64"), patches, 8, 4, 16),
    "undeclared": (("--select", "restricted-input", "--fail-on", "info"), positions, 512, 600, 8),
    "opset": (
        ("--config", "rules.opset-out-of-range.minimum = 17"),
        lambda opset: model("(float[2] x) => (float[2] y) { y = Relu(x) }", opset),
        *(15, 16, 14),
    ),
}


def as_version_2():
    rows = json.loads(Path("baseline.json").read_text())["findings"]
    kept = [{key: row[key] for key in row.keys() - {"figure", "variant"}} for row in rows]
    Path("baseline.json").write_text(json.dumps({"version": 2, "findings": kept}))


@pytest.mark.parametrize(
    ("name", "version"),
    [*((name, 3) for name in CASES | SINCE_VERSION_3), *((name, 2) for name in CASES)],
)
def test_only_what_is_worse_is_new(cli, name, version):
    flags, build, accepted, better, worse = (CASES | SINCE_VERSION_3)[name]
    export(build(accepted))
    assert cli(*FLAGS, *flags, "--update-baseline").code == 0
    if version == 2:
        as_version_2()
    for argument, code in ((accepted, 0), (better, 0), (worse, 1)):
        export(build(argument))
        ran = cli(*FLAGS, *flags)
        assert (ran.code, "matches nothing" in ran.out) == (code, False)


def test_what_is_refused_outside_the_declared_inputs_is_not_worse(cli):
    export(positions(512))
    cli(*FLAGS, "--dim", "L=0,100,1024", "--update-baseline")
    for rows, code in ((200, 0), (99, 1)):
        export(positions(rows))
        assert cli(*FLAGS, "--dim", "L=0,100,1024").code == code


@pytest.mark.parametrize("pointer", ["m.onnx", "w.bin"])
def test_what_could_not_be_read_is_never_accepted(cli, pointer):
    export(with_external_weight())
    Path(pointer).write_text(POINTER)
    ran = cli(*FLAGS, "--update-baseline")
    assert (ran.code, Path("baseline.json").exists()) == (2, False)
    assert "Git LFS" in ran.out and "could not be read" in ran.err

    [finding] = json.loads(cli("m.onnx", "--format", "json").out)["diagnostics"]
    row = {key: finding[key] for key in ("file", "rule", "location", "message")} | {"key": ""}
    Path("baseline.json").write_text(json.dumps({"version": 2, "findings": [row]}))
    assert cli(*FLAGS).code == 1


def old_entry(rule, location, key):
    row = {"file": "m.onnx", "rule": rule, "location": location, "key": key, "message": ""}
    Path("baseline.json").write_text(json.dumps({"version": 1, "findings": [row]}))
    return "--select", rule, "--fail-on", "warning"


def test_a_hint_of_an_older_baseline_matches_whatever_the_hint_is_now(cli):
    export(call("Clip (float[2], float[1])"))
    flags = old_entry("off-specification", "graph/node[node]", "a hint in other words")
    assert cli(*FLAGS, *flags).code == 0
    cli(*FLAGS, *flags, "--update-baseline")
    [row] = json.loads(Path("baseline.json").read_text())["findings"]
    assert (row["key"], row["variant"]) == ("", "min")
    export(call("Clip (float[2], _, float[1])"))
    assert cli(*FLAGS, *flags).code == 1


def test_an_older_key_keeps_its_call(cli):
    text = "(float[2] x, float[1] low) => (float[2] y) { [call] y = acme.F(x, low) }"
    export(model(text + function("F(p, q) => (r) { [clip] r = Clip(p, q) }"), acme=1))
    for name, code in (("call", 0), ("other", 1)):
        key = f"make min a scalar, of shape [] graph/node[{name}]"
        flags = old_entry("off-specification", "function[acme::F]/node[clip]", key)
        assert cli(*FLAGS, *flags).code == code


def test_a_sentence_about_a_function_survives_an_update_of_other_files(cli):
    text = "(float[2] x) => (float[2] y) { y = acme.F(x) }"
    export(model(text + function("F(p) => (p) {}"), acme=1))
    flags = old_entry("invalid-function", "function[acme::F]", 'returns its input "p" as it is')
    assert cli(*FLAGS, *flags).code == 0
    cli(saved(healthy(), Path("other.onnx")), *FLAGS[1:], "--update-baseline")
    assert '"version": 3' in Path("baseline.json").read_text()
    assert cli(*FLAGS, *flags).code == 0
