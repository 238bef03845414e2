import pytest

from tests.classify.desk import Desk


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.delenv("BEANCOUNT_FILE", raising=False)
    monkeypatch.chdir(tmp_path)
    return Desk(tmp_path)
