import pytest

from tests.support.catalogs import CATALOG


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, which holds conv.yaml."""
    (tmp_path / "conv.yaml").write_text(CATALOG)
    monkeypatch.chdir(tmp_path)
    return tmp_path
