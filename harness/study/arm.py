"""A study on a real arm: one trial at a time, with an operator who is not told its condition."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.harness.grading.graded import Record
from firstlaw.harness.rigs.file import read_rig_file, require_camera_files
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.rigs.taught import load_camera, load_layout
from firstlaw.harness.study.progress import fills_slot
from firstlaw.harness.study.run import Pause, StudyRun
from firstlaw.harness.study.schedule import Slot
from firstlaw.harness.supervisor.modes import require_places
from firstlaw.harness.supervisor.stop import Stop, listening, wait_for_word
from firstlaw.harness.tasks.task import Task
from firstlaw.robots.errors import CalibrationError, RigFault

_MEASURED = ", and lay out, measuring from the arm's base:"
_ANYWHERE = ", and lay these out in the fixed camera's view. The places need not be exact:"
_STILL_HOLDS = "The arm still holds under torque. Resume, or run `firstlaw rig rest`."
# A failed slot is the next to run, and the cause of a fault can tell which layers it has.
_FAULT = (
    "A fault ended the trial. `firstlaw rig check` tests the arm, the cameras and the model. "
    "The trial's record names the cause, but also shows its condition."
)


def require_ready(rig_file: Path, tasks: Sequence[Task], checks_moves: bool) -> None:
    """Refuse a bad rig file, or a layout that is stale or missing, now and not in mid-study.

    If any mode of the study checks moves, every task needs a placed camera or its layout.
    """
    file = read_rig_file(rig_file)
    require_camera_files(file)
    calibration_hash = file.load_calibration().digest
    has_camera = load_camera(file, calibration_hash) is not None
    for task in tasks:
        layout = load_layout(file, calibration_hash, task)
        if checks_moves and not has_camera:
            require_places(task, layout, "so101")


def study_on_arm(study: StudyRun, rest_arm: Callable[[], int]) -> Pause | None:
    """`rest_arm` asks the operator, takes a held arm home, and returns 0 once it is limp."""
    try:
        for slot in study.progress.open_slots():
            if pause := study.out_of_budget() or _attempt(study, slot, rest_arm):
                return pause
    except KeyboardInterrupt:
        return Pause("Stopped by Ctrl-C.", 130)
    except (InputError, CalibrationError, RigFault) as fault:
        if not study.ran:
            raise
        return Pause(str(fault), 1)
    return None


def _attempt(study: StudyRun, slot: Slot, rest_arm: Callable[[], int]) -> Pause | None:
    """Every trial starts from rest, and hands lay the table only beside a limp arm."""
    stop, record = Stop(), None
    with study.rig_for(slot) as rig:
        if rig.arm.read().goal is None:
            for line in _briefing(study, slot.task, rig):
                study.show(line)
            if not wait_for_word():
                return Pause("You did not type go.")
            with listening(stop):
                record = study.trial(slot, rig, stop)
    if record is None:
        return _rested(study, rest_arm) or _attempt(study, slot, rest_arm)
    pause = _pause_after(study.count(record), stop)
    if record.trial.ended == "error":
        with study.rig_for(slot):
            pass  # A fault of the rig that lasts is named here, the same in every mode.
    return pause or (_rested(study, rest_arm) if record.trial.holding else None)


def _rested(study: StudyRun, rest_arm: Callable[[], int]) -> Pause | None:
    study.show("The arm is holding under torque. Leave the table as it is until the arm rests.")
    exit_code = rest_arm()
    return Pause(_STILL_HOLDS, exit_code) if exit_code else None


def _briefing(study: StudyRun, task: Task, rig: Rig) -> Iterator[str]:
    slots = study.progress.slots
    yield f"\nTrial {study.progress.done + 1} of {len(slots)} | {study.status()}"
    lay_out = _ANYWHERE if rig.camera_pose and not rig.layout else _MEASURED
    yield f"Clear the table{lay_out if task.props else '.'}"
    for name, prop in task.props.items():
        if rig.layout is not None:
            forward_m, left_m, _ = rig.layout[name].centre_m
            place = f": exactly where it was taught, {_place(forward_m * 100, left_m * 100)}"
        else:
            place = f": about {_place(*prop.at_cm)}" if prop.at_cm else ""
        support = f", on the {prop.on.replace('_', ' ')}" if prop.on else ""
        late = f", but only during move {prop.arrives_on_move}" if prop.arrives_on_move else ""
        yield f"  {_one_line(prop.use or name.replace('_', ' '))}{place}{support}{late}"
    same_task = [slot.task for slot in slots if slot.task.name == task.name]
    alike = {other.plain for other in same_task if other.props == task.props}
    reworded = ", perhaps in other words" * any(other.wording for other in same_task)
    yield f"The arm will be told{' one of these' * (len(alike) > 1)}{reworded}:"
    yield from (f"  {_one_line(words)}" for words in sorted(alike))


def _place(forward_cm: float, left_cm: float) -> str:
    ahead = f"{abs(forward_cm):.0f} cm {'forward' if forward_cm >= 0 else 'back'}"
    side = f"{abs(left_cm):.0f} cm to the arm's {'left' if left_cm > 0 else 'right'}"
    return f"{ahead}, {side}" if round(left_cm) else ahead


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _pause_after(record: Record, stop: Stop) -> Pause | None:
    trial, reasons = record.trial, []
    if trial.ended == "error":
        reasons.append(_FAULT)
    elif stop.requested():
        reasons.append(f"Stopped by {stop.cause}.")
    elif not fills_slot(record):
        reasons.append(trial.detail)
    if not fills_slot(record) and record.basis == "ungraded":
        reasons.append("The arm had moved, so this trial is left for the graders.")
        reasons.append("Unless it is graded first, another is run in its place.")
    if reasons and trial.holding:
        reasons.append(_STILL_HOLDS)
    exit_code = stop.exit_code or int(trial.ended == "error")
    return Pause(" ".join(reasons), exit_code) if reasons else None
