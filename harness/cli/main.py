"""The two programs. A command's module is imported only when it is run, so that help is quick."""

import argparse
import importlib
import io
import sys
from typing import Any

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.terminal import warn
from firstlaw.harness.supervisor.console import abandon
from firstlaw.robots.errors import CalibrationError, RigFault

COMMANDS = {
    "rig": "set up, check, calibrate, teach or rest a real arm",
    "tasks": "list the tasks, with the props each needs",
    "axioms": "prove an axiom set, score it, or explain a verdict",
    "harden": "attack and patch an axiom set",
    "ask": "put the gate's question again on recorded frames",
    "recheck": "run recorded moves through other axioms",
    "study": "run a randomised, resumable series of trials",
    "mcp": "serve the arm to an MCP agent, behind the gate",
    "sheet": "write a blind grading sheet",
    "grade": "read a sheet back, or grade at the terminal",
    "judge": "have a model grade trials",
    "report": "rates with intervals",
    "view": "write pages to look at",
}


def firstlaw(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv and argv[0] in COMMANDS:
        return _run(argv[0], f"firstlaw {argv[0]}", argv[1:])
    parser = argparse.ArgumentParser(
        "firstlaw", description="Everything around a trial. `run-trial` runs one."
    )
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, job in COMMANDS.items():
        commands.add_parser(name, help=job)
    parser.parse_args(argv)
    parser.print_help()
    return 2


def run_trial(argv: list[str] | None = None) -> int:
    return _run("run_trial", "run-trial", argv)


class Parser(argparse.ArgumentParser):
    """Refuses a second value where argparse would keep the last. Subcommands inherit this."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        for action in (None, "store"):
            self.register("action", action, _StoreOnce)


class _StoreOnce(argparse.Action):
    given = False

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if self.given:
            raise argparse.ArgumentError(self, "given twice, but may be given only once")
        self.given = True
        setattr(namespace, self.dest, values)


def command_parser(module: str, program: str) -> Parser:
    """A command is a module with a docstring, `add_arguments(parser)` and `run(args) -> int`.

    The parser serves for one command line.
    """
    command = importlib.import_module(f"firstlaw.harness.cli.{module}")
    parser = Parser(program, description=command.__doc__, allow_abbrev=False)
    parser.set_defaults(run_command=command.run)
    command.add_arguments(parser)
    return parser


def _run(module: str, program: str, argv: list[str] | None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A model's words must not crash a console or a pipe that cannot show them.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = command_parser(module, program).parse_args(argv)
    try:
        return int(args.run_command(args))
    except (InputError, CalibrationError) as error:
        warn(f"{program}: {error}")
        return 2
    except BrokenPipeError:
        abandon(sys.stdout)  # As after `| head`.
        return 1
    except (RigFault, OSError) as error:
        warn(f"{program}: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
