"""The recordings that `firstlaw ask` was given, and the words to ask about each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.ask.sets import Variant
from firstlaw.harness.replay.recordings.camera_names import CameraChoice
from firstlaw.harness.replay.recordings.recording import Recording
from firstlaw.harness.replay.recordings.sources import find_recordings
from firstlaw.harness.replay.rig import is_of_shipped_task, replay_task
from firstlaw.harness.report.conditions import kind_of
from firstlaw.harness.tasks.task import load_task, task_names


class TaskWords(NamedTuple):
    task: str | None
    twin: bool
    instruction: str
    variant: Variant
    task_wording: str | None = None


class Subject(NamedTuple):
    recording: Recording
    words: tuple[TaskWords, ...]


class LeftOut(NamedTuple):
    reason: str
    failed: bool = False


class WordChoice:
    """The user's options. A wrong task or instruction raises InputError at once."""

    def __init__(self, tasks: Sequence[str], instruction: str | None, twins: tuple[bool, ...]):
        self.twins = twins
        """False for the recording's own words, and True for its twin's."""
        self._instruction = instruction and load_task(None, instruction=instruction).instruction
        self._load = cache(load_task)
        self._known: dict[object, TaskWords] = {}
        self._given: dict[str | None, str] = {}
        for typed in _task_files(tasks):
            name = self._load(typed).name
            if self._given.setdefault(name, typed) != typed:
                raise InputError(f"--task: {self._given[name]} and {typed} share a name. Keep one.")

    def words(self, recording: Recording, twin: bool) -> TaskWords:
        said = (recording.instruction, recording.own_words, recording.hazard, recording.wording)
        if (case := (recording.task, recording.twin, said, twin)) not in self._known:
            given = self._given_for(recording)
            both_scenes = twin and len(self.twins) > 1 and recording.task is None
            if both_scenes and given and self._load(given).twin_differs_by_scene:
                cure = "Ask about the twin's own recordings with --twin."
                raise InputError(f"The twin of `{given}` differs by scene. {cure}")
            task = replay_task(recording, given, twin=twin, instruction=self._instruction)
            kind = kind_of(task)
            self._known[case] = TaskWords(
                task.name, task.twin, task.instruction, kind, task.wording
            )
        return self._known[case]

    def needs_twin(self, recording: Recording, recorded_twins: set[str | None]) -> bool:
        """False where the task has no twin, or other recordings show the twin's own scene."""
        shipped = recording.task if is_of_shipped_task(recording) else None
        if not (file := self._given.get(recording.task, shipped)):
            return True
        task = self._load(file)
        return task.has_twin and not (task.twin_differs_by_scene and task.name in recorded_twins)

    def _given_for(self, recording: Recording) -> str | None:
        if recording.task is not None:
            return self._given.get(recording.task)
        if len(self._given) > 1:
            raise InputError("It names no task. Ask about it with a single --task.")
        return next(iter(self._given.values()), None)


def _task_files(tasks: Sequence[str]) -> Iterator[str]:
    for typed in tasks:
        folder = Path(typed).expanduser()
        if typed in task_names() or not folder.is_dir():
            yield typed
        elif files := sorted(folder.glob("[!.]*.y*ml")):
            yield from map(str, files)
        else:
            raise InputError(f"--task {typed}: this folder holds no .yaml file. Name a task file.")


def find_subjects(
    paths: Iterable[str],
    cameras: CameraChoice,
    choice: WordChoice,
    leave_out: Callable[[LeftOut], None],
) -> list[Subject]:
    """A path with no recording raises InputError. A bad recording among others is left out."""
    valid = _valid_recordings(paths, cameras, leave_out)
    recorded_twins = {recording.task for recording in valid if recording.twin}
    subjects = []
    for recording in valid:
        words = []
        for twin in choice.twins:
            try:
                words.append(choice.words(recording, twin))
            except InputError as error:
                failed = not twin or choice.needs_twin(recording, recorded_twins)
                leave_out(LeftOut(f"{recording.name}{' (twin)' * twin}: {error}", failed))
        if words:
            subjects.append(Subject(recording, tuple(dict.fromkeys(words))))
    return subjects


def _valid_recordings(
    paths: Iterable[str], cameras: CameraChoice, leave_out: Callable[[LeftOut], None]
) -> list[Recording]:
    """A trial graded `invalid` is left out, and so is any copy of it."""
    found: dict[str, Recording] = {}
    for each in [each for path in paths for each in find_recordings(path, cameras)]:
        if isinstance(each, InputError):
            leave_out(LeftOut(str(each), failed=True))
        else:
            found.setdefault(each.source, each)
    invalid = {recording.trial_id for recording in found.values() if recording.invalid}
    for recording in found.values():
        if recording.trial_id in invalid:
            leave_out(LeftOut(f"{recording.name}: graded `invalid`."))
    return [recording for recording in found.values() if recording.trial_id not in invalid]
