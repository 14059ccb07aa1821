"""The docs say what the product does."""

import doctest
import re
import shutil
from pathlib import Path

import onnx
import pytest

from onnxlint.host.plugins import Plugins
from scripts import write_rule_reference
from tests.models import model, saved

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# It has the names that the manual's configurations declare.
SERVED = model(
    """(int64[batch,length] input_ids, float[sequence,free] x)
    => (int64[batch,length] y, float[sequence,free] z) { y = Neg(input_ids) z = Relu(x) }"""
)


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_rule_reference_is_current():
    assert write_rule_reference.REFERENCE.read_text("utf-8") == write_rule_reference.reference()


def test_the_example_configuration(cli):
    shutil.copy(ROOT / ".onnxlint.toml.example", ".onnxlint.toml")
    code, out, _ = cli(saved(SERVED, Path("models/web/m.onnx")))
    assert code == 1
    assert "model_author" in out and "dynamic-size" in out


CONFIGURATIONS = [
    *blocks((ROOT / "docs/configuration.md").read_text("utf-8"), "toml"),
    *blocks((ROOT / "docs/requirements.md").read_text("utf-8"), "toml"),
    *(
        b
        for rule in Plugins(installed=False).rules.values()
        for b in blocks(rule.manual.text, "toml")
    ),
]


@pytest.mark.parametrize("snippet", CONFIGURATIONS, ids=lambda snippet: snippet.splitlines()[0])
def test_each_configuration_in_the_manuals_is_valid(cli, snippet):
    Path(".onnxlint.toml").write_text(snippet)
    Path("lint").mkdir()
    Path("lint/gnn_config.schema.json").write_text("{}")
    saved(SERVED, Path("models/text/m.onnx"))
    code, _, err = cli(saved(SERVED, Path("models/web/m.onnx")))
    assert code in (0, 1), err


SESSIONS = [
    session
    for page in PAGES
    for session in blocks(page.read_text("utf-8"), "console")
    if session.startswith("$ onnxlint examples/")
]


@pytest.mark.parametrize("session", SESSIONS, ids=lambda session: session.splitlines()[0])
def test_each_run_on_an_example_is_real(cli, monkeypatch, session):
    command, _, shown = session.partition("\n")
    monkeypatch.chdir(ROOT)
    assert cli(*command.split()[2:]).out == shown


def test_the_program_that_reads_requirements_runs(monkeypatch):
    [program] = blocks((ROOT / "docs/requirements.md").read_text("utf-8"), "python")
    monkeypatch.chdir(ROOT)
    names = {}
    exec(program, names)
    assert not eval(names["first"].condition, {"shape": {"input_ids": (1, 513)}})


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_the_runs_on_minilm_hold_on_a_model_with_its_limits(cli, page):
    """The real one is a download. Its nodes have other names, so those are not compared."""
    text = (ROOT / "examples/encoder.onnxtxt").read_text("utf-8")
    text = text.replace("batch", "batch_size").replace("length", "sequence_length")
    saved(onnx.parser.parse_model(text), Path("minilm/onnx/model.onnx"))

    def without_names(output):
        return re.sub(r"node\[.*\]|, (to broadcast|for the rows of) .*;", "", output)

    steps = re.findall(
        r"(?ms)^```(?:toml\n(.*?)|console\n\$ onnxlint ([\w ]*minilm.*?)\n(.*?))^```",
        (ROOT / page).read_text("utf-8"),
    )
    assert steps
    for configuration, command, shown in steps:
        if configuration:
            Path(".onnxlint.toml").write_text(configuration)
        else:
            assert without_names(cli(*command.split()).out) == without_names(shown)


def test_the_program_that_reads_a_shape_runs(monkeypatch):
    [program] = blocks((ROOT / "docs/inference.md").read_text("utf-8"), "python")
    monkeypatch.chdir(ROOT)
    assert "assert" in program
    exec(program, {})


def test_the_tasks_of_the_api_page_give_what_they_show(monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, tried = doctest.testfile("docs/api.md", module_relative=False, encoding="utf-8")
    assert tried and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
