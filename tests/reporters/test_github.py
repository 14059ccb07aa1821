from onnxlint.reporters import github
from tests.reporters.results import FAILURE, exported, finding, hostile, many, written


def test_a_command_for_each_finding_and_then_the_count(project):
    assert written(github, finding(), finding(severity="info", hint="")).splitlines() == [
        "::error file=models/a.onnx,title=type-mismatch::"
        "models/a.onnx: graph/node[sum]: Add mixes types%0Ahint: cast one",
        "::notice file=models/a.onnx,title=type-mismatch::"
        "models/a.onnx: graph/node[sum]: Add mixes types",
        "1 error and 1 info in 1 model",
    ]


def test_an_annotation_lies_on_the_source_line(cli, project):
    exported(project)
    assert cli("models", "--format", "github").out.startswith(
        "::error file=src/tagger.py,line=2,title=type-mismatch::models/a.onnx: graph/node[sum]: "
    )


def test_a_failure_comes_first(project):
    assert written(github, finding(), failures=(FAILURE,)).startswith(
        "::error file=models/locked.onnx,title=onnxlint failed::models/locked.onnx: cannot read"
    )


def test_properties_are_escaped(project):
    assert written(github, finding(file="a,b:c%\n.onnx")).startswith(
        "::error file=a%2Cb%3Ac%25%0A.onnx,title=type-mismatch::"
    )


def test_names_start_no_command(project):
    command, count = written(github, hostile()).splitlines()
    assert command.isprintable() and "%250A" in command
    assert command.split("::")[1].endswith(",title=type-mismatch")
    assert count == "1 error in 1 model"


def test_it_says_when_github_hides_some(project):
    assert "GitHub shows 10" not in written(github, *many(10))
    assert "GitHub shows 10" in written(github, *many(11))
