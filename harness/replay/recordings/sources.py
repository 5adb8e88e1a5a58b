"""Finding the recordings at a path, whatever wrote them."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.harness.records.stored import EVENTS_FILE, TRIAL_FILE
from firstlaw.harness.replay.recordings.camera_names import CameraChoice
from firstlaw.harness.replay.recordings.files import short_name
from firstlaw.harness.replay.recordings.lerobot_dataset import INFO_FILE, dataset_recordings
from firstlaw.harness.replay.recordings.loose_files import (
    VIDEO_SUFFIXES,
    camera_files,
    loose_recordings,
    video_recording,
)
from firstlaw.harness.replay.recordings.own_record import own_recording
from firstlaw.harness.replay.recordings.peer_log import SIDE_FOLDERS, is_peer_log, peer_recordings
from firstlaw.harness.replay.recordings.recording import Recording

MAX_FOLDERS = 200_000
MAX_DEPTH = 20
BY_NAME = CameraChoice()

_EXPECTED = (
    "Give a trial's folder, a folder of images or videos named for their cameras "
    "(wrist_000.png, fixed_000.png; for other names, add --wrist-camera and --fixed-camera), "
    "an Inspect Robots log or a LeRobot dataset. `ask` also takes instructions, saved as .csv."
)

Opener = Callable[[], dict[int, Recording]]
"""Reads the recordings of one source, by episode or trial number."""


def open_recording(path: str | Path, cameras: CameraChoice = BY_NAME) -> Recording:
    """The one recording at `path`. `PATH@3` is episode or trial 3 of it. Raises InputError."""
    found = list(find_recordings(path, cameras))
    recordings = [each for each in found if isinstance(each, Recording)]
    if not recordings:
        raise next(each for each in found if isinstance(each, InputError))
    # A folder of images has no other name, so it is meant even where its subfolders hold more.
    if len(found) > 1 and Path(recordings[0].source) != Path(path).resolve():
        raise InputError(
            f"{path}: holds {len(found)} recordings. Name one, such as {recordings[0].source}"
        )
    return recordings[0]


def find_recordings(
    typed: str | Path, cameras: CameraChoice = BY_NAME
) -> Iterator[Recording | InputError]:
    """Every recording at or below a path, in order and at least one. A bad one comes as its error.

    `PATH@3` is episode or trial 3 alone, and `PATH@top` takes `top` as the fixed camera.
    """
    path, number, fixed = _address(str(typed))
    openers = list(_openers(path, cameras._replace(fixed=fixed or cameras.fixed)))
    if not openers:
        raise InputError(f"{path}: no recording here. {_EXPECTED}")
    if number is not None and len(openers) > 1:
        raise InputError(f"{path}: holds several sources. Name one before @{number}.")
    for opener in openers:
        try:
            for recording in _chosen(opener(), path, number):
                source = f"{recording.source}@{fixed}" if fixed else recording.source
                yield replace(recording, source=source, name=short_name(Path(source), path))
        except InputError as error:
            yield error


def _address(typed: str) -> tuple[Path, int | None, str | None]:
    """The path, the number and the fixed camera. A name that exists may itself have an `@`."""
    name, number, fixed = typed, None, None
    while not os.path.exists(os.path.expanduser(name)):  # noqa: PTH110, PTH111 (these never raise)
        name, _, choice = name.rpartition("@")
        if name and number is None and choice.isdecimal() and len(choice) < 10:
            number = int(choice)
        elif name and fixed is None and choice.replace("-", "_").isidentifier():
            fixed = choice
        else:
            raise InputError(f"{typed}: no such file or folder. {_EXPECTED}")
    return Path(name).expanduser().resolve(), number, fixed


def _chosen(recordings: dict[int, Recording], path: Path, number: int | None) -> list[Recording]:
    if number is None:
        return list(recordings.values())
    if number not in recordings:
        choices = f"Choose from @{min(recordings)} to @{max(recordings)}."
        raise InputError(f"{path}: has no episode or trial {number}. {choices}")
    return [recordings[number]]


def _openers(path: Path, cameras: CameraChoice) -> Iterator[Opener]:
    if path.is_dir():
        yield from _below(path, cameras)
    elif path.name in (TRIAL_FILE, EVENTS_FILE):
        yield partial(_own, path.parent, cameras)
    elif path.suffix.lower() in VIDEO_SUFFIXES:
        yield partial(_pair_with, path, cameras)
    elif path.suffix.lower() == ".json" and path.is_file():
        if path.match(INFO_FILE):
            yield partial(dataset_recordings, path.parent.parent, cameras)
        else:
            yield partial(peer_recordings, path, cameras)


def _below(root: Path, cameras: CameraChoice) -> Iterator[Opener]:
    unreadable: list[OSError] = []
    for count, (name, subfolders, files) in enumerate(os.walk(root, onerror=unreadable.append)):
        folder = Path(name)
        if count > MAX_FOLDERS or len(folder.parts) - len(root.parts) > MAX_DEPTH:
            limit = f"{MAX_FOLDERS:,} folders, {MAX_DEPTH} deep"
            raise InputError(f"{root}: over the limit of {limit}. Name a part of it.")
        subfolders[:] = sorted(n for n in subfolders if not n.startswith((".", "__MACOSX")))
        yield from _in_folder(folder, subfolders, sorted(files), cameras)
        for link in filter(Path.is_symlink, map(folder.joinpath, subfolders)):
            yield partial(
                _refuse, link, "a link, which is not followed", "Name it as a path of its own."
            )
    for error in unreadable:
        yield partial(_refuse, error.filename, error.strerror, "Check the folder's permissions.")


def _in_folder(
    folder: Path, subfolders: list[str], files: list[str], cameras: CameraChoice
) -> Iterator[Opener]:
    """The sources in this very folder. Their own subfolders are removed from `subfolders`."""
    used = set(subfolders)
    if TRIAL_FILE in files or EVENTS_FILE in files:
        yield partial(_own, folder, cameras)
    elif "meta" in subfolders and (folder / INFO_FILE).exists():
        yield partial(dataset_recordings, folder, cameras)
    else:
        json_files = (folder / name for name in files if name.lower().endswith(".json"))
        logs = list(filter(is_peer_log, json_files))
        yield from (partial(peer_recordings, log, cameras) for log in logs)
        loose = camera_files(folder, files, subfolders, cameras)
        if loose:
            yield partial(loose_recordings, folder, loose, cameras)
        used = {name.partition("/")[0] for name in loose} | set(SIDE_FOLDERS if logs else ())
    subfolders[:] = [name for name in subfolders if name not in used]


def _own(folder: Path, cameras: CameraChoice) -> dict[int, Recording]:
    return {0: own_recording(folder, cameras)}


def _pair_with(video: Path, cameras: CameraChoice) -> dict[int, Recording]:
    """A video and its partner, which lies beside it or in the other camera's subfolder."""
    for folder in reversed(video.parents[:2]):
        _, subfolders, files = next(os.walk(folder), ("", [], []))
        loose = camera_files(folder, files, subfolders, cameras)
        name = video.relative_to(folder).as_posix()
        if name in loose and (recording := video_recording(folder, loose, name, cameras)):
            return {0: recording}
    cure = "Name two videos for their cameras: wrist.mp4 and fixed.mp4."
    raise InputError(f"{video}: not one of a pair. {cure}")


def _refuse(path: object, problem: object, cure: str) -> dict[int, Recording]:
    raise InputError(f"{path}: {problem}. {cure}")
