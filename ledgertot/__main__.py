"""Where the `ledgertot` command starts. It imports nothing before it can catch Ctrl-C."""

import sys

# As a shell reports SIGINT.
_INTERRUPTED = 130


def main() -> None:
    try:
        from ledgertot.cli import app

        app.main()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


if __name__ == "__main__":
    main()
