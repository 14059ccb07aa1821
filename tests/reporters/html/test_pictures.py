import numpy as np
import pytest

from tests.models import model, saved, with_weights

LONG = "the_input_with_a_long_name_that_does_not_fit"
WIDE = f"""(float[batch_size,12,sequence_length,32] a,
    float[batch_size,12,sequence_length,33] {LONG})
    => (y) {{ b = Relu(a) [join] y = Concat<axis=1>(a, b, b, b, b, b, b, {LONG}) }}"""


@pytest.fixture
def wide(report, project):
    return report(saved(model(WIDE), project / "m.onnx"), "--select", "operand-mismatch")


def test_a_finding_is_drawn_between_its_neighbours(report, example):
    picture = report(example).locator('[data-rule="type-mismatch"] .picture')
    assert picture.locator(".title").all_inner_texts() == ["Reshape", "stride", "Mul", "boxes"]
    assert picture.locator(".before .carried").all_inner_texts() == [
        "cells",
        "float[1,4,576]",
        "int64[]",
    ]


def test_of_two_nodes_with_one_name_the_reported_one_is_drawn(report, project):
    text = """(float[4] x, int64[4] n) => (float[4] y) {
        [twin] y = Relu(x) [twin] a = Add(x, n) [twin] b = Neg(x) }"""
    page = report(saved(model(text), project / "m.onnx"), "--select", "dead-node,type-mismatch")
    assert page.inner_text('[data-rule="type-mismatch"] .centre .title') == "Add"
    text = "(float[4] x) => (float[4] y) { [twin] y = Relu(x) [twin] b = Neg(x) }"
    page = report(saved(model(text), project / "m.onnx"))
    assert page.locator(".centre .title").all_inner_texts() == ["Neg", "Neg"]


def test_the_named_input_is_drawn_with_a_tooltip_and_an_unnamed_node_with_its_number(wide):
    assert wide.locator(".before .title").last.inner_text() == "3 more"
    assert wide.get_attribute(".before .title[title]", "title") == LONG
    assert wide.locator(".before .node .caption").first.inner_text() == "#0"


def test_a_shortened_name_opens_by_touch_by_keyboard_and_on_paper(wide):
    def is_whole():
        return LONG in wide.inner_text(".picture")

    assert not is_whole()
    wide.tap(".before .title.cut")
    assert is_whole()
    wide.focus("text=About this rule")
    wide.keyboard.press("Tab")
    wide.keyboard.press("Space")
    assert not is_whole()
    wide.emulate_media(media="print")
    assert is_whole()


def test_a_weight_is_drawn_with_its_readers(report, project):
    text = """(float[2] x) => (float[2] y) {
        [shift] b = Constant<value = float[2] {1, nan}>()  [scale] h = Mul(x, w)  y = Add(h, b) }"""
    proto = with_weights(model(text), w=np.array([1, np.nan], "float32"))
    page = report(saved(proto, project / "m.onnx"), "--select", "non-finite-weights")
    drawn = [each.locator(".title").all_inner_texts() for each in page.locator(".picture").all()]
    assert drawn and all(titles in (["w", "Mul"], ["Constant", "Add"]) for titles in drawn)
    assert not page.is_visible(".full")


def test_nothing_is_cut_off_on_a_phone(wide):
    wide.set_viewport_size({"width": 390, "height": 800})
    wide.click(".overview summary")
    wide.check(".full input")
    edges = """parts => parts.map(part => part.getBoundingClientRect())
        .filter(box => box.width).flatMap(box => [box.left, box.right])"""
    found = wide.eval_on_selector_all(".picture *, .tables td", edges)
    assert min(found) >= 0 and max(found) <= 390


def test_the_page_says_where_pictures_stop(report, project):
    inputs = ", ".join(f"int64[2] n{at}" for at in range(203))
    nodes = " ".join(f"y{at} = Add(x, n{at})" for at in range(203))
    proto = model(f"(float[2] x, {inputs}) => (y0) {{ {nodes} }}")
    page = report(saved(proto, project / "m.onnx"), "--select", "type-mismatch")
    assert page.locator(".picture").count() == 200
    assert "stop after 200 findings, so the last 3" in page.inner_text(".model > .note")
