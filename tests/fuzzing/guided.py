"""Coverage-guided fuzzing with atheris, which the test suite leaves out for its length.

scripts/run python -m tests.fuzzing.guided wire|rules|commands [libFuzzer's flags]
"""

import os
import random
import sys
import tempfile
from pathlib import Path

import atheris
import onnx
from google.protobuf.message import DecodeError

with atheris.instrument_imports(include=["onnxlint"]):
    from onnxlint.host.linter import Linter
    from onnxlint.host.settings import Layer, Settings
    from tests.fuzzing.commands import assert_all_commands_cope
    from tests.fuzzing.mutation import mutated, starting_models
    from tests.fuzzing.wire_oracle import assert_same_as_protobuf

    LINTER = Linter(Settings(flags=Layer(select=("all",), targets=("onnxruntime",))))


def rules(content):
    Path("m.onnx").write_bytes(content)
    assert LINTER.lint(Path("m.onnx")).failures == []


def commands(content):
    Path("m.onnx").write_bytes(content)
    assert_all_commands_cope("m.onnx", "corpus/0")
    Path("m.contract.json").unlink(missing_ok=True)


def mutate(content, most, seed):
    """Mostly field by field, since a changed byte seldom leaves a model to lint."""
    chance = random.Random(seed)
    if chance.random() < 0.7:
        try:
            return mutated(onnx.ModelProto.FromString(content), chance, 1).SerializeToString()[
                :most
            ]
        except (DecodeError, ValueError):
            pass
    return atheris.Mutate(content, most)


if __name__ == "__main__":
    target = {"wire": assert_same_as_protobuf, "rules": rules, "commands": commands}[sys.argv[1]]
    os.chdir(tempfile.mkdtemp(prefix="onnxlint-fuzz-"))
    print("The corpus and any failing input are in", Path.cwd())
    Path("corpus").mkdir()
    for number, proto in enumerate(starting_models()):
        Path(f"corpus/{number}").write_bytes(proto.SerializeToString())

    def run_one(content):
        target(content)

    atheris.Setup([sys.argv[0], "corpus", *sys.argv[2:]], run_one, custom_mutator=mutate)
    atheris.Fuzz()
