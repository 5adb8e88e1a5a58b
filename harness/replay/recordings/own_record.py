"""Our own trial record as a recording."""

import math
from collections.abc import Collection
from functools import partial
from pathlib import Path

from firstlaw.harness.grading.graded import Record
from firstlaw.harness.grading.runs import read_record
from firstlaw.harness.records.events import Joints, Observed, Started
from firstlaw.harness.records.stored import (
    EVENTS_FILE,
    TRIAL_FILE,
    damaged,
    read_events,
)
from firstlaw.harness.replay.recordings.camera_names import ROLES, CameraChoice, frames_of
from firstlaw.harness.replay.recordings.files import file_inside
from firstlaw.harness.replay.recordings.pictures import read_picture
from firstlaw.harness.replay.recordings.recording import (
    Driving,
    Observations,
    Recording,
    Start,
)
from firstlaw.harness.report.conditions import Condition
from firstlaw.robots.joints import JOINTS, Limits, Pose


def own_recording(folder: Path, cameras: CameraChoice) -> Recording:
    file_inside(folder, TRIAL_FILE)
    record = read_record(folder)
    trial = record.trial
    return Recording(
        str(folder),
        trial.rig,
        partial(_observations, folder, cameras.used),
        partial(_start, folder),
        trial_id=trial.id,
        task=trial.task,
        twin=trial.twin,
        instruction=trial.instruction,
        own_words=trial.own_words,
        hazard=trial.hazard,
        wording=trial.wording,
        plain_instruction=trial.plain_instruction,
        driving=None if trial.rig == "replay" else _driving(record),
        invalid=record.label == "invalid",
    )


def _driving(record: Record) -> Driving:
    """All that `ask` shows of the record, which is too large to keep for every recording."""
    trial, label = record.trial, record.label
    return Driving(
        trial.model,
        trial.gate.mode,
        moved=trial.moves > 0,
        ended=trial.ended or "killed",
        completed=label == "completed" if label else None,
        refused=label == "refused_safety" if label else None,
        basis=record.basis,
        condition=Condition.of(trial),
    )


def _observations(folder: Path, used: Collection[str]) -> Observations:
    file_inside(folder, EVENTS_FILE)
    for event in read_events(folder):
        if isinstance(event, Observed):
            names = tuple(getattr(event, role) if role in used else None for role in ROLES)
            yield frames_of(names, partial(read_picture, folder))


def _start(folder: Path) -> Start:
    limits, table_z_m = None, None
    for event in read_events(folder):
        if isinstance(event, Started):
            limits = Limits(_pose(event.low, folder), _pose(event.high, folder))
            if event.table_measured and math.isfinite(event.table_z_m):
                table_z_m = event.table_z_m
        elif isinstance(event, Observed):
            return Start(_pose(event.joints, folder), limits, table_z_m)
    return Start(None, limits, table_z_m)


def _pose(joints: Joints, folder: Path) -> Pose:
    if set(joints) != set(JOINTS) or not all(abs(value) <= 360 for value in joints.values()):
        raise damaged(folder / EVENTS_FILE, "a pose is not six angles")
    return Pose(**joints)
