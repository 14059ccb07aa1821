import shutil
from pathlib import Path

import pytest

from tests.models import healthy, model, saved


@pytest.fixture(scope="package")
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
    page = browser.new_page(has_touch=True)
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


@pytest.fixture
def example():
    """It has three errors and a warning."""
    return Path(__file__).parents[3] / "examples" / "detector.onnxtxt"


@pytest.fixture
def folder(project, example):
    """Models with errors, with one finding of severity info, and with none."""
    saved(healthy(), project / "zoo/clean.onnx")
    saved(
        model("(float[4] x) => (float[4] y) { y = Relu(x) z = Neg(x) }"), project / "zoo/dead.onnx"
    )
    shutil.copy(example, project / "zoo")
    return "zoo/detector.onnxtxt", "zoo"
