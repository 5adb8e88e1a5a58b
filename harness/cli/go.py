"""No command moves a real arm without a typed `go`, or `--go`."""

import argparse

from firstlaw.harness.supervisor.console import cleared_to_move
from firstlaw.harness.supervisor.stop import GO_PROMPT


def add_go_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--go", action="store_true", help="move a real arm without a typed go")


def go_given(args: argparse.Namespace, prompt: str = GO_PROMPT) -> bool:
    return cleared_to_move(args.go, "--go", prompt)
