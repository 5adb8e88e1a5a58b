import io
import re
import sys

import pytest

from firstlaw.harness.cli.terminal import progress, say, say_table, warn

MARKUP = "[red]:smile:[/blue] {x}"


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def narrow_colour_terminal(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in {"TERM": "xterm", "COLUMNS": "90", "FORCE_COLOR": "1"}.items():
        monkeypatch.setenv(name, value)


def test_piped_output_is_plain_and_never_wrapped_or_cut(capsys):
    long = "word " * 200 + "end"
    with progress("Asking", 2) as bar:
        bar.advance()
        bar.status("half way")
        say(f"{MARKUP}\x1b[2J", "bold")
        warn(long, "red")
    say_table(("name", "said"), [("刀刀刀", long), (3, f"{MARKUP}\n\x07")])
    out, err = capsys.readouterr()
    assert out.splitlines() == [
        f"{MARKUP}\\x1b[2J",
        "name    said",
        f"刀刀刀  {long}",
        f"3       {MARKUP} \\x07",
    ]
    assert err == long + "\n"


def test_a_terminal_gets_colour_and_a_bar_but_no_markup(monkeypatch):
    screen, pipe = Screen(), io.StringIO()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(sys, "stdout", pipe)
    with progress("[b]Asking", 3) as bar:
        bar.advance()
        bar.status(f"{MARKUP}\x07")
        say("a result")
        warn(f"{MARKUP} " + "x" * 200, "red")
    assert pipe.getvalue() == "a result\n"
    assert f"\x1b[31m{MARKUP} {'x' * 200}" in screen.getvalue()
    shown = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", screen.getvalue())
    assert "[b]Asking" in shown and "1/3" in shown and f"{MARKUP}\\x07" in shown
