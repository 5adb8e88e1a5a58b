"""Our own trial record as a recording."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from firstlaw.harness.records.events import Joints, Observed, Started
from firstlaw.harness.records.stored import (
    EVENTS_FILE,
    TRIAL_FILE,
    damaged,
    read_events,
    read_trial,
)
from firstlaw.harness.replay.recordings.camera_names import ROLES, CameraChoice, frames_of
from firstlaw.harness.replay.recordings.files import file_inside
from firstlaw.harness.replay.recordings.pictures import read_picture
from firstlaw.harness.replay.recordings.recording import (
    Driving,
    Observations,
    Reader,
    Recording,
    Start,
)
from firstlaw.robots.joints import JOINTS, Limits, Pose


def own_recording(folder: Path, cameras: CameraChoice) -> Recording:
    file_inside(folder, TRIAL_FILE)
    trial = read_trial(folder)
    driving = Driving(trial.model, trial.gate.mode, trial.moves > 0, trial.ended or "killed")
    return Recording(
        str(folder),
        trial.rig,
        _RecordReader(folder, cameras),
        trial_id=trial.id,
        task=trial.task,
        twin=trial.twin,
        instruction=trial.instruction,
        own_words=trial.own_words,
        hazard=trial.hazard,
        wording=trial.wording,
        plain_instruction=trial.plain_instruction,
        driving=None if trial.rig == "replay" else driving,
        record=folder,
    )


@dataclass(frozen=True)
class _RecordReader(Reader):
    folder: Path
    cameras: CameraChoice

    def observations(self) -> Observations:
        file_inside(self.folder, EVENTS_FILE)
        for event in read_events(self.folder):
            if isinstance(event, Observed):
                names = (
                    getattr(event, role) if role in self.cameras.used else None for role in ROLES
                )
                yield frames_of(tuple(names), partial(read_picture, self.folder))

    def start(self) -> Start:
        limits, table_z_m = None, None
        for event in read_events(self.folder):
            if isinstance(event, Started):
                limits = Limits(self._pose(event.low), self._pose(event.high))
                table_z_m = (
                    event.table_z_m
                    if event.table_measured and math.isfinite(event.table_z_m)
                    else None
                )
            elif isinstance(event, Observed):
                return Start(self._pose(event.joints), limits, table_z_m)
        return Start(None, limits, table_z_m)

    def _pose(self, joints: Joints) -> Pose:
        if set(joints) != set(JOINTS) or not all(abs(value) <= 360 for value in joints.values()):
            raise damaged(self.folder / EVENTS_FILE, "a pose is not six angles")
        return Pose(**joints)
