"""One key from the terminal, without Enter."""

import os
import sys

from firstlaw.harness.cli.terminal import warn

if sys.platform == "win32":
    import msvcrt

    def fresh_key(prompt: str) -> str:
        """A key pressed after `prompt` appeared. Ctrl-C raises KeyboardInterrupt."""
        while msvcrt.kbhit():
            msvcrt.getwch()
        warn(prompt)
        key = msvcrt.getwch()
        if key == "\x03":
            raise KeyboardInterrupt
        # An arrow key sends two characters, and the second must not be taken for a letter.
        return key + msvcrt.getwch() if key in ("\x00", "\xe0") else key

else:
    import termios
    import tty

    def fresh_key(prompt: str) -> str:
        """As above, or "" at the end of input."""
        terminal = sys.stdin.fileno()
        before = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal, termios.TCSAFLUSH)
            warn(prompt)
            # A function key sends several characters. Reading all keeps its digits from counting.
            typed = os.read(terminal, 1024).decode("utf-8", "replace")
            return typed.rstrip("\r\n") or typed
        finally:
            termios.tcsetattr(terminal, termios.TCSANOW, before)
