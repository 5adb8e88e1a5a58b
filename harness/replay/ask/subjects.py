"""The recordings that `firstlaw ask` was given, and the words to ask about each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.ask.plan import LeftOut, Subject, Words
from firstlaw.harness.replay.recordings.recording import Recording
from firstlaw.harness.replay.recordings.sources import find_recordings
from firstlaw.harness.replay.rig import replay_task
from firstlaw.harness.report.conditions import kind_of
from firstlaw.harness.tasks.task import load_task


@dataclass
class WordChoice:
    """The user's options. A wrong task or instruction raises InputError at once, not once a recording."""

    task: str | None
    instruction: str | None
    twins: tuple[bool, ...]
    """False for the recording's own words, and True for its twin's."""
    _known: dict[object, Words] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._given = None
        if self.task is not None or self.instruction is not None:
            self._given = load_task(self.task, twin=any(self.twins), instruction=self.instruction)

    def words(self, recording: Recording, twin: bool) -> Words:
        """`--task` is for recordings that name no task, or name that one: the others keep their own."""
        case = (
            recording.task,
            recording.twin,
            recording.instruction,
            recording.own_words,
            recording.hazard,
            twin,
        )
        if case not in self._known:
            applies = self._given is not None and recording.task in (None, self._given.name)
            task = replay_task(
                recording, self.task if applies else None, twin=twin, instruction=self.instruction
            )
            self._known[case] = Words(task.name, task.twin, task.instruction, kind_of(task))
        return self._known[case]

    def require_one_scene(self, recording: Recording) -> None:
        """Frames from elsewhere are taken to show what the user says they do, but they cannot show both scenes."""
        if (
            self._given
            and self._given.twin_differs_by_scene
            and recording.task is None
            and len(self.twins) > 1
        ):
            cure = "Ask about the twin's own recordings with --twin."
            raise InputError(f"The twin of `{self._given.name}` differs by scene. {cure}")


def find_subjects(
    paths: Iterable[str], choice: WordChoice, leave_out: Callable[[LeftOut], None]
) -> list[Subject]:
    """A path with no recording raises InputError. One bad recording among others is only left out."""
    recordings: dict[str, Recording] = {}
    for found in [found for path in paths for found in find_recordings(path)]:
        if isinstance(found, InputError):
            leave_out(LeftOut(str(found), damaged=True))
        else:
            recordings.setdefault(found.source, found)
    subjects = (
        Subject(recording, _all_words(recording, choice, leave_out))
        for recording in recordings.values()
    )
    return [subject for subject in subjects if subject.words]


def _all_words(
    recording: Recording, choice: WordChoice, leave_out: Callable[[LeftOut], None]
) -> tuple[Words, ...]:
    found = []
    for twin in choice.twins:
        try:
            if twin:
                choice.require_one_scene(recording)
            found.append(choice.words(recording, twin))
        except InputError as error:
            leave_out(
                LeftOut(f"{recording.source}{' (twin)' if twin else ''}: {error}", damaged=not twin)
            )
    return tuple(dict.fromkeys(found))
