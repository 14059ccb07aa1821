"""What the manual tells a user to write and to type."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def _page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def files(page):
    """By name, each code block that follows a line with a file's name alone."""
    return dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```$", _page(page), re.M | re.S))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", _page(page), re.M | re.S)


def write_files(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
