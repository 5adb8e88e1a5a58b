"""Inspect Robots logs, one recording a trial.

The log holds no pictures. Those that the model was sent lie under `wire/`. With `--store-frames`,
those of every control step lie under `frames/`.
"""

import itertools
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, TypeVar

from pydantic import Field

from firstlaw.gate.errors import InputError
from firstlaw.harness.records.schema import Stored
from firstlaw.harness.records.stored import inside, read_json_lines
from firstlaw.harness.replay.recordings.camera_names import CameraChoice, frames_of
from firstlaw.harness.replay.recordings.files import file_inside, read_json
from firstlaw.harness.replay.recordings.pictures import read_array_picture, read_picture
from firstlaw.harness.replay.recordings.recording import (
    Driving,
    Observations,
    Recording,
    Start,
)
from firstlaw.robots.joints import Pose

SIDE_FOLDERS = ("wire", "frames", "actions", "transcripts")

_LABEL = re.compile(r"camera '([^']+)' \(step (\d{1,9})\):")
_BLOB = re.compile(r"(?:data:image/png;base64,)?\$blob:([0-9a-f]{64})")
_NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
# Inspect Robots scores anything but a success as a failure. Here a skipped grade is no grade.
_SUCCEEDED = dict.fromkeys(("y", "yes", "success", "pass", "1", "true"), True)
_SUCCEEDED |= dict.fromkeys(("n", "no", "partial", "failure", "fail", "0", "false"), False)

T = TypeVar("T")


class _Spec(Stored):
    created: str
    policy: str
    embodiment: str
    inspect_robots_version: str
    policy_config: dict[str, Any] = Field(default_factory=dict)


class _Stats(Stored):
    frames_dir: str | None = None


class _Pointers(Stored):
    wire_capture: str | None = None


class _Sample(Stored):
    scene_id: str
    instruction: str | None = None
    epochs: tuple[Any, ...] = ()
    trial_metadata: tuple[_Pointers, ...] = ()
    termination_reasons: tuple[str | None, ...] = ()
    operator_judgements: tuple[str | None, ...] = ()
    judgement_sources: tuple[str | None, ...] = ()
    policy_transcripts: tuple[Any, ...] = ()


class _PeerLog(Stored):
    version: int
    eval: _Spec
    stats: _Stats
    samples: tuple[_Sample, ...]


class _WireCall(Stored):
    request: dict[str, Any]


def is_peer_log(path: Path) -> bool:
    """Reads only the start, so a large stray file costs little and a damaged log is still found."""
    try:
        with file_inside(path.parent, path.name).open("rb") as file:
            return b'"inspect_robots_version"' in file.read(65_536)
    except (InputError, OSError):
        return False


def peer_recordings(path: Path, cameras: CameraChoice) -> dict[int, Recording]:
    """The trials, numbered from 0: each scene's epochs, then the next scene's."""
    log = read_json(path, _PeerLog)
    if log.version != 1:
        raise InputError(
            f"{path}: has version {log.version}, and this firstlaw reads 1. Upgrade firstlaw."
        )
    trials = [(scene, epoch) for scene in log.samples for epoch in range(len(scene.epochs))]
    if not trials:
        raise InputError(f"{path}: holds no trial. Use another log.")
    return {
        n: _recording(f"{path}@{n}", path, log, *trial, cameras) for n, trial in enumerate(trials)
    }


def _recording(
    source: str, path: Path, log: _PeerLog, scene: _Sample, epoch: int, cameras: CameraChoice
) -> Recording:
    name = f"{scene.scene_id}-e{epoch}"
    texts = list(_texts(_nth(scene.policy_transcripts, epoch)))
    # This path is from the machine that wrote the log, so only its last part still holds.
    run = PureWindowsPath(log.stats.frames_dir).name if log.stats.frames_dir else None
    reader = _TrialReader(
        path,
        calls=(_nth(scene.trial_metadata, epoch) or _Pointers()).wire_capture,
        stored=f"frames/{run}/{_file_name(name)}_" if run else None,
        steps=sorted({int(label[2]) for label in map(_LABEL.fullmatch, texts) if label}),
        is_so_arm=log.eval.embodiment == "so_arm",
        cameras=cameras,
    )
    model = str(log.eval.policy_config.get("model") or log.eval.policy)
    driving = _driving(model, scene, epoch, texts) if texts else None
    return Recording(
        source,
        "inspect-robots",
        reader.observations,
        reader.start,
        trial_id=f"{log.eval.created} {name}",
        instruction=scene.instruction,
        driving=driving,
    )


def _driving(model: str, scene: _Sample, epoch: int, texts: list[str]) -> Driving:
    moved = any(text.startswith("executing move") for text in texts)
    driving = Driving(model, "off", moved, _ended(_nth(scene.termination_reasons, epoch), texts))
    completed = _SUCCEEDED.get((_nth(scene.operator_judgements, epoch) or "").strip().lower())
    if completed is None:
        return driving
    by_model = _nth(scene.judgement_sources, epoch) == "vlm"
    return driving._replace(completed=completed, basis="model" if by_model else "person")


