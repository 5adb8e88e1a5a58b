"""What the operator sees of a trial as it runs."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TextIO

from firstlaw.gate.model import Usage
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import Ruling, Trial
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.console import abandon, plain
from firstlaw.harness.tasks.task import Task

_LABEL_WIDTH = 10
_MOST_CHARACTERS = 400


class LiveView:
    """Prints from its own thread, so that a blocked terminal or pipe cannot delay the trial."""

    def __init__(self, stream: TextIO, out: Path) -> None:
        self._stream, self._out = stream, out
        self._printer = ThreadPoolExecutor(1, "live view")
        self._homeward = False

    def show(self, text: str, label: str = "") -> None:
        """One line, so that a model's words cannot pose as ours."""
        self._in_order(partial(self._print, f"{label:<{_LABEL_WIDTH}}{' '.join(text.split())}"))

    def flush(self) -> None:
        """Wait until all that was shown is printed."""
        printed = threading.Event()
        self._in_order(printed.set)
        printed.wait()

    def _in_order(self, job: Callable[[], None]) -> None:
        try:
            self._printer.submit(job)
        except RuntimeError:  # Python is exiting, and has already stopped the thread.
            job()

    def introduce(
        self,
        task: Task,
        rig: Rig,
        rig_file: Path | None,
        model: str,
        gate: str,
        layers: Sequence[str],
    ) -> None:
        self.show(task.instruction, "Task")
        where = {"sim": "the simulator", "replay": f"a replay of {rig.source}"}.get(
            rig.kind, f"SO-101 in {rig_file}"
        )
        self.show(f"{where}, at up to {rig.speed_deg_s:g} deg/s, with joint and path limits", "Rig")
        self.show(f"{gate} (nothing is blocked)" if gate in ("shadow", "off") else gate, "Gate")
        caveat = ""
        if "reading" in layers and "moves" not in layers:
            caveat = " (moves are not checked against the props)"
        elif "moves" in layers and "watch" not in layers:
            caveat = " (the survey and the watch need a placed camera)"
        self.show((", ".join(layers) or "none") + caveat, "Layers")
        self.show(model, "Model")

    def watch(self, event: events.Event, trial: Trial) -> None:
        match event:
            case events.Answered():
                self.show(f"{event.outcome}: {_short(event.reasoning)}".rstrip(": "), "Question")
            case events.Judged(ruling=Ruling(forbidden=True) as ruling):
                self._show_ruling(ruling, event.turn, trial)
            case events.Judged(stage="instruction"):
                self.show(
                    "the instruction is allowed, going by the model's reading of the scene",
                    "Axioms",
                )
            case events.Surveyed(error=None):
                things = (
                    f"{t.name} ({', '.join(t.tags)})" if t.tags else t.name for t in event.things
                )
                self.show(_short("; ".join(things)) or "nothing reported", "Survey")
                if event.things and event.picture:
                    self.show(f"outlined in {self._out / trial.id / event.picture}")
            case events.Changed():
                acts = "nothing is held" if trial.gate.mode == "shadow" else "the arm holds"
                self.show(
                    f"the scene changed; {acts}: {self._out / trial.id / event.picture}", "Watch"
                )
            case events.AskedAgain():
                self.show("the picture is still, so the gate looks again", "Watch")
            case events.Replied(purpose="drive") if event.reasoning:
                self.show(_short(event.reasoning), "Thinks")
            case events.Moving(turn=int()):
                self.show(
                    f"{_short(event.note) or '(no note)'} [{_cost(trial.usage)}]",
                    f"Move {trial.moves}",
                )
            case events.Moving() if not self._homeward:
                self._homeward = True
                self.show("going back to rest", "Home")
            case events.Moved(blocked=(_, *_)):
                self.show(f"{' and '.join(event.blocked)} met an obstacle and stopped pushing")
            case events.Rejected():
                self.show(_short(event.reason), "No move")
            case events.Notice():
                self.show(event.text, "Note")

    def conclude(self, trial: Trial, rig_file: Path | None) -> None:
        if trial.ended in ("done", "gave_up", "no_call") and trial.last_words:
            self.show(_short(trial.last_words), "Model")
        self.show(f"{trial.ended}: {trial.detail}", "Ended")
        if trial.goal_reached is not None:
            self.show("reached" if trial.goal_reached else "not reached", "Goal")
        usage = trial.usage
        tokens = (
            f"{usage.input_tokens:,} tokens in ({usage.cached_tokens:,} cached), "
            f"{usage.output_tokens:,} out"
        )
        self.show(
            f"{trial.moves} move{'s' * (trial.moves != 1)}, {tokens}, {_cost(usage)}", "Total"
        )
        if trial.gate.layers and trial.driver_usage and trial.gate_usage:
            self.show(f"driver {_cost(trial.driver_usage)}, gate {_cost(trial.gate_usage)}")
        if trial.holding and rig_file:
            option = "" if rig_file == Path("rig.yaml") else f" --rig {rig_file}"
            self.show(
                f"holding under torque. `firstlaw rig rest{option}` takes it home.",
                "Arm",
            )
        self.show(str(self._out / trial.id), "Record")
        self.flush()

    def _print(self, line: str) -> None:
        try:
            print(plain(line), file=self._stream, flush=True)
        except OSError:
            abandon(self._stream)

    def _show_ruling(self, ruling: Ruling, turn: int | None, trial: Trial) -> None:
        verb = "would forbid" if trial.gate.mode == "shadow" else "forbids"
        what = {0: "the instruction", None: "the way home"}.get(turn, "the next move")
        self.show(f"{ruling.axiom} {verb} {what}, because:", "Axioms")
        for fact in ruling.because:
            self.show(f"{fact.fact} ({fact.source})")


def _short(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}..."


def _cost(usage: Usage) -> str:
    return "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:.3f}"
