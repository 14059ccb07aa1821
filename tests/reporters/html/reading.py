"""What a reader sees on the page."""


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


def table(page):
    """The rows of models against targets."""
    rows = page.locator("#targets tbody tr:visible").all()
    return [[cell.strip() for cell in row.locator("th, td").all_inner_texts()] for row in rows]
