from pathlib import Path

import pytest

from tests.models import broken, healthy, saved

IGNORE = 'ignore = ["type-mismatch"]\n'


@pytest.fixture(autouse=True)
def models(project):
    saved(broken(), project / "models/web/bad.onnx")
    saved(healthy(), project / "good.onnx")


def test_the_nearest_file_above_the_working_directory_wins(cli, project, monkeypatch):
    Path("pyproject.toml").write_text(f"[tool.onnxlint]\n{IGNORE}")
    Path("models/pyproject.toml").write_text("[tool.other]\n")
    monkeypatch.chdir(project / "models/web")
    assert cli("bad.onnx").code == 0
    assert cli("bad.onnx", "--isolated").code == 1
    (project / "models/.onnxlint.toml").write_text("")
    assert cli("bad.onnx").code == 1
    assert cli("bad.onnx", "--config", project / "pyproject.toml").code == 0


def test_a_file_beside_the_model_is_not_read(cli):
    Path("models/web/.onnxlint.toml").write_text(IGNORE)
    assert cli("models/web/bad.onnx").code == 1


def test_a_file_as_windows_saves_it(cli):
    text = "# caf\u00e9\r\n[[overrides]]\r\nfiles = ['models\\web\\*']\r\n" + IGNORE
    Path(".onnxlint.toml").write_bytes(text.encode("utf-8-sig"))
    assert cli("models").code == 0


def test_overrides_apply_by_file_and_flags_win(cli):
    saved(broken(), Path("other.onnx"))
    Path(".onnxlint.toml").write_text(
        '[[overrides]]\nfiles = ["./models/**"]\nrules.type-mismatch.severity = "warning"\n'
    )
    assert "1 error and 1 warning in 2 of 3 models" in cli(".").out
    assert cli(".", "--ignore", "type-mismatch").code == 0


def test_fail_on(cli):
    Path(".onnxlint.toml").write_text('fail-on = "never"')
    assert cli("models").code == 0
    assert cli("models", "--fail-on", "warning").code == 1


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("selct = []", 'unknown key "selct"; did you mean "select"?'),
        ('select = "all"', "Expected `array"),
        ('ignore = ["type-mismach"]', 'did you mean "type-mismatch"?'),
        ("[rules.dynamc-size]", 'did you mean "dynamic-size"?'),
        ("[rules.dynamic-size]\nstatik = true", 'unknown option "statik"; did you mean "static"?'),
        ('[rules.dynamic-size]\nstatic = "yes"', "Expected `bool`"),
        ('[rules.dynamic-size]\nseverity = "warn"', 'did you mean "warning"?'),
        ('rules.forbidden-operator.deny = ["Rellu"]', 'did you mean "Relu"?'),
        ('rules.file-too-large.max-size = "ten"', 'Expected a size such as "50 MB"'),
        ('rules.dynamic-size = "off"', "expected a table"),
        ("[[overrides]]\nignore = []", '"files" is missing'),
        ('[[overrides]]\nfiles = ["none"]\nignore = ["nope"]', "overrides #1: unknown rule"),
        ('[[suppress]]\nrule = "all"', '"reason" is missing'),
        ('targets = ["nothing"]', 'unknown target "nothing"'),
        ("dims = { N = -1 }", "cannot be -1"),
        ("version = 2", "upgrade onnxlint"),
        ('version = "1"', "as a number without quotes"),
        ("select = [", "not valid TOML"),
    ],
)
def test_nothing_passes_silently(cli, content, complaint):
    Path(".onnxlint.toml").write_text(content)
    code, out, err = cli("good.onnx")
    assert (code, out) == (2, "")
    assert complaint in err


def test_another_encoding_is_named(cli):
    Path(".onnxlint.toml").write_bytes(IGNORE.encode("utf-16"))
    assert "save it as UTF-8" in cli("good.onnx").err


def test_lines_of_toml_merge_with_the_file_and_with_each_other(cli):
    Path(".onnxlint.toml").write_text('[rules.file-too-large]\nmax-size = 1\nseverity = "info"')
    select = ("good.onnx", "--config", 'select = ["file-too-large"]')
    assert "over the budget of 1 byte" in cli(*select).out and cli(*select).code == 0
    assert cli(*select, "--config", 'fail-on = "info"').code == 1
    assert "budget" not in cli(*select, "--select", "validity").out
    lines = ("rules.file-too-large.max-size = 2", 'rules.file-too-large.severity = "error"')
    code, out, _ = cli(*select, "--isolated", *(f"--config={line}" for line in lines))
    assert code == 1 and "over the budget of 2 bytes" in out


def test_a_file_may_have_an_equals_sign_in_its_name(cli):
    Path("a=b.toml").write_text(IGNORE)
    assert cli("models", "--config", "a=b.toml").code == 0


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("fail-on = info", "neither a file nor a line of TOML"),
        ('selct = ["all"]', '--config: unknown key "selct"; did you mean "select"?'),
        ("rules.file-too-large.size = 1", 'unknown option "size"'),
    ],
)
def test_a_wrong_line_is_exit_2(cli, line, said):
    code, _, err = cli("good.onnx", "--config", line)
    assert code == 2 and said in err


def test_the_table_of_a_family_reaches_the_rules_that_have_the_option(cli):
    Path(".onnxlint.toml").write_text("[rules.budget]\nmax-size = 1")
    assert "file-too-large" in cli("good.onnx").out
    own = ("--config", 'rules = {file-too-large.max-size = "1 MB", budget.max-size = 1}')
    assert "file-too-large" not in cli("good.onnx", "--isolated", *own).out
    assert 'did you mean "max-size"' in cli("good.onnx", "--config=rules.budget.max-siz=1").err
