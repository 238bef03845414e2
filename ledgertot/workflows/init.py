"""Start a configuration and a rule file beside a ledger, and give the pre-commit stanza.

The two files come from `templates/`, with the ledger's own accounts in their examples. There, a
line that starts with "# " can be switched on as it is, and prose starts with "## ".
"""

import datetime as dt
import json
import os
import re
import subprocess
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import urlsplit

from ledgertot.config import FILE_NAME, Config, load_config
from ledgertot.ledger import NoLedgerError, find_ledger, load_ledger
from ledgertot.model import Kind, Snapshot
from ledgertot.rules.writing import toml_string
from ledgertot.support.errors import ConfigError
from ledgertot.support.paths import shown

RULES_FILE = "rules.toml"
STARTER_FILE = "main.beancount"
# Before any statement that a bank still hands out.
_STARTER_OPENED = dt.date(2000, 1, 1)
# Stricter than Beancount, since a starter ledger is in a plain currency such as USD.
_CURRENCY = re.compile(r"[A-Z][A-Z0-9]{1,9}")
HOOK_ID = "ledgertot-check"
# Git answers at once unless its disk hangs, and the stanza can do without the revision.
_GIT_SECONDS = 5


@dataclass(frozen=True)
class Setup:
    """The ledger that `init` found or started, and the files that it made or left alone."""

    ledger: Path
    created: tuple[Path, ...]
    kept: tuple[Path, ...]
    rules_are_used: bool
    """False when a configuration that was there already does not name the rule file."""


def initialise(folder: Path, ledger: Path | None = None, currency: str | None = None) -> Setup:
    """Create the files that are missing. With a `currency`, that includes a starter ledger."""
    config = load_config(folder)
    if currency and ledger and not os.path.lexists(folder / ledger):
        found = None
    else:
        found = _existing_ledger(folder, ledger, config, may_start=bool(currency))
    path = found or folder / (ledger or STARTER_FILE)
    created = [path] if found is None and _create(path, _starter(currency or "")) else []
    snapshot = load_ledger(path).snapshot

    # A configuration further up that is about this ledger would be hidden by a new one.
    is_configured = config.path and (config.path.parent == folder or config.ledger == path)
    config_path = config.path if config.path and is_configured else folder / FILE_NAME
    rule_paths = config.rules if is_configured and config.rules else ()
    texts = {config_path: _config_text(_relative(path, folder), snapshot)}
    for rules in rule_paths or (config_path.parent / RULES_FILE,):
        if rules.suffix == ".toml":
            texts[rules] = _rules_text(snapshot)

    created += [file for file, text in texts.items() if _create(file, text)]
    kept = tuple(file for file in texts if file not in created)
    return Setup(path, tuple(created), kept, bool(rule_paths) or config_path in created)


def _existing_ledger(
    folder: Path, explicit: Path | None, config: Config, may_start: bool
) -> Path | None:
    is_here = config.path is not None and config.path.parent == folder
    try:
        return find_ledger(explicit, config.ledger if is_here else None, folder)
    except NoLedgerError as error:
        if may_start:
            return None
        if config.ledger:
            return find_ledger(None, config.ledger, folder)
        raise NoLedgerError(
            "there is no ledger here",
            where=error.where,
            hint="Name yours:    ledgertot init --ledger FILE\n"
            "Or start one:  ledgertot init --currency USD",
        ) from None


def _starter(currency: str) -> str:
    from ledgertot.proposers.packs import starter_ledger

    code = currency.strip().upper()
    if not _CURRENCY.fullmatch(code):
        raise ConfigError(f'"{currency}" is no currency', hint="Give its code, like USD or EUR.")
    return starter_ledger(code, _STARTER_OPENED)


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # On another drive.
        return path.as_posix()


def _create(path: Path, text: str) -> bool:
    """Whether the file is new."""
    if os.path.lexists(path):
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as cause:
        raise ConfigError(f"cannot be created: {cause.strerror}", where=shown(path)) from None
    return True


def _config_text(ledger: str, snapshot: Snapshot) -> str:
    bank = [*_busiest(snapshot, Kind.ASSET), "Assets:Bank:Checking"][0]
    return _filled("ledgertot.toml.template", ledger=ledger, rules=RULES_FILE, bank=bank)


def _rules_text(snapshot: Snapshot) -> str:
    expenses = [*_busiest(snapshot, Kind.EXPENSE), "Expenses:Groceries", "Expenses:Household"]
    return _filled(
        "rules.toml.template",
        expense=expenses[0],
        other_expense=expenses[1],
        expenses=snapshot.roots[Kind.EXPENSE],
        income=snapshot.roots[Kind.INCOME],
    )


def _filled(template: str, **values: str) -> str:
    text = (resources.files("ledgertot.workflows") / "templates" / template).read_text("utf-8")
    return Template(text).substitute({key: toml_string(value) for key, value in values.items()})


def _busiest(snapshot: Snapshot, kind: Kind) -> list[str]:
    names = [a.name for a in snapshot.accounts.values() if a.kind is kind and not a.closed]
    return sorted(names, key=lambda name: -snapshot.index.activity[name])


@dataclass(frozen=True)
class Stanza:
    """The lines that add ledgertot's hook to `.pre-commit-config.yaml`."""

    repo: str | None = None
    rev: str | None = None

    def __str__(self) -> str:
        # A JSON string is a YAML string, whatever is in the path.
        repo = json.dumps(self.repo) if self.repo else "REPLACE-ME  # ledgertot's git URL or folder"
        rev = json.dumps(self.rev) if self.rev else "REPLACE-ME  # a tag or a commit"
        return f"repos:\n  - repo: {repo}\n    rev: {rev}\n    hooks:\n      - id: {HOOK_ID}"


def hook_stanza() -> Stanza:
    """Points at the repository that this copy was installed from, when that is known."""
    # Slow to load, and a review imports this module too.
    from ledgertot.support.installation import direct_url

    return stanza_for(direct_url())


def stanza_for(direct_url: str | None) -> Stanza:
    """The stanza for an installation with this `direct_url.json` (PEP 610)."""
    from urllib.request import url2pathname  # Slow to load as well.

    try:
        origin: dict[str, Any] = json.loads(direct_url or "{}")
        url = urlsplit(origin.get("url", ""))
    except ValueError:
        return Stanza()
    if origin.get("vcs_info", {}).get("vcs") == "git":
        if url.scheme != "ssh":
            # The stanza gets committed, and a token in the URL must not be.
            url = url._replace(netloc=url.netloc.rpartition("@")[2])
        return Stanza(url.geturl(), origin["vcs_info"].get("commit_id"))
    folder = Path(url2pathname(url.path))
    if "dir_info" in origin and (folder / ".git").exists():
        return Stanza(folder.as_posix(), _head(folder))
    return Stanza()


def _head(repository: Path) -> str | None:
    command = ["git", "--git-dir", str(repository / ".git"), "rev-parse", "--verify", "HEAD"]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=_GIT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()
