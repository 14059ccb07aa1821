import io
import pickle
import shutil
from pathlib import Path

import pytest

import onnxlint
from onnxlint.api.result import Diagnostic, Failure, Manual, Result
from onnxlint.phrases import printable
from onnxlint.reporters import html_report
from tests.models import broken, findings, healthy, model, saved
from tests.views import HOSTILE_NAMES, hostile

EXAMPLE = Path(__file__).parents[2] / "examples" / "detector.onnxtxt"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def report(browser, cli, project):
    """Opens the report on some models. The page must ask for nothing and complain of nothing."""
    page = browser.new_page()
    troubles = []
    page.on("request", lambda request: request.is_navigation_request() or troubles.append(request))
    page.on("console", troubles.append)
    page.on("pageerror", troubles.append)

    def open_report(*arguments):
        (project / "report.html").write_text(cli(*arguments, "--format", "html").out, "ascii")
        page.goto((project / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert troubles == []


def shown(page):
    return sorted(
        each.get_attribute("data-rule") for each in page.locator(".finding:visible").all()
    )


def test_each_model_has_a_verdict_and_the_gravest_come_first(report, project):
    saved(healthy(), project / "a.onnx")
    saved(broken(), project / "b.onnx")
    (project / "c.onnx").touch()
    page = report("a.onnx", "b.onnx", "c.onnx", "--jobs", 2)
    assert page.locator("h2").all_inner_texts() == ["b.onnx", "c.onnx", "a.onnx"]
    assert page.locator(".verdict").all_inner_texts() == ["1 error", "1 error", "no findings"]
    page.locator(".overview summary").last.click()
    assert "float[N,4]" in page.locator(".overview").last.inner_text()


def test_a_finding_has_its_explanation_and_its_neighbours(report):
    finding = report(EXAMPLE).locator('[data-rule="type-mismatch"]')
    assert finding.locator("svg .title").all_text_contents() == [
        "Mul",
        "Reshape",
        "stride",
        "boxes",
    ]
    assert finding.locator(".link text").all_text_contents()[:2] == ["float[1,4,576]", "int64[]"]
    assert "implicitly" not in finding.inner_text()
    finding.get_by_text("About this rule").click()
    assert "implicitly" in finding.inner_text()


def test_findings_are_filtered_by_severity_rule_and_text(report):
    page = report(EXAMPLE)
    everything = ["operand-mismatch", "pinned-dynamic-size", "type-mismatch", "unknown-operator"]
    assert shown(page) == everything
    page.uncheck('[value="error"]')
    assert shown(page) == ["pinned-dynamic-size"]
    assert page.inner_text("output") == "1 of 4 findings"
    page.check('[value="error"]')
    page.select_option("select", "type-mismatch")
    assert shown(page) == ["type-mismatch"]
    page.select_option("select", "")
    page.fill('[name="text"]', "SIGMOID score")
    page.keyboard.press("Enter")
    assert shown(page) == ["unknown-operator"]
    page.fill('[name="text"]', "")
    assert shown(page) == everything


def test_the_theme_follows_the_system_and_the_button(report):
    page = report(EXAMPLE)

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()


def test_hostile_names_stay_text_and_fit_a_narrow_screen(report, project):
    page = report(saved(hostile(), project / "<img src=x>'\".onnx"))
    assert page.evaluate("window.broken") is None
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for part in (".statement", ".overview"):
        text = "".join(page.locator(part).all_text_contents())
        assert all(printable(name) in text for name in HOSTILE_NAMES)
    page.fill('[name="text"]', "<script>")
    assert "<script>" in page.locator(".finding:visible").first.inner_text()
    page.fill('[name="text"]', "")
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_failures_and_a_plugins_manual_are_text_and_the_policy_allows_no_network():
    text = "<script>x</script> ![a](a.png) [b](javascript:x) `code`"
    result = Result(
        files=("m.onnx",),
        diagnostics=(Diagnostic("m.onnx", "acme/x", "info", "m", "run `<b>`", "model"),),
        failures=(Failure("m.onnx", "<i>crashed"),),
        rules={"acme/x": Manual("acme/x", "acme", "info", True, "", text)},
        unused_suppressions=("<u>stale",),
    )
    html_report.write(result, out := io.StringIO())
    page = out.getvalue()
    for words in ("&lt;i&gt;crashed", "not checked in full", "&lt;u&gt;stale", "<code>code</code>"):
        assert words in page
    assert "run <code>&lt;b&gt;</code>" in page
    assert page.count("<script>") == 1 and "<img" not in page and 'href="javascript' not in page
    assert "default-src &#39;none&#39;" in page and "unsafe" not in page


def test_what_is_collected_does_not_grow_with_the_model():
    def collected(count):
        names = [f"x{number}" for number in range(count)]
        inputs = ", ".join(f"int64[2] {name}" for name in names)
        nodes = " ".join(f"[{name * 50}] y{name} = Sum({name}, f)" for name in names)
        proto = model(f"(float[2] f, {inputs}) => (y) {{ {nodes} y = Sum({', '.join(names)}) }}")
        details = html_report.collect(
            onnxlint.load(proto), findings(proto, select=["type-mismatch"])
        )
        assert len(details.sketches) == html_report.MOST_SKETCHES
        return len(pickle.dumps(details))

    assert collected(900) < 1.1 * collected(400)
