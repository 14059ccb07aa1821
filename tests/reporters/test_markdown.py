import re

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from onnxlint.reporters import markdown
from tests.reporters.results import FAILURE, HOSTILE, exported, finding, many, written


def test_the_page(project):
    message = 'Conv gets 3 channels from "image" float[N,3], not 1,024'
    shown = finding(message=message, hint="run `git lfs pull`.", related=tuple("abcde"))
    assert written(markdown, shown) == (
        "## onnxlint\n\n1 error in 1 model.\n\n### `models/a.onnx`\n\n"
        "- **error** `type-mismatch` at `graph/node[sum]`: "
        'Conv gets 3 channels from `"image"` `float[N,3]`, not 1,024\n'
        "  - Also at `a`, `b`, `c` and 2 more\n"
        "  - Hint: run `git lfs pull`.\n"
    )


def test_a_clean_run(project):
    assert written(markdown) == "## onnxlint\n\nNo findings in 1 model.\n"


def test_the_source_is_named_as_the_repository_has_it(cli, project):
    exported(project)
    assert "(`src/tagger.py:2`)" in cli("models", "--format", "markdown").out


def test_failures_and_unused_suppressions_are_listed(project):
    page = written(markdown, failures=(FAILURE,), unused_suppressions=("it matches nothing",))
    assert "### Could not be checked\n\n- `models/locked.onnx`: cannot read" in page
    assert "### Unused suppressions\n\n- it matches nothing" in page


@settings(deadline=None, max_examples=150)
@example(HOSTILE)
@given(st.text("a1 `*_[]()<>!@#:/.\\&;~|\n\xa0", min_size=1))
def test_names_make_no_markup(name):
    page = written(markdown, finding(message=f"a {name}", location=name, related=(name,), hint=""))
    html = MarkdownIt().enable(["table", "strikethrough"]).render(page)
    outside_code = re.sub("<code>.*?</code>", "", html)
    assert re.findall(r"<(\w+)", outside_code) == [
        "h2",
        "p",
        "h3",
        "ul",
        "li",
        "strong",
        "ul",
        "li",
    ]
    assert not re.search(r"[@#`]|://|www\.", outside_code)


def test_it_fits_in_a_comment_and_keeps_the_gravest(project):
    page = written(markdown, *many(900, severity="warning", message="word " * 999), finding())
    assert len(page) < 65_536
    assert "**error**" in page and "more findings left out" in page
