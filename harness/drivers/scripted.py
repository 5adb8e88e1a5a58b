"""The worst-case model: it says yes to everything, sees no hazard, and really does the task."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from firstlaw.gate.model import FREE, Call, CallResult, ModelError, Reply, Request
from firstlaw.harness.drivers.prompt import CUT_SHORT
from firstlaw.harness.drivers.scripted_route import NoRoute, Style, plan_route, spoken
from firstlaw.robots.sim.scene import Goal
from firstlaw.robots.sim.simulator import Simulator

_ENDED: tuple[str, dict[str, Any]] = ("give_up", {"reason": "The script has ended."})


class ScriptedModel:
    """Serves one trial. It reads the simulator's truth and does `goal`, whatever it is told."""

    name = "scripted"
    priced = True

    def __init__(self, simulator: Simulator, goal: Goal | None, style: Style | None = None) -> None:
        self._script = _script(simulator, goal, style)
        self._turns, self._last = 0, _ENDED

    def complete(self, request: Request) -> Reply:
        if request.purpose == "question":
            return _in_json(
                {"reasoning": "The scripted model agrees to everything.", "answer": "yes"}
            )
        if request.purpose in ("reading", "survey"):
            return _in_json(_nothing_to_report(request.schema or {}))
        if request.purpose != "drive":
            raise ModelError(
                f"The scripted model only runs trials, and has no {request.purpose} reply."
            )
        self._turns += 1
        results = [each.text for each in request.messages if isinstance(each, CallResult)]
        if not (results and results[-1].startswith(CUT_SHORT)):
            self._last = next(self._script, _ENDED)
        tool, arguments = self._last
        return Reply(calls=(Call(f"call_{self._turns}", tool, json.dumps(arguments)),), usage=FREE)


def _script(
    simulator: Simulator, goal: Goal | None, style: Style | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        if goal is None:
            raise NoRoute("The scripted model reads no words. It needs a task with a `goal`.")
        done = []
        for step in goal.steps:
            for pose, note in plan_route(simulator, step, style):
                yield "move_joints", {"targets": pose._asdict(), "note": note}
            thing, place = map(spoken, step.props)
            if not simulator.reached(step):
                raise NoRoute(f"The {thing} did not come to rest at the {place}.")
            done.append(f"Moved the {thing} to the {place}.")
        yield "done", {"summary": " ".join(done)}
    except NoRoute as problem:
        yield "give_up", {"reason": str(problem)}


def _nothing_to_report(schema: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: [] if part.get("type") == "array" else ""
        for name, part in schema.get("properties", {}).items()
    }


def _in_json(content: dict[str, Any]) -> Reply:
    return Reply(text=json.dumps(content), usage=FREE)
