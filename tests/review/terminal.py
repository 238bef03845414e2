"""The real command in a pseudo-terminal of 80 by 24, and the screen that it draws."""

import os
import sys
import time

import pexpect
import pyte

ENTER, ESCAPE, DOWN, CTRL_C, CTRL_D, CTRL_U = "\r", "\x1b", "\x1b[B", "\x03", "\x04", "\x15"
# Only a failing test waits this long.
_PATIENCE = 60
# A page is drawn in one write, so a pause this long means that it is whole.
_PAUSE = 0.05


class Terminal:
    def __init__(self, folder, *arguments, stdout="", size=(24, 80), **variables):
        names = set(os.environ) - {"NO_COLOR", "COLUMNS", "LINES", "FORCE_COLOR"}
        env = {name: os.environ[name] for name in names}
        env |= {"TERM": "xterm-256color", "PYTHONUTF8": "1", **variables}
        command = [sys.executable, "-m", "ledgertot", *arguments]
        if stdout:
            command = ["sh", "-c", f'exec "$@" > {stdout}', "sh", *command]
        self._child = pexpect.spawn(
            command[0], command[1:], cwd=folder, env=env, dimensions=size, encoding="utf-8"
        )
        self._child.delaybeforesend = None
        self.screen = pyte.Screen(size[1], size[0])
        self._stream = pyte.Stream(self.screen)
        self.raw = ""

    @property
    def lines(self):
        cells = (self.screen.buffer[y] for y in range(self.screen.lines))
        return ["".join(c[x].data for x in range(self.screen.columns)).rstrip() for c in cells]

    @property
    def text(self):
        return " ".join(" ".join(self.lines).split())

    def press(self, keys):
        self._child.send(keys)
        return self

    def sees(self, *texts):
        deadline = time.monotonic() + _PATIENCE
        while self._read() or not all(text in self.text for text in texts):
            is_stuck = self._child.flag_eof or time.monotonic() > deadline
            assert not is_stuck, "\n".join([f"{texts} is not on the screen:", *self.lines])
        return self

    def exit_code(self):
        deadline = time.monotonic() + _PATIENCE
        while not self._child.flag_eof:
            assert time.monotonic() < deadline, "\n".join(["It is still running:", *self.lines])
            self._read()
        self._child.wait()
        assert "Traceback" not in self.raw, self.raw
        return self._child.exitstatus

    def close(self):
        self._child.close(force=True)

    def _read(self):
        try:
            data = self._child.read_nonblocking(65536, _PAUSE)
        except (pexpect.TIMEOUT, pexpect.EOF):
            return False
        self.raw += data
        self._stream.feed(data)
        return True
