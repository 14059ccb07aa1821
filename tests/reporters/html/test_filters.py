import pytest

from tests.models import broken, saved

EVERYTHING = [
    "dead-node",
    "operand-mismatch",
    "pinned-dynamic-size",
    "type-mismatch",
    "unknown-operator",
]


def shown(page):
    return sorted(
        each.get_attribute("data-rule") for each in page.locator(".finding:visible").all()
    )


def cards(page):
    found = page.locator(".model:visible").all()
    return {
        each.get_attribute("data-file"): each.locator(".verdict").inner_text() for each in found
    }


def is_in_view(page, selector):
    """Its top is on the screen, and not under the filters."""
    bar, box = (page.locator(each).first.bounding_box() for each in ("#filters", selector))
    return bar["y"] + bar["height"] <= box["y"] + 1 < page.viewport_size["height"]


def test_cards_and_counts_follow_every_filter(report, folder):
    page = report(*folder)
    assert shown(page) == EVERYTHING
    page.uncheck('[value="warning"]')
    page.uncheck('[value="info"]')
    assert cards(page) == {"zoo/detector.onnxtxt": "3 errors, 1 filtered out"}
    assert page.inner_text("output") == "3 of 5 findings, 1 of 3 models"
    assert page.text_content('option[value="dead-node"]') == "dead-node (0)"
    page.check('[value="info"]')
    page.select_option("select", "dead-node")
    assert cards(page) == {"zoo/dead.onnx": "1 info"}
    assert page.locator("label b").all_inner_texts() == ["0", "0", "1"]
    assert page.locator(".manual:visible h3").all_inner_texts() == ["dead-node"]
    page.select_option("select", "")
    page.fill('[name="text"]', "SIGMOID score")
    page.keyboard.press("Enter")
    assert shown(page) == ["unknown-operator"]
    assert page.locator("label b").all_inner_texts() == ["1", "0", "0"]


def test_an_empty_result_says_so_and_offers_a_reset(report, folder):
    page = report(*folder)
    before = cards(page)
    assert not page.is_visible("#nothing")
    page.uncheck('[value="error"]')
    page.fill('[name="text"]', "no such thing")
    assert cards(page) == {}
    page.click("#nothing button")
    assert (shown(page), cards(page)) == (EVERYTHING, before)
    assert not page.is_visible("#nothing") and not page.is_visible("#shown")


def test_a_clean_or_unreadable_model_can_be_searched_for(report, folder, project):
    (project / "zoo/empty.onnx").touch()
    page = report(*folder, "--select", "validity", "--target", "onnxruntime")
    for name, verdict in (("clean", "no findings"), ("empty", "not checked in full")):
        page.fill('[name="text"]', f"{name}.onnx")
        assert cards(page) == {f"zoo/{name}.onnx": verdict}
        assert page.locator("#targets tbody th:visible").all_inner_texts() == [f"zoo/{name}.onnx"]


@pytest.mark.parametrize("width", [1200, 390])
def test_filters_stay_in_view_and_lead_to_the_first_match(report, project, width):
    for number in range(20):
        saved(broken(), project / f"m{number:02}.onnx")
    page = report(".")
    page.set_viewport_size({"width": width, "height": 700})
    page.evaluate("scrollTo(0, 4000)")
    assert page.locator("#filters").bounding_box()["y"] == 0
    page.fill('[name="text"]', "m1")
    assert is_in_view(page, '[data-file="m10.onnx"]')


@pytest.mark.parametrize("width", [1200, 390])
def test_focus_never_hides_under_the_filters(report, folder, width):
    page = report(*folder)
    page.set_viewport_size({"width": width, "height": 500})
    page.locator("a").last.focus()
    for _ in range(15):
        page.keyboard.press("Shift+Tab")
        assert is_in_view(page, ":focus")


def test_the_address_keeps_the_filters(report, folder):
    page = report(*folder)
    page.uncheck('[value="warning"]')
    page.select_option("select", "type-mismatch")
    page.fill('[name="text"]', 'mul "cells"')
    address = page.evaluate("location.href")
    page.goto("about:blank")
    page.goto(address)
    assert shown(page) == ["type-mismatch"]
    assert page.input_value('[name="text"]') == 'mul "cells"'
    assert not page.is_checked('[value="warning"]')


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
