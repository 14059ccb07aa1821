"""What is declared must fit a model, and all of it counts."""

from pathlib import Path

import numpy as np
import pytest

import onnxlint
from tests.models import healthy, model, saved, with_weights

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 16\n"


def limited(size="length"):
    """It works for a size of at most 6."""
    text = f"""(float[{size}] x) => (float[{size}] y) <int64[1] zero = {{0}}> {{
        end = Shape(x)  first = Slice(table, zero, end)  y = Add(x, first) }}"""
    return with_weights(model(text), table=np.ones(6, "float32"))


@pytest.fixture(autouse=True)
def _models(project):
    saved(limited(), Path("text/a.onnx"))
    saved(healthy(), Path("image/b.onnx"))


def configure(text):
    Path(".onnxlint.toml").write_text(text)


@pytest.mark.parametrize("path", [".", "text/a.onnx", "image/b.onnx"])
@pytest.mark.parametrize(
    ("config", "said"),
    [
        ('dims = { lenght = "1..9" }', 'did you mean "length"?'),
        ('dims = { "x[5]" = 1 }', "no dynamic axis"),
        ('assume = ["lenght < 3"]', 'did you mean "length"?'),
        ('values = { ids = "0..9" }', 'unknown input "ids"'),
        ('[[overrides]]\nfiles = ["txet/**"]\ntargets = ["onnxruntime"]', 'matches "txet/**"'),
        ("[[overrides]]\nfiles = []", "empty `files`"),
        ('[[overrides]]\nfiles = ["image/"]\ndims = { length = 1 }', "no model of its files"),
    ],
)
def test_what_fits_no_model_is_an_error(cli, config, said, path):
    configure(config)
    code, _, err = cli(path)
    assert code == 2 and ".onnxlint.toml" in err and said in err


@pytest.mark.parametrize(
    "config",
    ['dims = { length = "1..6" }', '[[overrides]]\nfiles = ["text/**"]\ndims.length = "1..6"'],
)
def test_a_model_outside_the_run_may_have_the_name_until_it_is_renamed(cli, config):
    configure(config)
    assert cli("--changed", "image/b.onnx").code == 0
    assert onnxlint.lint(healthy()).exit_code() == 0
    Path("text/a.onnx").write_text(POINTER)
    assert cli("image/b.onnx").code == 0
    saved(limited("tokens"), Path("text/a.onnx"))
    assert [cli(path).code for path in ("image/b.onnx", "text/a.onnx")] == [2, 2]


def test_an_excluded_or_ignored_file_does_not_stand_in_for_a_model(cli):
    Path("image/junk.onnx").write_text("junk")
    configure('dims = { length = 1 }\nexclude = ["text/"]\nignore = ["not-a-model"]')
    with pytest.raises(onnxlint.Error, match="length"):
        onnxlint.lint(".")
    assert cli("text/a.onnx").code == 0


def test_an_unreadable_model_keeps_its_finding(cli):
    configure("dims = { length = 1 }")
    Path("text/a.onnx").write_text("junk")
    assert cli(".").code == 1


def test_a_named_configuration_may_lie_apart_from_its_models(cli):
    Path("ci").mkdir()
    Path("ci/lint.toml").write_text("dims = { length = 1 }")
    assert cli("image/b.onnx", "--config", "ci/lint.toml").code == 0
    ran = cli("image/b.onnx", "--config", "ci/lint.toml", "--config", "other.toml")
    assert ran.code == 2 and "one file" in ran.err


