import pytest

from tests.models import broken, healthy, saved
from tests.reporters.html.reading import is_in_view, shown


@pytest.mark.parametrize("kind", [".finding", ".model", ".manual"])
def test_each_part_has_an_address(report, folder, project, kind):
    saved(broken(), project / "zoo/z 模型?#%.onnx")
    page = report(*folder)
    page.set_viewport_size({"width": 900, "height": 400})
    page.uncheck('[value="warning"]')
    part = page.locator(f"{kind}:visible").last
    name, before = part.get_attribute("id"), shown(page)
    part.locator(".self").first.click()
    address = page.evaluate("location.href")
    page.goto("about:blank")
    page.goto(address)
    assert page.get_attribute(".linked", "id") == name
    assert is_in_view(page, ".linked") and shown(page) == before


def test_a_finding_leads_to_its_manual_and_back(report, example):
    page = report(example)
    page.set_viewport_size({"width": 900, "height": 400})
    page.click('.finding[data-rule="type-mismatch"] >> text=About this rule')
    assert "implicitly" in page.inner_text(".linked") and is_in_view(page, ".linked")
    page.go_back()
    page.wait_for_selector(".linked", state="detached")
    assert is_in_view(page, '.finding[data-rule="type-mismatch"] p > a')


def test_an_address_shows_its_place_whatever_the_filters(report, example):
    page = report(example)
    page.goto(f"{page.url}#rule-type-mismatch?hide=error&rule=gone")
    assert page.wait_for_selector(".linked").get_attribute("data-rule") == "type-mismatch"


@pytest.mark.parametrize("search", ["", "add"])
def test_a_manual_opens_from_each_finding_and_back_returns_to_it(report, project, search):
    for number in range(12):
        saved(broken(), project / f"m{number:02}.onnx")
    page = report(".")
    page.fill('[name="text"]', search)
    page.click(".model .self")  # An earlier link, which Back must not jump to.
    for number in (3, 7):
        link = page.locator("text=About this rule").nth(number)
        link.evaluate("link => link.scrollIntoView({block: 'center'})")
        top = page.evaluate("scrollY")
        link.click()
        assert is_in_view(page, ".manual.linked") and page.evaluate("scrollY") > top
    page.go_back()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert page.evaluate("scrollY") == top
    assert link.evaluate("link => link === document.activeElement")
    assert page.input_value('[name="text"]') == search


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("finding-0123456789ab?text=add", "finding is not in this report"),
        ("model-gone.onnx", "model is not in this report"),
        ("?file=gone.onnx", "model is not in this report"),
        ("rule-dead-node", "rule found nothing"),
    ],
)
def test_a_link_to_what_is_gone_says_so(report, project, address, said):
    saved(healthy(), project / "n.onnx")
    saved(broken(), project / "m.onnx")
    page = report(".")
    assert not page.is_visible("#gone")
    page.goto(f"{page.url}#{address}")
    assert said in page.wait_for_selector("#gone").inner_text() and is_in_view(page, "#gone")
    page.click(".finding .self")
    assert not page.is_visible("#gone")
