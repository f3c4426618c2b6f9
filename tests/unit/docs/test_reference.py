import os

import pytest

from tests.support.manual import ROOT
from tests.support.reference import GENERATED, UPDATE


@pytest.mark.parametrize("page", GENERATED)
def test_a_generated_page_follows_the_code(page):
    text = GENERATED[page]()
    if os.environ.get("CKB_UPDATE_DOCS"):
        (ROOT / page).write_text(text, "utf-8")
    assert (ROOT / page).read_text("utf-8") == text, f"Run: {UPDATE}"
