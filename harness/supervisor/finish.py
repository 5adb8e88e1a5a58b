"""Ending a trial: whatever happened, the arm rests or holds, and the record says why."""

from contextlib import suppress

from firstlaw.harness.records import events
from firstlaw.harness.records.writer import Recorder
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.ending import Ending, ending_of
from firstlaw.harness.supervisor.motors import Motors
from firstlaw.harness.supervisor.parking import SCENE_CHANGED, STILL_HOLDS_A_THING, park, route_home
from firstlaw.harness.supervisor.sentry import Sentry


def finish(cause: BaseException, motors: Motors, sentry: Sentry) -> None:
    """Park the arm after an ordinary end, and hold it after any other."""
    rig, record, ending = sentry.rig, sentry.record, ending_of(cause)
    motors.holding &= not ending.limp
    if ending.may_go_home and motors.moves and not (ending.hold or rig.is_recording):
        ending = _go_home(ending, motors, sentry)
    else:
        rig.arm.hold()
        ending = sentry.gate.overruling(ending)
    if sentry.lookout:
        sentry.lookout.close()
    with suppress(OSError):
        motors.end_stream(cut_short=True)
        if motors.moves:
            sentry.remember()
        note_goal(rig, record)
    holding = motors.holding and not rig.is_recording
    end = events.Finished(ended=ending.ended, detail=ending.detail)
    record.finish(end, limit=ending.limit, moves=motors.moves, holding=holding)


def note_goal(rig: Rig, record: Recorder) -> None:
    if record.trial.goal_reached is False and rig.simulator and rig.simulator.goal_reached():
        record.update(goal_reached=True)


def _go_home(ending: Ending, motors: Motors, sentry: Sentry) -> Ending:
    """A stop or a fault on the way home becomes the ending."""
    try:
        why_it_holds = _park(motors, sentry)
    except BaseException as error:
        sentry.rig.arm.hold()
        setback = ending_of(error)
        motors.holding &= not setback.limp
        if setback.ended not in ("axioms_no", "check_no"):
            detail = f"{setback.detail} This was on the way home, after `{ending.ended}`."
            return Ending(setback.ended, detail)
        why_it_holds = "the way home is forbidden"
    if why_it_holds:
        with suppress(OSError):
            sentry.record.add(events.Notice(text=f"The arm holds, because {why_it_holds}."))
    return ending


def _park(motors: Motors, sentry: Sentry) -> str | None:
    if not sentry.open:
        return SCENE_CHANGED
    if (obstacles := sentry.obstacles()).held:
        return STILL_HOLDS_A_THING
    return park(motors, route_home(motors.goal, motors.bounds, obstacles))
