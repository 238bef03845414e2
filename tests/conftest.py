import pytest


@pytest.fixture(autouse=True)
def cache_dir(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's own cache."""
    folder = tmp_path_factory.mktemp("cache") / "ledgertot"
    monkeypatch.setenv("LEDGERTOT_CACHE_DIR", str(folder))
    return folder
