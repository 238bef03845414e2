"""How this copy of ledgertot was installed, and so how a package is added beside it."""

import json
import os
import shlex
import sys
import tomllib
from contextlib import suppress
from importlib import metadata, util
from pathlib import Path


def direct_url() -> str | None:
    """Where it came from, as PEP 610 records that. None for a package from an index."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.distribution("ledgertot").read_text("direct_url.json")
    return None


def how_to_add(package: str) -> str:
    """What to run or edit so that ledgertot can import the package."""
    prefix = Path(sys.prefix)
    if os.environ.get("PRE_COMMIT"):
        return f"list {package} under additional_dependencies in .pre-commit-config.yaml"
    if (prefix / "uv-receipt.toml").exists():
        command = ["uv", "tool", "install", *_as_uv_has_it(prefix), "--with", package]
    elif (prefix / "pipx_metadata.json").exists():
        command = ["pipx", "inject", "ledgertot", package]
    elif util.find_spec("pip"):
        command = [sys.executable, "-m", "pip", "install", package]
    else:
        command = ["uv", "pip", "install", "--python", sys.executable, package]
    return f"run: {shlex.join(command)}"


def _as_uv_has_it(prefix: Path) -> list[str]:
    """uv makes a tool's environment anew, so the command must name all that is in it."""
    requirements = [{"name": "ledgertot"}]
    with suppress(OSError, ValueError, KeyError):
        receipt = tomllib.loads((prefix / "uv-receipt.toml").read_text(encoding="utf-8"))
        requirements = receipt["tool"]["requirements"]
    words = []
    for each in requirements:
        extras = ",".join(each.get("extras", ()))
        name = f"{each['name']}[{extras}]" if extras else each["name"]
        words += ["--with", name + _origin(each["name"])]
    return words[1:]


def _origin(name: str) -> str:
    """What follows a package's name in a requirement, unless the package is from an index."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        origin = json.loads(metadata.distribution(name).read_text("direct_url.json") or "")
        vcs = f"{origin['vcs_info']['vcs']}+" if "vcs_info" in origin else ""
        return f" @ {vcs}{origin['url']}"
    return ""
