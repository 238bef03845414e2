"""Run the README's demo and save its report as docs/demo.svg.

usage: python docs/picture.py
"""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

ROOT = Path(__file__).parents[1]


def report():
    """What the demo prints below its diff, with its colours."""
    printed = subprocess.run(
        [sys.executable, "-m", "ledgertot", "classify", "checking.csv"],
        cwd=ROOT / "fixtures" / "household",
        env=os.environ | {"FORCE_COLOR": "1", "COLUMNS": "80", "TERM": "xterm", "NO_COLOR": ""},
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout
    return printed[printed.rindex("\n", 0, printed.index("checking.csv →")) + 1 :].rstrip()


def main():
    console = Console(record=True, width=80, file=io.StringIO())
    console.print(Text.from_ansi(report()))
    svg = console.export_svg(title="ledgertot classify checking.csv", unique_id="demo")
    # Rich links a web font; the reader's own monospace font needs no network.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    (ROOT / "docs" / "demo.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
