"""Every command on one file, which may end in findings or a clear refusal and in nothing else."""

import io
from contextlib import redirect_stderr, redirect_stdout

import onnxlint
from onnxlint.cli.main import run

REPORTS = [f"--output={name}={name}.out" for name in ("json", "sarif", "github", "gitlab")]
REPORTS += [f"--output={name}={name}.out" for name in ("junit", "markdown", "html")]


def assert_all_commands_cope(path, other):
    """Writes into the working directory. `other` is a sound model to compare with."""
    try:
        onnxlint.load(path)
        allowed = (0, 1)
    except onnxlint.Error:
        allowed = (0, 1, 2)
    for arguments, codes in (
        (
            ["check", path, "--select=all", "--target=onnxruntime,wonnx,aitemplate", *REPORTS],
            (0, 1),
        ),
        (["targets", path], allowed),
        (["info", path], allowed),
        (["metadata", path], allowed),
        (["graph", path], allowed),
        (["graph", path, "--format=mermaid"], allowed),
        (["diff", other, path], allowed),
        # These may refuse a model that they cannot serve, such as one without the default domain.
        (["opset", path, "--to=21"], (0, 1, 2)),
        (["fix", path, "--unsafe", "-o", "fixed.onnx"], (0, 1, 2)),
        (["lock", path], (0, 2)),
    ):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace") for _ in range(2))
        with redirect_stdout(out), redirect_stderr(err):
            code = run([str(argument) for argument in arguments])
        err.seek(0)
        said = err.read()
        assert code in codes and "internal error" not in said and " failed" not in said, said
