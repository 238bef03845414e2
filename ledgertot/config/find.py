"""Which `ledgertot.toml` counts."""

import os
from pathlib import Path

from ledgertot.config.model import Config

FILE_NAME = "ledgertot.toml"


def load_config(start: Path) -> Config:
    """The nearest configuration at or above the folder `start`, or an empty one."""
    # Links are not followed: "above" means above where the user sees the folder.
    start = Path(os.path.normpath(start.absolute()))
    for folder in (start, *start.parents):
        # Unlike Path.is_file, this takes a folder that may not be searched as empty.
        if os.path.isfile(folder / FILE_NAME):  # noqa: PTH113
            # Imported here so that a run with no configuration, like --help, does not pay for it.
            from ledgertot.config.load import read_config

            return read_config(folder / FILE_NAME)
    return Config()


def config_for(ledger: Path | None, folder: Path) -> Config:
    """The folder's configuration, or else that of a ledger that the user named."""
    config = load_config(folder)
    if config.path is None and ledger is not None:
        return load_config((folder / ledger).parent)
    return config
