"""LeRobot datasets, one recording an episode. Joints are not read: no file gives their units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field, ValidationError

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import first_problem
from firstlaw.harness.records.schema import Stored
from firstlaw.harness.records.stored import damaged, inside, read_json_lines
from firstlaw.harness.replay.recordings.camera_names import CameraChoice, Chosen, frames_of
from firstlaw.harness.replay.recordings.files import file_inside, read_json
from firstlaw.harness.replay.recordings.parquet import parquet_rows
from firstlaw.harness.replay.recordings.pictures import checked_picture, read_picture
from firstlaw.harness.replay.recordings.recording import Observations, Recording
from firstlaw.harness.replay.recordings.video import Clip, observation_step_s, read_clips

INFO_FILE = "meta/info.json"
MAX_EPISODES = 100_000


class _Feature(Stored):
    dtype: str
    info: dict[str, Any] | None = Field(None, validation_alias=AliasChoices("info", "video_info"))

    @property
    def is_camera(self) -> bool:
        info = self.info or {}
        depth = any(info[key] for key in info if key.endswith("is_depth_map"))
        return self.dtype in ("video", "image") and not depth


class _Info(Stored):
    codebase_version: str
    fps: float = Field(ge=0.001, le=10_000)
    chunks_size: int = Field(1000, gt=0)
    storage_format: str | None = None
    data_path: str | None = None
    video_path: str | None = None
    features: dict[str, _Feature]


class _Episode(Stored):
    episode_index: int
    tasks: list[str] = Field(default_factory=list)
    length: int = Field(gt=0, lt=10**9)
    places: dict[str, float] = Field(default_factory=dict)
    """In v3.0, which file holds the rows and each video, and from when."""


def dataset_recordings(folder: Path, cameras: CameraChoice) -> dict[int, Recording]:
    info = read_json(file_inside(folder, INFO_FILE), _Info)
    if info.storage_format == "lance":
        problem = "stored as lance, which firstlaw does not read"
        raise InputError(f"{folder / INFO_FILE}: {problem}. Convert it to Parquet and MP4 files.")
    keys = (key for key, feature in info.features.items() if feature.is_camera)
    chosen = cameras.choose(keys, folder / INFO_FILE)
    recordings: dict[int, Recording] = {}
    for episode in _episodes(folder, info):
        number = episode.episode_index
        if number in recordings or len(recordings) == MAX_EPISODES:
            limit = f"the limit of {MAX_EPISODES:,} episodes"
            problem = f"lists episode {number} twice, or over {limit}"
            raise InputError(f"{folder / 'meta'}: {problem}. Restore or split the dataset.")
        # With several tasks in one episode, no single one is its instruction.
        instruction = (episode.tasks[0].strip() or None) if len(episode.tasks) == 1 else None
        read = _EpisodeReader(folder, info, episode, chosen).observations
        recordings[number] = Recording(
            f"{folder}@{number}", "lerobot", read, instruction=instruction
        )
    if not recordings:
        raise InputError(
            f"{folder / 'meta'}: lists no episodes. Copy the whole dataset, or finish recording it."
        )
    return recordings


def _episodes(folder: Path, info: _Info) -> Iterator[_Episode]:
    if info.codebase_version in ("v2.0", "v2.1"):
        path = file_inside(folder, "meta/episodes.jsonl")
        yield from read_json_lines(path, _Episode.model_validate_json)
    elif info.codebase_version == "v3.0":
        for path in sorted(inside(folder, "meta/episodes").glob("chunk-*/file-*.parquet")):
            yield from _indexed_episodes(file_inside(folder, str(path.relative_to(folder))))
    else:
        raise InputError(
            f"{folder / INFO_FILE}: version {info.codebase_version[:20]}. Convert it to v3.0."
        )


def _indexed_episodes(path: Path) -> Iterator[_Episode]:
    for row in parquet_rows(path, r"episode_index|tasks|length|data/.*|videos/.*"):
        places = {name: value for name, value in row.items() if "/" in name}
        try:
            yield _Episode.model_validate({**row, "places": places})
        except ValidationError as error:
            raise damaged(path, first_problem(error)) from None


@dataclass(frozen=True)
class _EpisodeReader:
    folder: Path
    info: _Info
    episode: _Episode
    cameras: Chosen

    def observations(self) -> Observations:
        kinds = {self.info.features[key].dtype for key in self.cameras if key}
        if len(kinds) > 1:
            raise InputError(
                f"{self.folder / INFO_FILE}: one camera is video and one is images. Convert one."
            )
        if "video" not in kinds:
            return self._from_rows()
        return read_clips([self._clip(key) if key else None for key in self.cameras])

    def _clip(self, key: str) -> Clip:
        name = self._file(self.info.video_path or "", f"videos/{key}", key)
        start_s = self._place(f"videos/{key}/from_timestamp")
        return Clip(self.folder, name, start_s, self.episode.length / self.info.fps)

    def _from_rows(self) -> Observations:
        """A dataset recorded without video holds each picture in its table of rows."""
        path = file_inside(self.folder, self._file(self.info.data_path or "", "data"))
        fps, length = self.info.fps, self.episode.length
        step = round(observation_step_s(length / fps, 1 / fps) * fps)
        columns = "|".join(re.escape(key) for key in self.cameras if key)
        rows = parquet_rows(path, columns, self.episode.episode_index)
        for count, row in zip(range(length), rows, strict=False):
            if count % step == 0:
                yield frames_of(self.cameras, partial(self._picture, row, f"{path}, frame {count}"))

    def _picture(self, row: dict[str, Any], place: str, key: str) -> bytes:
        origin = f"{place}, {key}"
        match row.get(key):
            case {"bytes": bytes(data)}:
                return checked_picture(data, origin)
            case {"path": str(name)}:
                return read_picture(self.folder, name)
        raise InputError(f"{origin}: holds no picture. Restore it from a copy.")

    def _file(self, template: str, column: str, video_key: str = "") -> str:
        """Not `str.format`, which would let a template reach into objects or pad without limit."""
        values = {
            "video_key": video_key,
            "episode_index": self.episode.episode_index,
            "episode_chunk": self.episode.episode_index // self.info.chunks_size,
            "chunk_index": int(self._place(f"{column}/chunk_index")),
            "file_index": int(self._place(f"{column}/file_index")),
        }
        field = rf"\{{({'|'.join(values)})(?::0(\d)d)?\}}"
        return re.sub(
            field, lambda found: str(values[found[1]]).zfill(int(found[2] or 0)), template[:1000]
        )

    def _place(self, column: str) -> float:
        value = self.episode.places.get(column, -1) if self.info.codebase_version == "v3.0" else 0
        if not 0 <= value < 1e9:
            problem = f"episode {self.episode.episode_index} has no usable {column}"
            raise InputError(f"{self.folder / 'meta/episodes'}: {problem}. Restore it from a copy.")
        return value
