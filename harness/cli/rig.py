"""Set up a real arm. Only `rest` moves it, and only `calibrate` changes what its servos store."""

import argparse
import importlib
from pathlib import Path

from firstlaw.harness.cli.options import add_json_option

ACTIONS = ("init", "check", "calibrate", "teach", "rest")
"""Each is a module `rig_NAME`, shaped like a command."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    for name in ACTIONS:
        module = importlib.import_module(f"{__name__}_{name}")
        action = actions.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        action.add_argument(
            "--rig", type=Path, default=Path("rig.yaml"), metavar="FILE", help="default rig.yaml"
        )
        action.set_defaults(run=module.run)
        module.add_arguments(action)
        if name != "calibrate":  # lerobot talks on standard output.
            add_json_option(action)


def run(args: argparse.Namespace) -> int:
    return int(args.run(args))
