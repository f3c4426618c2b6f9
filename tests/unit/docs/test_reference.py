import pytest

from tests.support.reference import GENERATED, assert_current


@pytest.mark.parametrize("page", GENERATED)
def test_a_generated_page_follows_the_code(page):
    assert_current(page, GENERATED[page]())
