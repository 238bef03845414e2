import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def documented():
    """The first code block of each language in the manual's page."""
    page = (ROOT / "docs/integrations.md").read_text(encoding="utf-8")
    return dict(reversed(re.findall(r"^```(\w*)\n(.*?)^```$", page, re.S | re.M)))


@pytest.fixture
def home(tmp_path, monkeypatch, documented):
    """The household's books, with its statements in downloads/ and the manual's import script."""
    folder = tmp_path / "home"
    shutil.copytree(ROOT / "fixtures/household", folder)
    (folder / "downloads").mkdir()
    for statement in list(folder.glob("*.csv")):
        statement.rename(folder / "downloads" / statement.name)
    (folder / "import.py").write_text(documented["python"])
    # Beancount would leave a cache beside a ledger that was slow to load.
    monkeypatch.setenv("BEANCOUNT_DISABLE_LOAD_CACHE", "1")
    monkeypatch.delenv("BEANCOUNT_FILE", raising=False)
    monkeypatch.chdir(folder)
    return folder
