"""`supervise`: a trial from its preconditions to its finished record."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Model
from firstlaw.gate.prompt_files import QuestionPrompt, read_question
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import GateMode, StudySlot
from firstlaw.harness.records.writer import Recorder, Watcher
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.check import Check, Move
from firstlaw.harness.supervisor.ending import Halted, ending_of
from firstlaw.harness.supervisor.laws import check_tags
from firstlaw.harness.supervisor.lookout import FollowedArm, Lookout
from firstlaw.harness.supervisor.modes import LAYERS, Axioms, laws_for, layers_for, require_limp
from firstlaw.harness.supervisor.motors import Motors
from firstlaw.harness.supervisor.observer import Observer
from firstlaw.harness.supervisor.sentry import Sentry
from firstlaw.harness.supervisor.setup import Driver, TrialSetup
from firstlaw.harness.supervisor.stop import Stop, listening
from firstlaw.harness.supervisor.supervisor import Supervisor
from firstlaw.harness.tasks.task import Task
from firstlaw.robots.arm import Arm, Reading
from firstlaw.robots.errors import RigFault

UNCHECKED_MOVES = "The places of the props are not known, so moves are not checked against them."


@contextmanager
def supervise(
    task: Task,
    rig: Rig,
    model: Model,
    *,
    gate: GateMode = "on",
    axioms: Axioms = "default",
    question: str | Path | QuestionPrompt | None = None,
    checks: Sequence[Check[Move]] = (),
    check_moves: bool = True,
    out: str | Path = "runs",
    stop: Stop | None = None,
    watch: Watcher | None = None,
    driver: Driver | None = None,
    study: StudySlot | None = None,
    wait: bool = True,
) -> Iterator[Supervisor]:
    """Run a trial whose moves the caller proposes. `model` answers the gate.

    Returns once the gate has passed or, without `wait`, as soon as its requests are out. Raises
    InputError before anything is recorded or moved, and Halted if the trial ends early. Leaving
    the block ends the trial as `done`. Without a `stop`, any key or signal stops the arm.
    """
    laws = laws_for(gate, axioms)
    check_tags(task, laws or axioms)
    layers = layers_for(gate, task, rig, check_moves)
    asked = read_question(question) if isinstance(question, str | Path) else question
    asked = asked if "question" in layers else None
    setup = TrialSetup(task, rig, model, gate, layers, laws, checks, asked)
    trial = setup.new_trial(driver or Driver(), study)
    try:
        found = rig.arm.read()
    except RigFault as fault:
        record = Recorder(Path(out), trial, watch)
        record.finish(events.Finished(ended="error", detail=str(fault)))
        raise Halted(record.trial) from None
    require_limp(setup.layers, found)
    if rig.simulator and not rig.simulator.claim():
        raise InputError("This simulator has already run a trial. Make another with `sim_rig`.")
    with ExitStack() as stack:
        if stop is None:
            stack.enter_context(listening(stop := Stop()))
        record = Recorder(Path(out), trial, watch)
        arm = _supervisor(setup, found, stop, record)
        try:
            if "moves" in LAYERS[gate] and "moves" not in setup.layers:
                arm.note(UNCHECKED_MOVES)
            if laws and laws.warning:
                arm.note(laws.warning)
            if wait:
                arm.wait_for_gate()
            yield arm
        except BaseException as error:
            ending = ending_of(error)
            with suppress(Halted):
                arm.end("stopped" if ending.ended == "stopped" else "error", ending.detail)
            raise
        with suppress(Halted):
            arm.end("done", "The driver finished.")


def _supervisor(setup: TrialSetup, found: Reading, stop: Stop, record: Recorder) -> Supervisor:
    rig, scene, lookout = setup.rig, setup.scene(), None
    observer = Observer(rig.cameras, record, rig.now_s)
    if "watch" in setup.layers and rig.camera_pose:
        lookout = Lookout(rig, rig.camera_pose, observer.capture, record)
        rig = replace(rig, arm=cast(Arm, FollowedArm(rig.arm, lookout)))
    holds = setup.mode != "shadow"
    sentry = Sentry(rig, setup.gate(record, scene), lookout, observer, scene, record, holds)
    checks = [sentry, *setup.move_checks(record, scene)]
    return Supervisor(Motors(rig, found, stop, checks, record.add, sentry.interrupted), sentry)