@pytest.mark.parametrize("other", ["length=2", "x[0]=2..4", "x[-1]=2"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_size_that_is_declared_twice_has_both_ranges(cli, other, step):
    first, second = ["length=1..9", other][::step]
    code, out, _ = cli("text", "--dim", first, "--dim", second)
    assert code == 1 and "fails at length=7" in out


def test_so_it_has_in_one_table_and_in_the_library(cli):
    configure('dims = { length = "1..9", "x[0]" = 2 }')
    assert cli("text").code == 1
    found = onnxlint.load(limited()).counterexample(dims={"length": "1..9", "x[0]": 2})
    assert found.input == {"length": 7}


def test_values_that_are_declared_twice_have_both_ranges(cli):
    lookup = model("(int64[N] ids) => (float[N] y) { y = Gather(table, ids) }")
    path = saved(with_weights(lookup, table=np.ones(6, "float32")), Path("c.onnx"))
    assert cli(path, "--values", "ids=0..9", "--values", "ids=0..2").code == 1


@pytest.mark.parametrize(("stored", "flag"), [("x[0]", "length"), ("length", "x[0]")])
def test_a_flag_replaces_the_configuration_under_either_name(cli, stored, flag):
    configure(f'dims = {{ "{stored}" = "1..9" }}')
    assert cli("text", "--dim", f"{flag}=1..6").code == 0


ASKING = [("--dim", "n=1..8"), ("--values", "x=0..8"), ("--target", "onnxruntime")]
NEGATION = "(int64[n] x) => (int64[n] y) { y = Neg(x) }"


@pytest.mark.parametrize(("flag", "value"), ASKING)
def test_a_flag_that_no_selected_rule_uses_is_an_error(cli, project, flag, value):
    saved(model(NEGATION), project / "m.onnx")
    code, _, err = cli("m.onnx", flag, value, "--select", "dead-node")
    assert code == 2 and f"{flag} is not checked" in err
    code, _, err = cli("m.onnx", flag, value, "--select", "unmet-requirement,targets")
    assert (code, err) == (0, "")


@pytest.mark.parametrize(("flag", "value"), ASKING)
def test_a_flag_that_only_informs_other_rules_is_remarked_on(cli, project, flag, value):
    saved(model(NEGATION), project / "m.onnx")
    code, _, err = cli("m.onnx", flag, value, "--ignore", "unmet-requirement,targets")
    assert code == 0 and f"{flag} is not checked" in err


def test_a_flag_that_a_plugin_may_use_is_not_called_unchecked(cli, project):
    saved(model(NEGATION), project / "m.onnx")
    (project / "acme.py").write_text(
        "from onnxlint import Model, rule\n"
        "@rule('acme/runs', on=Model)\n"
        "def runs(model, ctx): assert model.declared.values\n"
    )
    (project / "own.toml").write_text('plugins = ["acme.py"]\nselect = ["acme/runs"]')
    code, _, err = cli("m.onnx", "--values", "x=0..8", "--config", "own.toml")
    assert code == 0 and "--values is not proven" in err and "not checked" not in err


def test_a_range_for_a_budget_is_not_called_unchecked(cli, project):
    saved(model(NEGATION), project / "m.onnx")
    configure("[rules.too-many-macs]\nmax-count = 100")
    code, _, err = cli("m.onnx", "--dim", "n=1..8", "--select", "too-many-macs")
    assert code == 0 and "--dim is held only to the budget rules" in err


def test_a_range_can_be_held_to_the_connections_alone(cli):
    folder = Path(__file__).parents[2] / "examples/pipeline"
    flags = "--config", folder / ".onnxlint.toml", "--select", "connections", "--dim"
    assert cli(folder / "upsampler.onnxtxt", *flags, "n=1..5").code == 1
    code, _, err = cli(folder / "upsampler.onnxtxt", *flags, "n=1..4")
    assert code == 0 and "--dim is held only to the connections rules" in err


def test_a_single_size_needs_no_rule_of_its_own(cli, project):
    saved(model(NEGATION), project / "m.onnx")
    code, _, err = cli("m.onnx", "--dim", "n=8", "--select", "dead-node")
    assert (code, err) == (0, "")


def test_the_flag_and_the_configuration_both_assume(cli):
    assert cli("text", "--dim", "length=1..9", "--assume", "length <= 6").code == 0
    assert cli("text", "--dim", "length=1..9", "--assume", "length <= 7").code == 1
    line = 'assume = ["length != 7"]'
    assert cli("text", "--dim", "length=1..9", "--assume", "length < 8", "--config", line).code == 0
    configure(line)
    assert cli("text", "--dim", "length=1..9", "--assume", "length <= 7").code == 0
    for refused in ("length > 9", "length <"):
        assert cli("text", "--dim", "length=1..9", "--assume", refused).code == 2
