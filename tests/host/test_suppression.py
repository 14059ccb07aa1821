from pathlib import Path

import pytest

import onnxlint
from tests.models import healthy, model, saved

MISSPELT = "(float[2] x) => (float[2] y) { [enc_a] h = Reluu(x) [enc_b] i = Reluu(h) y = Reluu(i) }"


def lint_with(project, entry):
    saved(model(MISSPELT), project / "zoo/m.onnx")
    Path(".onnxlint.toml").write_text(f'[[suppress]]\nreason = "Legacy."\n{entry}')
    return onnxlint.lint("zoo/m.onnx")


@pytest.mark.parametrize(
    ("entry", "hidden"),
    [
        ('rule = "unknown-operator"', 3),
        ('rule = "operators"\nfiles = ["zoo/*"]', 3),
        ('rule = "unknown-operator"\nlocation = "graph/node[enc_*]"', 2),
        ('rule = "unknown-operator"\nlocation = "*/node[*_a]"', 1),
        ('rule = "unknown-operator"\nlocation = "graph/node[#2]"', 1),
        ('rule = "unknown-operator"\nlocation = "graph/node[=y]"', 1),
    ],
)
def test_places_are_suppressed_before_they_are_folded(project, entry, hidden):
    result = lint_with(project, entry)
    assert len(result.suppressed) == hidden
    assert sum(1 + len(each.related) for each in result.diagnostics) == 3 - hidden
    assert result.unused_suppressions == ()


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ('rule = "dead-node"', "in the files checked"),
        ('rule = "unknown-operator"\nlocation = "graph/node[enc_?]"', "in the files checked"),
        ('rule = "unknown-operator"\nfiles = ["gone.onnx"]', "there is no such file"),
    ],
)
def test_an_entry_that_matches_nothing_is_reported(project, entry, why):
    result = lint_with(project, entry)
    [unused] = result.unused_suppressions
    assert why in unused
    assert result.suppressed == ()


def test_an_entry_for_a_model_outside_this_run_is_not(project):
    saved(model(MISSPELT), project / "other/n.onnx")
    assert lint_with(project, 'rule = "all"\nfiles = ["n.*"]').unused_suppressions == ()


def test_the_summary_counts_what_was_suppressed(cli, project):
    lint_with(project, 'rule = "unknown-operator"')
    assert cli("zoo") == (0, "No findings in 1 model; 3 suppressed\n", "")


@pytest.mark.parametrize(
    ("pattern", "file", "is_stale"),
    [
        ("*.onnxtxt", "sub/a.onnxtxt", False),
        ("sub/*", "sub/a.textproto", False),
        ("*.weights", "sub/a.weights", False),
        (".cache/*.onnx", ".cache/a.onnx", False),
        ("*.onnxtxt", "sub/a.onnx", True),
    ],
)
def test_no_such_file_is_said_only_if_there_is_none(cli, project, pattern, file, is_stale):
    saved(healthy(), project / file)
    entry = f'[[suppress]]\nrule = "dead-node"\nreason = "ours"\nfiles = ["{pattern}"]'
    (project / ".onnxlint.toml").write_text(entry)
    assert ("no such file" in cli(saved(healthy(), project / "m.onnx")).out) == is_stale
