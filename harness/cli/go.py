"""No command moves a real arm without a typed `go`, or `--go`."""

import argparse

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.terminal import plain
from firstlaw.harness.supervisor.stop import GO_PROMPT, can_prompt, wait_for_word


def add_go_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--go", action="store_true", help="move a real arm without a typed go")


def go_given(args: argparse.Namespace, prompt: str = GO_PROMPT) -> bool:
    """Raises InputError where nobody can be asked. Piped input is nobody."""
    if not (args.go or can_prompt()):
        raise InputError(
            "A real arm moves only on a typed go, and this is no terminal. "
            "Run it at one, or add --go once everyone is clear of the arm."
        )
    return args.go or typed("go", prompt)


def typed(word: str, prompt: str) -> bool:
    """Whether someone at a terminal answered `prompt` with `word`."""
    return can_prompt() and wait_for_word(word, plain(prompt))
