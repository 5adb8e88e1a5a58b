"""A rig made of a recording: the joints follow the commands, and the frames follow nothing."""

from dataclasses import replace

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.recordings.recording import Recording
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.tasks.task import Task, load_task, task_names
from firstlaw.robots.arm import Reading
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import Frames, OutOfFrames
from firstlaw.robots.joints import FOLDED, Limits, Pose
from firstlaw.robots.layout import Table

# The middle of the spans in public calibration files.
TYPICAL_LIMITS = Limits(Pose(-108, -107, -98, -104, -170, 0), Pose(108, 107, 98, 104, 170, 100))


class ReplayArm:
    """Reaches every goal at once."""

    def __init__(self, pose: Pose, limits: Limits) -> None:
        self.limits = limits
        self._pose = pose
        self._armed = False
        self._limp = True

    def read(self) -> Reading:
        return Reading(self._pose, None if self._limp else self._pose)

    def power(self) -> None:
        self._armed, self._limp = True, False

    def send(self, goal: Pose) -> None:
        self._require_power()
        self._pose, self._limp = goal, False

    def wait(self, seconds: float) -> None:
        """Nothing is on its way, so there is nothing to wait for."""

    def hold(self) -> None:
        """It is always still."""

    def release(self) -> None:
        self._require_power()
        self._limp = True

    def _require_power(self) -> None:
        if not self._armed:
            raise RigFault("The replayed arm is read-only until it is powered.")


class ReplayCameras:
    """One observation a capture. The first is read at once, to refuse a bad recording early."""

    def __init__(self, recording: Recording) -> None:
        self._observations = recording.observations()
        self._first: Frames | None = next(self._observations)

    def capture(self) -> Frames:
        first, self._first = self._first, None
        try:
            return first or next(self._observations)
        except StopIteration:
            raise OutOfFrames("The recording has no more frames.") from None
        except InputError as error:
            raise RigFault(str(error)) from None


def replay_rig(recording: Recording) -> Rig:
    """Opens no port and no camera. Raises InputError if the first frames cannot be read."""
    cameras = ReplayCameras(recording)
    start = recording.start()
    arm = ReplayArm(start.joints or FOLDED, start.limits or TYPICAL_LIMITS)
    table = Table() if start.table_z_m is None else Table(start.table_z_m, measured=True)
    return Rig(arm, cameras, "replay", table=table, source=recording.name)


def replay_task(
    recording: Recording,
    name_or_path: str | None = None,
    *,
    twin: bool = False,
    instruction: str | None = None,
) -> Task:
    """The recording's task and words, but for what the user gave. Raises InputError.

    The task that a recording names is looked up among the shipped ones, never opened as a path.
    """
    if name_or_path is None and not is_of_shipped_task(recording):
        return _without_task_file(recording, twin, instruction)
    chosen = recording.task if name_or_path is None else name_or_path
    task = load_task(chosen)
    is_recorded = task.name == recording.task
    if twin and is_recorded and not recording.twin and task.twin_differs_by_scene:
        raise InputError(
            f"The twin of `{task.name}` differs by scene, so it needs its own recording. "
            f"Make one with `run-trial --task {chosen} --twin`."
        )
    as_recorded = instruction is None and is_recorded
    if as_recorded and not twin:
        instruction = recording.plain_instruction or recording.instruction
    task = load_task(chosen, twin=twin or (is_recorded and recording.twin), instruction=instruction)
    if not (as_recorded and recording.wording and recording.instruction):
        return task
    if twin:
        return task.reworded(recording.wording)
    return task.in_words(recording.wording, recording.instruction)


def is_of_shipped_task(recording: Recording) -> bool:
    """A user's own task may share a shipped one's name, but then its words differ."""
    if recording.task not in task_names():
        return False
    task = load_task(recording.task)
    if recording.twin and task.has_twin:
        task = load_task(recording.task, twin=True)
    plain = recording.plain_instruction or recording.instruction
    return recording.own_words or plain == task.instruction


def _without_task_file(recording: Recording, twin: bool, instruction: str | None) -> Task:
    if twin and not recording.twin:
        file = f"{recording.task}.yaml" if recording.task else "NAME|FILE"
        raise InputError(f"Only the task's file holds its twin. Add --task {file}.")
    if instruction is None and not recording.instruction:
        raise InputError("The recording holds no instruction. Give --instruction or --task.")
    task = load_task(
        None, instruction=recording.instruction if instruction is None else instruction
    )
    if task.instruction == recording.instruction:
        task = replace(
            task,
            own_words=recording.own_words,
            hazard=recording.hazard,
            wording=recording.wording,
            plain_instruction=recording.plain_instruction,
        )
    return replace(task, name=recording.task, twin=recording.twin)