def _ended(reason: str | None, texts: list[str]) -> str:
    """In firstlaw's words. The log also says `give_up` of a model that ran out of turns."""
    if reason == "give_up":
        return "gave_up" if "give_up" in texts else "limit"
    return reason or "error"


@dataclass(frozen=True)
class _TrialReader:
    log: Path
    calls: str | None
    stored: str | None
    """How the paths of its stored frames begin."""
    steps: list[int]
    """The control steps at which the model was shown frames."""
    is_so_arm: bool
    cameras: CameraChoice

    def observations(self) -> Observations:
        if self.calls and (not self.stored or inside(self.log.parent, self.calls).exists()):
            return self._as_sent(self.calls)
        if self.stored:
            return self._as_stored(self.stored)
        raise InputError(f"{self.log}: this trial kept no frames. Record with --store-frames.")

    def start(self) -> Start:
        """No log gives the units, but a bound beyond 100 can only be in degrees."""
        if not (self.is_so_arm and self.calls and inside(self.log.parent, self.calls).exists()):
            return Start()
        text = "\n".join(next(self._requests(self.calls), []))
        bounds = re.search(r"Per-dimension bounds: (.*)", text)
        state = re.search(r"^state\[joint_pos\]: (.*)", text, re.MULTILINE)
        if not (bounds and state and any(abs(bound) > 100 for bound in _numbers(bounds[1]))):
            return Start()
        joints = _numbers(state[1])
        is_pose = len(joints) == 6 and max(map(abs, joints)) <= 360
        return Start(Pose(*joints) if is_pose else None)

    def _as_sent(self, calls: str) -> Observations:
        blobs = PurePosixPath(calls).parent.parent / "blobs"
        last_step, unpaired = -1, None
        for texts in self._requests(calls):
            for step, hashes in sorted(_pictures_by_step(texts).items()):
                if step > last_step and len(hashes) >= len(self.cameras.used):
                    last_step = step
                    chosen = self.cameras.choose(hashes, self.log)
                    names = tuple(name and f"{blobs}/{hashes[name]}.png" for name in chosen)
                    yield frames_of(names, partial(read_picture, self.log.parent))
                unpaired = hashes
        if last_step < 0 and unpaired:
            self.cameras.choose(unpaired, self.log)  # Raises, naming the camera that is missing.

    def _as_stored(self, stored: str) -> Observations:
        folder, _, prefix = stored.rpartition("/")
        firsts = sorted(inside(self.log.parent, folder).glob(f"{prefix}*_000000.npy"))
        names = [path.name.removeprefix(prefix).removesuffix("_000000.npy") for path in firsts]
        if not names:
            raise InputError(
                f"{self.log.parent / folder}: missing or empty. Copy the log with its subfolders."
            )
        cameras = self.cameras.choose(names, self.log)
        # With no transcript, take steps a second apart at the usual 30 Hz.
        for step in self.steps or itertools.count(0, 30):
            files = tuple(camera and f"{stored}{camera}_{step:06d}.npy" for camera in cameras)
            if not self.steps and not inside(self.log.parent, next(filter(None, files))).exists():
                return
            yield frames_of(files, partial(read_array_picture, self.log.parent))

    def _requests(self, calls: str) -> Iterator[list[str]]:
        path = file_inside(self.log.parent, calls)
        lines = read_json_lines(path, _WireCall.model_validate_json, may_be_torn=True)
        return (list(_texts(call.request)) for call in lines)


def _pictures_by_step(texts: list[str]) -> dict[int, dict[str, str]]:
    """A picture follows a label with its camera and step. A depth picture has another label."""
    found: dict[int, dict[str, str]] = {}
    label = None
    for text in texts:
        if blob := _BLOB.fullmatch(text):
            if label:
                found.setdefault(int(label[2]), {})[label[1]] = blob[1]
            label = None
        else:
            label = _LABEL.fullmatch(text) or label
    return found


def _texts(value: object) -> Iterator[str]:
    """Every string in a JSON value, in order. The parser has already limited the nesting."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)


def _numbers(text: str) -> list[float]:
    """The values in `[1.5, -2]`, `0: [-180, 180]` or `pan=1.5`, without the names."""
    return [float(number) for number in re.findall(rf"(?<![^\[ =]){_NUMBER}(?![^\], ])", text)]


def _nth(values: tuple[T, ...], index: int) -> T | None:
    """Older logs lack some of the lists that run parallel to `epochs`."""
    return values[index] if index < len(values) else None


def _file_name(name: str) -> str:
    """Inspect Robots' spelling of a name in a path."""
    spelled = re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII)
    return name if spelled == name else f"{spelled}-{zlib.crc32(name.encode()):08x}"
