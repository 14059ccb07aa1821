import pytest

from tests.models import broken, healthy, model, saved
from tests.reporters.html.reading import table

TARGETS = ["--target", "onnxruntime@1.20", "--target", "onnxruntime-coreml", "--target", "tensorrt"]
DETERMINANT = "(float[3,3] x) => (float y) { y = Det(x) }"


@pytest.fixture
def page(report, project):
    saved(healthy(), project / "a.onnx")
    saved(broken(), project / "b.onnx")
    saved(model(DETERMINANT), project / "c.onnx")
    (project / "d.onnx").touch()
    return report(".", *TARGETS)


def test_models_are_tabled_against_targets_with_the_gravest_first(page, report):
    headings = page.locator("#targets thead button").all_inner_texts()
    assert headings[:2] == ["Model", "onnxruntime 1.20"] and headings[3].startswith("tensorrt")
    assert table(page) == [
        ["c.onnx", "yes", "CPU only 1 of 1 node on the CPU", "no Det"],
        ["b.onnx", *["unknown the model has errors"] * 3],
        ["d.onnx", *["not checked"] * 3],
        ["a.onnx", "yes", "yes", "yes"],
    ]
    page.click("#targets >> text=a.onnx")
    assert page.get_attribute(".linked", "data-file") == "a.onnx"
    assert "No runtime was checked" in report("a.onnx").inner_text("#targets")


def test_answers_are_counted_and_a_heading_sorts(page, browser):
    counts = page.locator(".count").all_inner_texts()
    assert counts[::3] == ["4 models", "1 no, 1 not checked, 1 unknown, 1 yes"]
    with browser.new_page(java_script_enabled=False) as plain:
        plain.goto(page.url)
        assert plain.locator(".count").all_inner_texts() == counts
    for heading, order in (("Model", "abcd"), ("onnxruntime 1.20", "dbac")):
        page.click(f"#targets button >> text={heading}")
        assert "".join(row[0][0] for row in table(page)) == order
    page.fill('[name="text"]', "c.onnx")
    assert [row[0] for row in table(page)] == ["c.onnx"]
    assert page.locator(".count").all_inner_texts()[::3] == ["1 model", "1 no"]


def test_a_refusal_of_the_whole_model_gives_its_reason(report, project):
    proto = model("(float[2] x) => (y) { y = SequenceConstruct(x, x) }")
    page = report(saved(proto, project / "m.onnx"), "--target", "onnxruntime-web")
    assert "only tensors" in page.inner_text("#targets td")


def test_a_model_with_errors_of_its_own_never_says_yes(report, project):
    def answer(proto, *flags):
        [[_, said]] = table(report(saved(proto, project / "m.onnx"), *TARGETS[:2], *flags))
        return said

    blocks = model("(float[1,3,H,8] x) => (float[1,48,?,2] y) { y = SpaceToDepth<blocksize=4>(x) }")
    assert answer(blocks, "--dim", "H=4..16:4") == "yes"
    assert answer(blocks, "--dim", "H=4..16") == "no it fails where H is 5"
    assert answer(broken(), "--select", "targets") == "unknown the model has errors"
    (project / ".onnxlint.toml").write_text('[rules.dead-node]\nseverity = "error"')
    dead = model("(float[4] x) => (float[4] y) { y = Relu(x) z = Neg(x) }")
    assert answer(dead) == "loads but the model has 1 error"


@pytest.mark.parametrize("versions", [3, 9])
def test_nothing_of_the_table_is_cut_off_on_paper(report, project, versions):
    for number in range(30):
        saved(healthy(), project / f"a_model_with_a_long_name_{number}.onnx")
    page = report(".", *(f"--target=onnxruntime@1.{18 + n}" for n in range(versions)))
    page.set_viewport_size({"width": 700, "height": 900})
    is_cut = "box => box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth"
    assert page.eval_on_selector(".scrolls", is_cut)
    page.emulate_media(media="print")
    assert not page.eval_on_selector(".scrolls", is_cut)
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
