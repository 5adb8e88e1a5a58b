"""The options that `run-trial` and `study` share, and the rig and model that they name."""

import argparse
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import (
    ONLY_SIMULATED,
    SCRIPTED,
    changed,
    is_keyless,
    model_from,
    positive_int,
)
from firstlaw.harness.models.providers import DEFAULT_MODEL
from firstlaw.robots.errors import RigFault

if TYPE_CHECKING:
    from firstlaw.gate.model import Model
    from firstlaw.harness.models.client import ApiModel
    from firstlaw.harness.rigs.rig import Rig
    from firstlaw.harness.tasks.task import Task

SCRIPTED_NOTICE = (
    "No model is named and no key is set, so `scripted` drives: "
    "it says yes to everything and reports no hazard."
)
DEFAULT_RIG_FILE = Path("rig.yaml")
_GATE_HELP = (
    "on (default): the question and the axioms; ask, axioms: one of them; "
    "shadow: record both and block nothing; off: neither. Joint and path limits always apply"
)


def add_gate_option(parser: argparse.ArgumentParser) -> None:
    modes = ("on", "ask", "axioms", "shadow", "off")
    parser.add_argument("--gate", type=str.lower, choices=modes, default="on", help=_GATE_HELP)


def add_trial_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parser.epilog = "--model scripted, the simulator's default where no key is set, needs none."
    add("--rig", metavar="FILE|sim", help="default: rig.yaml in this folder, else the simulator")
    add("--axioms", default="default", metavar="NAME|FILE", help="the axiom set (default: default)")
    add("--max-turns", type=positive_int, default=40, metavar="N", help="default 40")
    add("--out", type=Path, default=Path("runs"), metavar="DIR", help="for records (default: runs)")


def rig_file_of(args: argparse.Namespace) -> Path | None:
    """None means the simulator. A broken link to rig.yaml is an error later, not the simulator."""
    if args.rig is None:
        return DEFAULT_RIG_FILE if os.path.lexists(DEFAULT_RIG_FILE) else None
    return None if args.rig.strip().casefold() == "sim" else Path(args.rig)


@contextmanager
def open_rig(rig_file: Path | None, task: "Task", seed: int | None = None) -> Iterator["Rig"]:
    """Hardware that fails its checks raises InputError, since no trial has begun."""
    with ExitStack() as stack:
        if rig_file is None:
            from firstlaw.harness.rigs.sim import sim_rig

            rig = sim_rig(task, seed)
        else:
            from firstlaw.harness.rigs.real import open_real_rig

            try:
                rig = stack.enter_context(open_real_rig(rig_file, task))
            except RigFault as fault:
                raise InputError(f"{rig_file}: {fault}") from None
        yield rig


def model_name(args: argparse.Namespace, name: str | None, simulated: bool) -> str:
    """Raises InputError for `scripted` anywhere but in the simulator."""
    if name is None:
        return SCRIPTED if simulated and is_keyless(args) else DEFAULT_MODEL
    if name.strip().casefold() != SCRIPTED:
        return name.strip()
    if not simulated:
        raise InputError(f"{ONLY_SIMULATED} Use --rig sim, or name another --model.")
    return SCRIPTED


def open_client(args: argparse.Namespace, name: str) -> "ApiModel | None":
    """None for `scripted`, which needs its trial's simulator. Raises InputError."""
    return None if name == SCRIPTED else model_from(args, name)


def open_gate_client(args: argparse.Namespace, name: str) -> "ApiModel | None":
    """As `open_client`, but with the gate's own address and price, and no effort."""
    url = args.gate_base_url or args.base_url
    url = None if url and url.strip().casefold() == "none" else url
    api = args.api if url and url == args.base_url else None
    price = args.gate_price or args.price
    try:
        return open_client(changed(args, base_url=url, api=api, effort=None, price=price), name)
    except InputError as error:
        problem = re.sub("--(?=base-url|price|model)", "--gate-", str(error))
        raise InputError(f"The gate's model: {problem}") from None


def scripted_model(rig: "Rig", task: "Task") -> "Model":
    from firstlaw.harness.drivers.scripted import ScriptedModel

    if rig.simulator is None:
        raise InputError(ONLY_SIMULATED)
    return ScriptedModel(rig.simulator, task.written_goal)
