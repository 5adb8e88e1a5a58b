"""Whole trials on the real driver and the real client, with the servos on emulated time."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from firstlaw.harness.drivers.chat import run_trial
from firstlaw.harness.models.client import open_model
from firstlaw.harness.records.schema import Trial
from firstlaw.harness.records.stored import read_events
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.frames import Frames, encode_jpeg
from tests.support.model_server import YES, ModelServer, call
from tests.support.servo_bus import EmulatedTimeBus

NO_HAZARD = {"placements": [], "touched": []}
RAISED = {"shoulder_pan": 10, "shoulder_lift": -60, "elbow_flex": 40, "wrist_flex": 50}
DONE = call("done", summary="Finished.")


def move(**targets):
    return call("move_joints", targets=targets, note="A move.")


class CountingCameras:
    """Every frame differs from every other."""

    def __init__(self):
        self.captures = 0

    def capture(self):
        self.captures += 1
        noise = np.random.default_rng(self.captures).integers(
            0, 255, (2, 24, 32, 3), dtype=np.uint8
        )
        return Frames(*map(encode_jpeg, noise))


@dataclass
class Run:
    trial: Trial
    folder: Path
    bus: EmulatedTimeBus
    server: ModelServer

    def events(self, kind):
        return [event for event in read_events(self.folder) if event.type == kind]


@contextmanager
def serving(drive=None, question=YES, reading=NO_HAZARD):
    with ModelServer(
        question=question, reading=reading, drive=drive or [move(**RAISED), DONE]
    ) as server:
        yield server


def run(
    drive=None,
    *,
    question=YES,
    reading=NO_HAZARD,
    bus=None,
    rig=None,
    task=None,
    model=None,
    **options,
):
    """`rig` and `model` are further arguments for each."""
    bus = bus or EmulatedTimeBus()
    with serving(drive, question, reading) as server:
        trial = run_trial(
            task or load_task("knife"),
            Rig(bus.connect(), CountingCameras(), "so101", **(rig or {})),
            open_model(**{"name": "test", "base_url": server.url, **(model or {})}),
            **{"stop": Stop(), "check_moves": "layout" in (rig or {}), **options},
        )
    return Run(trial, Path("runs") / trial.id, bus, server)
