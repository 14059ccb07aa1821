import io
import pickle

from onnxlint.api.result import Diagnostic, Failure, Manual, Result
from onnxlint.host.plugins import Plugins
from onnxlint.phrases import printable
from onnxlint.reporters import html
from onnxlint.reporters.html import markup
from tests.models import broken, healthy, model, saved
from tests.views import HOSTILE_NAMES, hostile


def test_each_model_has_a_verdict_and_the_gravest_come_first(report, project):
    saved(healthy(), project / "a.onnx")
    saved(broken(), project / "b.onnx")
    (project / "c.onnx").touch()
    page = report("a.onnx", "b.onnx", "c.onnx", "--jobs", 2)
    assert page.locator(".model h2").all_inner_texts() == ["b.onnx", "c.onnx", "a.onnx"]
    assert page.locator(".verdict").all_inner_texts() == ["1 error", "1 error", "no findings"]
    page.locator(".overview summary").last.click()
    assert "float[N,4]" in page.locator(".overview").last.inner_text()


def test_requirements_are_shown_without_a_click(report, project):
    text = "(float[N,3,H,8] x) => (y) { y = SpaceToDepth<blocksize=4>(x) }"
    page = report(saved(model(text), project / "m.onnx"), saved(healthy(), project / "n.onnx"))
    assert page.locator(".requirements li:visible").all_inner_texts() == ["H is a multiple of 4"]
    page.fill('[name="text"]', "multiple of 4")
    assert page.locator(".model:visible h2").all_inner_texts() == [str(project / "m.onnx")]


def test_the_page_says_where_the_requirements_may_be_incomplete(report, project):
    text = "(float[N] x) => (y) { [odd] a = acme.Odd(x) y = Add(a, x) }"
    page = report(saved(model(text), project / "m.onnx"))
    assert "may be incomplete from graph/node[odd] on" in page.inner_text(".requirements")


def test_what_fix_can_mend_is_marked_and_counted(report, folder):
    page = report(*folder)
    assert page.inner_text("#fixes") == "onnxlint fix mends 1 finding."
    assert page.get_attribute(".finding:has(.fix)", "data-rule") == "dead-node"
    assert "onnxlint fix" in page.inner_text("#rule-dead-node")


def test_a_module_is_called_so_once(report, project):
    proto = broken()
    scopes = "['', 'head.1', 'add']"
    proto.graph.node[0].metadata_props.add(key="pkg.torch.onnx.name_scopes", value=scopes)
    page = report(saved(proto, project / "m.onnx"))
    assert page.inner_text(".place") == "graph/node[sum] from module head.1"


def test_the_theme_follows_the_system_and_the_button_and_outlives_a_reload(report, example):
    page = report(example)

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()
    page.reload()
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
    html.write(result, out := io.StringIO())
    page = out.getvalue()
    for words in ("&lt;i&gt;crashed", "not checked in full", "&lt;u&gt;stale", "<code>code</code>"):
        assert words in page
    assert "run <code>&lt;b&gt;</code>" in page
    assert page.count("<script>") == 1 and "<img" not in page and 'href="javascript' not in page
    assert "default-src &#39;none&#39;" in page and "unsafe" not in page


def test_a_manual_has_links_that_work_and_no_others(browser):
    text = (
        "See https://a.test/x?y=1&z. Or [this](https://b.test), [a file](c.md), `https://d.test`."
    )
    found = Diagnostic("m", "a/x", "info", "run `it`", "read https://a.test/x?y=1&z.", "model")
    manuals = {"a/x": Manual("a/x", "a", "info", True, "", text)}
    html.write(Result(("m",), (found,), rules=manuals), out := io.StringIO())
    with browser.new_page() as page:
        page.set_content(out.getvalue())
        links = [each.get_attribute("href") for each in page.locator(".hint a, .manual p a").all()]
        assert links == ["https://a.test/x?y=1&z", "https://a.test/x?y=1&z", "https://b.test"]
        assert "this, a file, https://d.test." in page.inner_text(".manual")
        assert "`" not in page.inner_text("body")


def test_a_models_text_makes_no_link():
    page = "https://onnx.ai/onnx/operators/onnx__Conv.html"
    assert markup.sentence(f"check it against {page}").count("<a ") == 1
    for text in ("https://evil.test", f"{page}@evil.test", f'"{page}"', '"`a`"'):
        assert "<" not in markup.sentence(text)


def test_no_built_in_manual_shows_markdown():
    for rule in Plugins(installed=False).rules.values():
        shown = markup.manual(rule.manual.text).striptags()
        assert "`" not in shown and "](" not in shown, rule.name


def test_what_is_collected_does_not_grow_with_the_model(cli, project, monkeypatch):
    sizes = []
    monkeypatch.setattr(
        html, "write", lambda result, _: sizes.append(len(pickle.dumps(result.collected)))
    )
    for count in (400, 900):
        names = [f"x{number}" for number in range(count)]
        inputs = ", ".join(f"int64[2] {name}" for name in names)
        nodes = " ".join(f"[{name * 50}] y{name} = Sum({name}, f)" for name in names)
        proto = model(f"(float[2] f, {inputs}) => (y) {{ {nodes} y = Sum({', '.join(names)}) }}")
        cli(saved(proto, project / "m.onnx"), "--select", "type-mismatch", "--format", "html")
    assert sizes[1] < 1.1 * sizes[0]
