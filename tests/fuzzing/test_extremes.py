"""Models that declare far more than they hold, linted under a cap on memory and processor time."""

import resource
import subprocess
import sys

import pytest

from tests.models import function, model, saved

DOUBLING = "(float[2] x) => (float[2] y) { y = acme.F0(x) }" + "".join(
    function(f"F{n}(a) => (c) {{ b = {callee}(a) c = {callee}(b) }}")
    for n, callee in enumerate([*(f"acme.F{n}" for n in range(1, 40)), "Relu"])
)
CYCLE = " ".join(f"v{n} = Neg(v{(n + 1) % 100_000})" for n in range(100_000))
EXTREMES = {
    "huge constant": (
        """() => (float[900000,900000] y) <int64[2] s = {900000, 900000}> {
            c = ConstantOfShape(s) y = Neg(c) }""",
        0,
    ),
    "huge rank": (
        """(int64[4000000000] s, float x) => (float y) {
            h = Expand(x, s) y = ReduceSum<keepdims = 0>(h) }""",
        0,
    ),
    "huge range": (
        """() => (int64[N] y) <int64 a = {0}, int64 b = {4000000000000}, int64 d = {1}> {
            y = Range(a, b, d) }""",
        0,
    ),
    "doubling calls": (DOUBLING, 1),
    "long cycle": (f"() => (float v0) {{ {CYCLE} }}", 1),
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))  # Against a hang; this measures no speed.


@pytest.mark.parametrize("name", EXTREMES)
def test_it_ends_with_a_verdict(project, name):
    text, code = EXTREMES[name]
    path = saved(model(text, acme=1), project / "m.onnx")
    command = [sys.executable, "-m", "onnxlint", path, "--select=all", "--target=onnxruntime"]
    ran = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped)
    assert (ran.returncode, ran.stderr) == (code, ""), ran.stdout[:1000]
