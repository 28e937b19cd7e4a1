import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    page for folder in (".", "docs", "models", "sample_audio") for page in (ROOT / folder).glob("*.md")
)


def rendered(page):
    return BeautifulSoup(MarkdownIt().enable("table").render(page.read_text("utf-8")), "html.parser")


def anchors(page):
    """As GitHub makes them from headings."""
    headings = rendered(page).select("h1, h2, h3, h4")
    return {re.sub(r"[^\w -]", "", heading.text.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    broken = []
    for element in rendered(page).select("a[href], img[src]"):
        link = urlsplit(element.get("href") or element["src"])
        if link.scheme:
            continue
        target = page.parent / unquote(link.path) if link.path else page
        if not target.exists() or (link.fragment and link.fragment not in anchors(target)):
            broken.append(link.geturl())
    assert not broken
