import pytest

from tests.review.home import Home


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "books").mkdir()
    home = Home(tmp_path / "books")
    monkeypatch.setenv("LEDGERTOT_CACHE_DIR", str(home.cache))
    monkeypatch.delenv("BEANCOUNT_FILE", raising=False)
    return home
