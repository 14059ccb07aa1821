import pytest

from tests.models import broken, healthy, model, saved
from tests.reporters.html.reading import cards, is_in_view, shown, table

FLAGS = [".", "--baseline", "accepted.json", "--target", "tensorrt"]
REFUSED = "(float[3,3] x) => (float y) { y = Det(x) z = Neg(x) }"


@pytest.fixture
def accepted(cli, project):
    saved(broken(), project / "broken.onnx")
    saved(healthy(), project / "clean.onnx")
    saved(model(REFUSED), project / "refused.onnx")
    cli(*FLAGS, "--update-baseline")


def test_what_a_baseline_hides_is_listed_with_its_fix_mark(report, accepted, project):
    page = report(*FLAGS)
    assert "Nothing is new since the baseline accepted.json" in page.inner_text("#baseline")
    assert cards(page)["broken.onnx"] == "1 suppressed"
    page.click("text=1 finding hidden by the baseline")
    assert "type-mismatch graph/node[sum]" in page.inner_text(".hidden-findings")
    assert page.text_content(".hidden-findings li:has(.fix) b") == "dead-node"
    # `fix` repairs what a baseline accepts, and keeps away from what is suppressed.
    (project / ".onnxlint.toml").write_text('[[suppress]]\nrule = "dead-node"\nreason = "a probe"')
    page = report("refused.onnx")
    assert "dead-node" in page.text_content(".hidden-findings")
    assert page.locator(".fix, #baseline, .new").count() == 0


def test_other_findings_are_said_to_be_new(report, accepted, project):
    saved(broken(), project / "later.onnx")
    page = report(*FLAGS)
    assert page.inner_text("#baseline").startswith("These findings are new")
    assert page.locator(".finding .new").count() == len(shown(page)) == 1


def test_the_errors_filter_keeps_what_a_target_cannot_run(report, accepted, project):
    saved(model("(float[4] x) => (float[4] y) { y = Relu(x) z = Neg(x) }"), project / "dead.onnx")
    page = report(*FLAGS)
    page.uncheck('[value="info"]')
    assert [row[0] for row in table(page)] == ["refused.onnx", "broken.onnx"]


def test_a_search_opens_the_hidden_findings_that_match(report, accepted, project):
    saved(model(REFUSED.replace("}", "v = Abs(x) }")), project / "refused.onnx")
    page = report(*FLAGS)
    page.fill('[name="text"]', "det")
    assert list(cards(page)) == ["refused.onnx"] and shown(page) == []
    assert page.locator(".hidden-findings li:visible b").all_inner_texts() == [
        "unsupported-operator"
    ]
    page.fill('[name="text"]', "")
    assert page.locator(".hidden-findings li:visible").count() == 0


def test_a_link_finds_a_finding_that_has_since_been_accepted(report, accepted):
    link = report(".").get_attribute('[data-rule="type-mismatch"] .self', "href")
    page = report(*FLAGS)
    page.goto(page.url + link)
    assert "type-mismatch" in page.wait_for_selector(".hidden-findings .linked").inner_text()
    assert is_in_view(page, ".linked")
