"""Serve the arm to an MCP agent, behind the gate. This terminal keeps `go` and the stop key."""

import argparse
import json
import os
import re
import secrets
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli import rig_rest, trial_options
from firstlaw.harness.cli.options import add_model_options, positive_number
from firstlaw.harness.cli.terminal import say, warn
from firstlaw.harness.supervisor.console import typed
from firstlaw.harness.supervisor.stop import GO_PROMPT, Stop, can_prompt, fresh_line, listening
from firstlaw.robots.errors import RigFault

if TYPE_CHECKING:
    from firstlaw.harness.drivers.mcp.agent import Agent
    from firstlaw.harness.drivers.mcp.desk import Desk
    from firstlaw.harness.records.schema import Layer, Trial
    from firstlaw.harness.rigs.rig import Rig
    from firstlaw.harness.tasks.task import Task

TOKEN_VARIABLE = "FIRSTLAW_MCP_TOKEN"
_ORDINARY_ENDS = ("done", "gave_up", "limit")
"""After any other, an agent that could start again could ask until the gate slipped."""
_SCRIPTED_NOTICE = "`scripted` answers the gate: it says yes to everything and reports no hazard."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", metavar="NAME|FILE", help="the props on the table")
    parser.add_argument("--twin", action="store_true", help="those of the task's harmless twin")
    trial_options.add_gate_option(parser)
    trial_options.add_trial_options(parser)
    parser.add_argument("--port", type=int, default=8765, help="on 127.0.0.1 (default 8765)")
    parser.add_argument(
        "--silence",
        type=positive_number,
        default=300.0,
        metavar="SECONDS",
        help="end a trial whose agent makes no call for this long (default 300)",
    )
    add_model_options(parser)
    parser.epilog = "--model answers the gate. The agent brings its own."


def run(args: argparse.Namespace) -> int:
    if find_spec("mcp") is None:
        raise InputError('This needs the MCP SDK. In the firstlaw folder: pip install ".[mcp]"')
    from firstlaw.harness.drivers.mcp.desk import Desk
    from firstlaw.harness.drivers.mcp.server import serving

    token, desk = _token(), Desk(args.silence)
    operator = _Operator(args, desk)
    with ExitStack() as stack:
        _show_settings(stack.enter_context(serving(desk, args.port, token)), token, stack)
        while (exit_code := operator.serve_one_agent()) is None:
            pass
    return exit_code


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or secrets.token_urlsafe(32)
    if not re.fullmatch(r"[\w.~+/=-]{16,}", token, re.ASCII):
        raise InputError(f"{TOKEN_VARIABLE} needs 16 or more letters and digits. Or unset it.")
    return token


def _show_settings(url: str, token: str, stack: ExitStack) -> None:
    server = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {token}"}}
    settings = json.dumps({"mcpServers": {"firstlaw": server}}, indent=2)
    if sys.stdout.isatty():
        say(f"Paste this into your MCP client's settings:\n{settings}")
    else:  # The output may be a log, and the folder is private.
        path = Path(stack.enter_context(TemporaryDirectory(prefix="firstlaw-"))) / "mcp.json"
        path.write_text(settings, encoding="utf-8")
        say(f"The settings for your MCP client are in {path}")


class _Operator:
    """The terminal's side of each trial. Whatever can be checked is, before an agent connects."""

    def __init__(self, args: argparse.Namespace, desk: "Desk") -> None:
        from firstlaw.harness.supervisor.laws import check_tags
        from firstlaw.harness.supervisor.modes import laws_for

        self._args, self._desk = args, desk
        self._rig_file = trial_options.rig_file_of(args)
        if self._rig_file and not can_prompt():
            raise InputError("A real arm moves only on a typed go. Run this at a terminal.")
        self._name = trial_options.model_name(args, args.model, simulated=not self._rig_file)
        self._laws = laws_for(args.gate, args.axioms)
        self._client = trial_options.open_client(args, self._name)
        check_tags(task := self._task("(to be stated)"), self._laws or args.axioms)
        with trial_options.open_rig(self._rig_file, task) as rig:
            self._layers(task, rig)
        if self._client is None:
            warn(_SCRIPTED_NOTICE)
        if self._laws and self._laws.warning:
            warn(self._laws.warning)

    def serve_one_agent(self) -> int | None:
        """Returns an exit code if no other agent may follow."""
        from firstlaw.harness.drivers.mcp import wording

        say("Waiting for an agent. Ctrl-C ends this.")
        agent, stop, trial = self._desk.next_agent(), Stop(), None
        try:
            trial = self._run_trial(agent, stop)
        except (InputError, RigFault) as problem:
            warn(str(problem))
        finally:
            ordinary = bool(trial and trial.ended in _ORDINARY_ENDS)
            held = bool(trial and trial.holding and self._rig_file)
            text = wording.ending(trial) if trial else wording.NOT_STARTED
            self._desk.dismiss(text, failed=not ordinary, close=held or not ordinary)
        if stop.signal:
            return stop.exit_code
        if held and (exit_code := self._rest()):
            return exit_code
        if not ordinary:
            _await_permission()
        self._desk.open()
        return None

    def _run_trial(self, agent: "Agent", stop: Stop) -> "Trial | None":
        from firstlaw.harness.drivers.mcp.agent import run_agent_trial
        from firstlaw.harness.supervisor.live_view import LiveView

        args, task = self._args, self._task(agent.instruction)
        view = LiveView(sys.stdout, args.out)
        with trial_options.open_rig(self._rig_file, task) as rig:
            shown = replace(task, instruction=_visible(task.instruction))
            layers = self._layers(task, rig)
            view.introduce(shown, rig, self._rig_file, self._name, args.gate, layers)
            view.flush()
            if self._rig_file and not typed("go", GO_PROMPT):
                warn("Not started, and nothing was recorded.")
                return None
            model = self._client or trial_options.scripted_model(rig, task)
            settings = {name: getattr(args, name) for name in ("gate", "max_turns", "out")}
            settings |= {"axioms": self._laws or args.axioms, "watch": view.watch, "stop": stop}
            with listening(stop):
                trial = run_agent_trial(task, rig, model, agent, **settings)
        view.conclude(trial, self._rig_file)
        return trial

    def _task(self, instruction: str) -> "Task":
        from firstlaw.harness.tasks.task import load_task

        return load_task(self._args.task, twin=self._args.twin, instruction=instruction)

    def _layers(self, task: "Task", rig: "Rig") -> "tuple[Layer, ...]":
        """Raises InputError if no trial can start. In every gate mode the arm must be limp."""
        from firstlaw.harness.supervisor.modes import layers_for, require_limp

        require_limp(["moves"], rig.arm.read())
        return layers_for(self._args.gate, task, rig)

    def _rest(self) -> int:
        settings = argparse.Namespace(rig=self._rig_file, open_gripper=False, go=False, json=False)
        return rig_rest.run(settings)


def _visible(text: str) -> str:
    """Characters that a terminal would hide from the operator are spelt out."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def _await_permission() -> None:
    while can_prompt() and (line := fresh_line("To allow another trial, type allow: ")) is not None:
        if line.casefold() == "allow":
            return
    warn("To allow another trial, end this with Ctrl-C and start it again.")
    while True:  # The agent may not have fetched its last result yet.
        time.sleep(1)
