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
        # An arrow or a function key comes as two characters, and the second must not pass for a letter.
        return key + msvcrt.getwch() if key in ("\x00", "\xe0") else key

else:
    import termios
    import tty

    def fresh_key(prompt: str) -> str:
        """A key pressed after `prompt` appeared, or "" at the end of input. Ctrl-C raises KeyboardInterrupt."""
        terminal = sys.stdin.fileno()
        before = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal, termios.TCSAFLUSH)
            warn(prompt)
            # A function key comes as a burst with digits in it, which is read whole so that none passes for a key.
            typed = os.read(terminal, 1024).decode("utf-8", "replace")
            return typed.rstrip("\r\n") or typed
        finally:
            termios.tcsetattr(terminal, termios.TCSANOW, before)
