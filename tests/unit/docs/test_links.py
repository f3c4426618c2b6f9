import os
import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.support.manual import PAGES, ROOT, tokens_of


def anchors_of(page):
    """As GitHub makes them from headings."""
    for opening, heading in pairwise(tokens_of(page)):
        if opening.type == "heading_open":
            yield re.sub(r"[^\w -]", "", heading.content.lower()).replace(" ", "-")


def resolves(link, page):
    url = urlsplit(unquote(link))
    if url.scheme:
        return True
    target = os.path.normpath(f"{page}/../{url.path}") if url.path else page
    if target in PAGES and url.fragment:
        return url.fragment in anchors_of(target)
    # Under Bazel, a file outside the manual must be among this test's data.
    return (ROOT / target).exists()


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    links = filter(None, (each.attrGet("href") or each.attrGet("src") for each in inline))
    assert [link for link in links if not resolves(link, page)] == []


def test_a_broken_link_is_caught():
    links = ["catalog.md#limits", "../README.md", "#ckb-build", "catalog.md#limit", "README.md"]
    assert [resolves(link, "docs/cli.md") for link in links] == [True, True, True, False, False]
