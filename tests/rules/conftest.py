from pathlib import Path

import pytest

from ledgertot.rules import load_rules
from tests.rules.books import snapshot, toml


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BEANCOUNT_FILE", raising=False)


@pytest.fixture
def rules():
    def load(*bodies, books=None):
        Path("rules.toml").write_text(toml(*bodies), encoding="utf-8")
        return load_rules([Path("rules.toml")], books or snapshot())

    return load
