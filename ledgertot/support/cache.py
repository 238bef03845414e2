"""Where ledgertot keeps what is not the user's own."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """The folder for loads, replies and saved reviews. It may not exist, and may be deleted."""
    override = os.environ.get("LEDGERTOT_CACHE_DIR")
    return Path(override).expanduser() if override else default_cache_folder()


def default_cache_folder() -> Path:
    """The user's cache folder, whatever LEDGERTOT_CACHE_DIR says."""
    from platformdirs import user_cache_path  # `--help` needs no cache.

    return user_cache_path("ledgertot", appauthor=False)


def write_private(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read. Other runs see all of it or none."""
    import tempfile  # Slow to load, and a run that finds all in the cache writes nothing.

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
