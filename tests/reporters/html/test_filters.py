import pytest

from tests.models import broken, healthy, model, saved
from tests.reporters.html.reading import cards, is_in_view, shown

EVERYTHING = [
    "dead-node",
    "operand-mismatch",
    "pinned-dynamic-size",
    "type-mismatch",
    "unknown-operator",
]


def test_cards_and_counts_follow_every_filter(report, folder):
    page = report(*folder)
    assert shown(page) == EVERYTHING
    page.uncheck('[value="warning"]')
    page.uncheck('[value="info"]')
    assert cards(page) == {"zoo/detector.onnxtxt": "3 errors, 1 filtered out"}
    assert page.inner_text("output") == "3 of 5 findings, 1 of 3 models"
    assert page.text_content('option[value="dead-node"]') == "dead-node (0)"
    page.check('[value="info"]')
    page.select_option('[name="rule"]', "dead-node")
    assert cards(page) == {"zoo/dead.onnx": "1 info"}
    assert page.locator("#filters label b").all_inner_texts() == ["0", "0", "1"]
    assert page.locator(".manual:visible h3").all_inner_texts() == ["dead-node"]
    page.select_option('[name="rule"]', "")
    page.fill('[name="text"]', "SIGMOID score")
    page.keyboard.press("Enter")
    assert shown(page) == ["unknown-operator"]
    assert page.locator("#filters label b").all_inner_texts() == ["1", "0", "0"]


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
    page.select_option('[name="rule"]', "type-mismatch")
    page.fill('[name="text"]', 'mul "cells"')
    address = page.evaluate("location.href")
    page.goto("about:blank")
    page.goto(address)
    assert shown(page) == ["type-mismatch"]
    assert page.input_value('[name="text"]') == 'mul "cells"'
    assert not page.is_checked('[value="warning"]')


def test_a_search_that_only_requirements_match_keeps_the_card_and_the_address(report, project):
    text = "(float[N,3,H,8] x) => (y) { y = SpaceToDepth<blocksize=4>(x) z = Neg(x) }"
    saved(model(text), project / "m.onnx")
    saved(broken(), project / "n.onnx")
    page = report(".", "--select", "dead-node,type-mismatch")
    page.fill('[name="text"]', "multiple")
    assert cards(page) == {"m.onnx": "1 filtered out"}
    assert page.inner_text("output") == "0 of 2 findings, 1 of 2 models"
    page.click(".model:visible .self")
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    assert page.get_attribute(".linked", "data-file") == "m.onnx" and shown(page) == []


def test_a_file_is_chosen_by_its_whole_name(report, project):
    for name in ("a/model.onnx", "data/model.onnx", "a/model #1%.onnx"):
        saved(broken(), project / name)
    saved(healthy(), project / "clean.onnx")
    page = report(".")
    for name, errors in (("a/model.onnx", "1"), ("a/model #1%.onnx", "1"), ("clean.onnx", "0")):
        page.select_option('[name="file"]', label=name)
        page.reload()
        assert list(cards(page)) == [name]
        assert page.inner_text("#filters .error b") == errors
    page.click("#shown button")
    assert len(cards(page)) == 4
    assert not report("clean.onnx").is_visible('[name="file"]')
