import pytest

from tests.support.manual import PAGES, run_examples


@pytest.mark.usefixtures("library")
@pytest.mark.parametrize("page", PAGES)
def test_examples_run_with_ck(page, tmp_path, monkeypatch, ck_root):
    run_examples(page, tmp_path, monkeypatch, ck_root)
