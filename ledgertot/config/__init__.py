"""Finding, reading and updating `ledgertot.toml`."""

from ledgertot.config.find import FILE_NAME, config_for, load_config
from ledgertot.config.model import AccountConfig, Config, ModelConfig
from ledgertot.config.save import save_profile

__all__ = [
    "FILE_NAME",
    "AccountConfig",
    "Config",
    "ModelConfig",
    "config_for",
    "load_config",
    "save_profile",
]
