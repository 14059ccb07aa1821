from itertools import product
from pathlib import Path

from onnxlint.reporters.html.pipelines import Passage, pipelines
from tests.models import healthy, model, saved

EXAMPLE = Path(__file__).parents[3] / "examples" / "pipeline"
MODELS = [EXAMPLE / "upsampler.onnxtxt", EXAMPLE / "decoder.onnxtxt"]
CONFIG = ["--config", EXAMPLE / ".onnxlint.toml"]
CACHED = """(float[N,4] x, float[N,4] past0, float[N,4] past1)
    => (float[N,4] present0, float[N,4] present1) {
    present0 = Add(x, past0)  present1 = Add(x, past1) }"""


def stages(page):
    return [each.locator("text").all_text_contents() for each in page.locator(".stage").all()]


def connect(project, *pairs):
    entries = (f"[[connections]]\nfrom = '{source}'\nto = '{sink}'\n" for source, sink in pairs)
    (project / ".onnxlint.toml").write_text("".join(entries))


def test_connected_models_are_drawn_in_the_order_of_their_data(report):
    page = report(*MODELS, *CONFIG, "--dim", "n=1..4", "--jobs", 2)
    assert [name for name, _ in stages(page)] == ["upsampler.onnxtxt", "decoder.onnxtxt"]
    assert page.locator(".pipeline li .badge").all_inner_texts() == ["fits"]
    assert page.inner_text(".pipeline .place") == "samples → samples: float[twice_n,2]"
    page.locator(".stage").last.click()
    assert page.get_attribute(".linked", "data-file").endswith("decoder.onnxtxt")


def test_a_mismatch_and_a_model_outside_the_run_are_marked(report):
    page = report(MODELS[0], *CONFIG, "--dim", "n=1..5")
    assert [told for _, told in stages(page)] == ["1 error", "not linted in this run"]
    assert page.inner_text(".pipeline li .badge") == "does not fit"
    assert "it fails at n=5" in page.inner_text(".pipeline li p")
    assert page.locator(".pipeline g.error .line").count() == 1


def test_a_cache_is_one_line_and_the_picture_follows_the_filters(report, project):
    for name in ("<b>.onnx", "alone.onnx"):
        saved(healthy(), project / name)
    saved(model(CACHED), project / "step.onnx")
    assert report(".").locator(".pipeline").count() == 0
    connect(project, ("<b>.onnx:y", "step.onnx:x"), ("step.onnx:present*", "step.onnx:past*"))
    page = report(".")
    first, second = page.locator(".pipeline li").all_inner_texts()
    assert first.startswith("<b>.onnx feeds step.onnx")
    assert second.splitlines() == ["step.onnx feeds itself fits", "present* → past* (2)"]
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for name, is_drawn in (("alone.onnx", False), ("step.onnx", True)):
        page.select_option('[name="file"]', label=name)
        assert page.is_visible(".pipeline") == is_drawn


def test_each_set_has_a_picture_in_which_no_two_numbers_overlap():
    pairs = [*product(["/a/0", "/a/1", "/a/2", "/a/b/3"], repeat=2), ("/c/0", "/c/1")]
    seen = [Passage(*pair, "clean", "fits", 1, (), ()) for pair in pairs]
    small, dense = pipelines([*seen, seen[-1]._replace(tone="error")])
    assert [arrow.passage.tone for arrow in small.arrows] == ["error"]
    assert [stage.name for stage in dense.stages] == ["0", "1", "2", "b/3"]
    marks = [arrow.mark for arrow in dense.arrows]
    near = [(a, b) for a, b in product(marks, marks) if abs(a[0] - b[0]) + abs(a[1] - b[1]) < 20]
    assert len(near) == len(marks) == 16
    assert all(0 < x < dense.width and 0 < y < dense.height for x, y in marks)
