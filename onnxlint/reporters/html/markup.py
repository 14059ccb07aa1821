"""Hints and manuals as HTML. Only a rule's author can make a link: a model's text never does."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from onnxlint.phrases import printable

_URL = r"https?://[^\s<>\"`]*[^\s<>\"`.,;:!?)']"
_SPECIFICATION = re.compile(r"https://onnx\.ai/onnx/[\w/]+\.html(#[\w-]+)?", re.ASCII)
# A name in quotes comes from the model, and is passed over whole.
_PIECES = re.compile(rf'"[^"]*"|`(?P<code>[^`]+)`|(?P<url>{_URL})')


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def sentence(text: str, manual: str = "") -> Markup:
    """With `code` set as such. A link leads to ONNX's specification, or where the manual does."""
    trusted = re.findall(_URL, manual)

    def pieces(text: str) -> Iterator[str]:
        end = 0
        for match in _PIECES.finditer(text):
            url = match["url"]
            if match["code"] or (url and (url in trusted or _SPECIFICATION.fullmatch(url))):
                yield text[end : match.start()]
                yield _link(url) if url else Markup("<code>{}</code>").format(match["code"])
                end = match.end()
        yield text[end:]

    return Markup().join(pieces(printable(text)))


def manual(text: str) -> Markup:
    """A bare URL becomes a link. A link to a file beside the manual, which is not here, is text."""
    tokens = _MARKDOWN.parse(text)
    for block in tokens:
        opening: Token | None = None
        for token in block.children or ():
            if token.type == "link_open":
                opening, token.hidden = token, ":" not in str(token.attrs["href"])
            elif token.type == "link_close" and opening:
                token.hidden, opening = opening.hidden, None
            elif token.type == "text" and not opening:
                parts = enumerate(re.split(f"({_URL})", token.content))
                linked = (_link(part) if at % 2 else escape(part) for at, part in parts)
                token.type, token.content = "html_inline", "".join(linked)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _link(url: str) -> Markup:
    return Markup('<a href="{0}">{0}</a>').format(url)
