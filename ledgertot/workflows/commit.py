"""What git is about to commit, which may be less or other than what is on the disk."""

import os
import subprocess
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from ledgertot.support.errors import ConfigError


class Commit:
    """The index of the repository that a folder is in."""

    def __init__(self, folder: Path) -> None:
        self._top = folder
        self._top = Path(os.fsdecode(self._git("rev-parse", "--show-toplevel").removesuffix(b"\n")))

    @cached_property
    def changed(self) -> list[Path]:
        """The files that it adds, changes or deletes. A renamed file has both its names."""
        return self._paths("diff", "--staged", "--name-only", "--no-renames")

    def lacks(self, file: str) -> bool:
        """Whether a file stays behind. One that git ignores is left out on purpose."""
        return _real(file) in self._untracked or Path(file).resolve() in self._untracked

    def contents(self, files: list[str]) -> Mapping[str, bytes]:
        """What it has of those files that have been edited since they were staged."""
        # `pre-commit run` outside a commit is asked about the files as they are.
        if os.environ.get("PRE_COMMIT") and not os.environ.get("GIT_INDEX_FILE"):
            return {}
        edited = set(self._paths("diff", "--name-only", "--diff-filter=M"))
        return {
            file: self._git("cat-file", "--filters", f":{path.relative_to(self._top).as_posix()}")
            for file in files
            if (path := Path(file).resolve()) in edited
        }

    @cached_property
    def _untracked(self) -> set[Path]:
        only_announced = self._paths("diff", "--name-only", "--diff-filter=A")  # By `git add -N`.
        return {*self._paths("ls-files", "--others", "--exclude-standard"), *only_announced}

    def _paths(self, *words: str) -> list[Path]:
        names = self._git(*words, "-z").split(b"\0")
        return [self._top / os.fsdecode(name) for name in names if name]

    def _git(self, *words: str) -> bytes:
        try:
            return subprocess.run(
                ["git", *words], cwd=self._top, capture_output=True, check=True
            ).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            said = os.fsdecode(getattr(error, "stderr", b"")).strip() or error
            raise ConfigError(
                f"git cannot say what is staged: {said}",
                where="--staged",
                hint="Run it in the ledger's repository, or leave the flag out.",
            ) from error


def _real(file: str) -> Path:
    """As git names it: through no linked folder, though it may be a link itself."""
    return Path(file).parent.resolve() / Path(file).name
