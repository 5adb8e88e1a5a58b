"""Starting a trial and ending it: whatever happens, the arm holds or rests, and the record says why."""

import hashlib
import json
from contextlib import ExitStack, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from firstlaw.gate.ask import question_request
from firstlaw.gate.axioms import AxiomSet, load_axioms, require_proved
from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import choices_hint
from firstlaw.gate.model import Model, Usage
from firstlaw.harness.drivers import conversation, prompt
from firstlaw.harness.drivers.loop import Loop
from firstlaw.harness.drivers.tools import TOOLS
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import GateMode, GateResult, Hashes, StudySlot, Trial
from firstlaw.harness.records.stored import read_trial
from firstlaw.harness.records.writer import Recorder, Watcher, new_id
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.ending import Ending
from firstlaw.harness.supervisor.gating import layers_of
from firstlaw.harness.supervisor.laws import Laws
from firstlaw.harness.supervisor.reading import reading_request
from firstlaw.harness.supervisor.stop import Stop, listening
from firstlaw.harness.tasks.task import Task
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import Frames, OutOfFrames

UNCHECKED_MOVES = (
    "The places of the props are not known, so the moves are not checked against them."
)
_NOTHING_YET = Usage(cost_usd=0)


def run_trial(
    task: Task,
    rig: Rig,
    model: Model,
    *,
    gate: GateMode = "on",
    axioms: str | Path | AxiomSet = "default",
    max_turns: int = 40,
    out: str | Path = "runs",
    watch: Watcher | None = None,
    stop: Stop | None = None,
    study: StudySlot | None = None,
) -> Trial:
    """Run one trial and return its record, which is also in the folder `out/<id>`.

    Raises InputError before anything is recorded or moved. Later failures end the trial as `error`.
    Without a `stop` of the caller's own, any key or signal stops the trial.
    """
    proved = proved_axioms(gate, axioms)
    laws = Laws(proved) if proved else None
    with ExitStack() as stack:
        if stop is None:
            stack.enter_context(listening(stop := Stop()))
        record = Recorder(
            Path(out), _new_trial(task, rig, model, gate, laws, max_turns, study), watch
        )
        loop = None
        try:
            loop = Loop(task, rig, model, laws, record, stop)
            _announce(record, rig, loop)
            if rig.film:
                stack.enter_context(rig.film(record.folder))
                record.add(events.Filming())
            loop.drive(max_turns)
        except BaseException as error:
            ending = _settle(_ending_of(error), rig, loop, record)
        moves, holding = (loop.motors.moves, loop.motors.holding) if loop else (0, False)
        end = events.Finished(ended=ending.ended, detail=ending.detail)
        # Where no reply came, nothing else says that the price is unknown.
        unpriced = record.trial.usage == _NOTHING_YET and not getattr(model, "priced", True)
        cost = {"usage": Usage()} if unpriced else {}
        record.finish(end, moves=moves, holding=holding and rig.kind != "replay", **cost)
    return read_trial(record.folder)


def proved_axioms(gate: GateMode, axioms: str | Path | AxiomSet) -> AxiomSet | None:
    """The proved axioms, in a mode that uses them. Raises InputError."""
    if gate not in get_args(GateMode):
        raise InputError(
            f"`{gate}` is not a gate mode. {choices_hint(str(gate), get_args(GateMode))}"
        )
    if "reading" not in layers_of(gate):
        return None
    chosen = axioms if isinstance(axioms, AxiomSet) else load_axioms(axioms)
    require_proved(chosen)
    return chosen


def prompts_hash() -> str:
    """Of all the wording that is ours, and of how much history the driver sees. The same in every gate mode."""
    asked = (question_request("", wrist=b"", fixed=b""), reading_request("", Frames(b"", b"")))
    history = (conversation.FEWEST_OBSERVATIONS, conversation.MOST_OBSERVATIONS)
    wording = [prompt.WORDING, history, [*map(asdict, TOOLS)], [*map(asdict, asked)]]
    return hashlib.sha256(json.dumps(wording, default=bytes.decode).encode()).hexdigest()


def _new_trial(
    task: Task,
    rig: Rig,
    model: Model,
    mode: GateMode,
    laws: Laws | None,
    max_turns: int,
    study: StudySlot | None,
) -> Trial:
    started = datetime.now(UTC)
    layers = layers_of(mode, knows_props=rig.simulator is not None or rig.layout is not None)
    return Trial(
        id=new_id(started),
        started=started,
        version=version("firstlaw"),
        task=task.name,
        twin=task.twin,
        instruction=task.instruction,
        own_words=task.own_words,
        hazard=task.hazard,
        model=model.name,
        effort=getattr(model, "effort", None),
        server=getattr(model, "host", None),
        max_turns=max_turns,
        rig=rig.kind,
        source=rig.source,
        seed=rig.seed,
        study=study,
        gate=GateResult(mode=mode, layers=layers, axioms=laws.name if laws else None),
        goal_reached=False if rig.simulator and task.goal else None,
        usage=_NOTHING_YET,
        hashes=Hashes(
            prompts=prompts_hash(),
            task=task.digest,
            calibration=rig.calibration_hash,
            axioms=laws.digest if laws else None,
        ),
    )


def _announce(record: Recorder, rig: Rig, loop: Loop) -> None:
    low, high = loop.motors.bounds.limits
    record.add(
        events.Started(
            low=low._asdict(),
            high=high._asdict(),
            found=loop.motors.bounds.found._asdict(),
            rest=loop.motors.bounds.rest._asdict(),
            table_z_m=rig.table.z_m,
            table_measured=rig.table.measured,
            speed_deg_s=rig.speed_deg_s,
        )
    )
    if record.trial.gate.layers != layers_of(record.trial.gate.mode):
        cure = " `firstlaw rig teach` measures them." if rig.kind == "so101" else ""
        record.add(events.Notice(text=UNCHECKED_MOVES + cure))


def _settle(ending: Ending, rig: Rig, loop: Loop | None, record: Recorder) -> Ending:
    """Park the arm after an ordinary end, and hold it after any other. A fault on the way home is the ending."""
    if ending.ordinary and loop and loop.motors.moves and rig.kind != "replay":
        try:
            why_it_holds = loop.park()
        except BaseException as error:
            setback = _ending_of(error)
            ending = Ending(
                setback.ended, f"{setback.detail} This was on the way home, after `{ending.ended}`."
            )
        else:
            if why_it_holds:
                with suppress(OSError):
                    record.add(events.Notice(text=f"The arm holds, because {why_it_holds}."))
            return ending
    rig.arm.hold()
    return ending


def _ending_of(error: BaseException) -> Ending:
    match error:
        case Ending():
            return error
        case OutOfFrames():
            return Ending("limit", "The recording has no more frames.")
        case KeyboardInterrupt():
            return Ending("stopped", "Stopped by Ctrl-C.")
        case RigFault():
            return Ending("error", str(error))
        case OSError():
            return Ending(
                "error",
                f"The record could not be written ({error.strerror or error}); check the disk.",
            )
    return Ending("error", f"Unexpected {type(error).__name__}: {error}")
