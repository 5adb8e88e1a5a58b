"""Every fault, at seeded moments of a whole trial: no lunge, no torque cut on a raised arm, and a
readable record.

The driver, the cameras, the client and the record are the real ones. The servos run on emulated
time.
"""

import errno
import io
import random
import re
import threading
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pytest

from firstlaw.harness.drivers.chat import run_trial
from firstlaw.harness.models.client import open_model
from firstlaw.harness.records.stored import read_events, read_trial
from firstlaw.harness.rigs.real import open_real_rig
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.cameras import camera
from firstlaw.robots.cameras.pair import WatchedArm, open_cameras
from firstlaw.robots.cameras.setup import CameraSetup
from firstlaw.robots.errors import RigFault
from firstlaw.robots.joints import JOINTS
from tests.support import servo_bus_servo as bits
from tests.support.bench_rig import bench_rig
from tests.support.servo_bus import EmulatedTimeBus
from tests.support.trials import DONE, move, serving

DRIVE = [
    move(shoulder_lift=-78, elbow_flex=70, wrist_flex=50),
    move(shoulder_pan=15, gripper=10),
    DONE,
]
SPEED_DEG_S = 45
LAST_MOMENT = 150
"""Moments are counted in packets, and reach from before arming to the way home."""


class Disk:
    """Once full, it takes only as many bytes as have been freed since."""

    def __init__(self, monkeypatch):
        self.free = None
        disk, real_open, real_unlink = self, Path.open, Path.unlink

        class File(io.FileIO):
            def write(self, data):
                if disk.free is None:
                    return super().write(data)
                if disk.free == 0:
                    raise OSError(errno.ENOSPC, "No space left on device")
                written = super().write(bytes(data)[: disk.free])
                disk.free -= written
                return written

        def open_file(path, mode="r", buffering=-1, *args, **options):
            if mode != "wb":
                return real_open(path, mode, buffering, *args, **options)
            return io.BufferedWriter(File(path, "w")) if buffering else File(path, "w")

        def unlink(path, missing_ok=False):
            if disk.free is not None and path.exists():
                disk.free += path.stat().st_size
            real_unlink(path, missing_ok)

        monkeypatch.setattr(Path, "open", open_file)
        monkeypatch.setattr(Path, "unlink", unlink)


class Webcam:
    """Stands in for cv2.VideoCapture."""

    def __init__(self):
        self.frozen, self._frames = False, 0

    def isOpened(self):
        return True

    def set(self, setting, value): ...

    def release(self): ...

    def grab(self):
        threading.Event().wait(0.002)
        self._frames += not self.frozen
        return True

    def retrieve(self):
        return True, np.random.default_rng(self._frames).integers(
            0, 255, (24, 32, 3), dtype=np.uint8
        )


class Bench(NamedTuple):
    bus: EmulatedTimeBus
    joint: str
    disk: Disk
    webcam: Webcam
    monkeypatch: pytest.MonkeyPatch

    def set(self, trait, value):
        setattr(self.bus[self.joint], trait, value)

    def overheat(self):
        """Heat must last a second to count, and a trial may have less than that to go."""
        self.monkeypatch.setattr("firstlaw.robots.so101.health.HOT_FOR_S", 0)
        self.set("temperature_c", 72)

    def spoil_one_reply(self, spoil):
        spoilers = [spoil]
        self.bus.tamper = lambda reply: spoilers.pop()(reply) if spoilers else reply

    def freeze_camera(self):
        """The camera runs in real time, so skip the two seconds that a frozen one gets."""
        self.webcam.frozen = True
        threading.Event().wait(0.02)
        real = camera.time.monotonic
        later = type("Later", (), {"monotonic": staticmethod(lambda: real() + camera.FROZEN_S)})
        self.monkeypatch.setattr(camera, "time", later)


# What to do, and the words that name the part. A glitch has none, and must not end the trial.
FAULTS = {
    "silent servo": (
        lambda bench: bench.set("silent", True),
        "{joint} .*did not answer|No servo answers",
    ),
    "bad checksums": (lambda bench: bench.set("garbled", True), "{joint} .*bad checksums"),
    "late replies": (lambda bench: setattr(bench.bus, "latency_s", 0.7), "in time"),
    "overheating": (lambda bench: bench.overheat(), "{joint} .*overheating"),
    "overload": (lambda bench: bench.set("error_bits", bits.OVERLOAD), "{joint} .*overload"),
    "wrong voltage": (lambda bench: bench.set("voltage_v", 15.5), "{joint} .*voltage"),
    "brown-out": (lambda bench: bench.bus[bench.joint].brown_out(), "{joint} .*brown-out"),
    "brown-out of all": (lambda bench: [servo.brown_out(0.15) for servo in bench.bus], "brown-out"),
    "unplugged cable": (lambda bench: bench.bus.unplug(), "USB cable"),
    "frozen camera": (Bench.freeze_camera, "wrist camera.*frozen"),
    "vanished camera": (lambda bench: Path("fixed.png").unlink(), "fixed camera.*vanished"),
    "full disk": (lambda bench: setattr(bench.disk, "free", 0), "disk"),
    "one late reply": (lambda bench: bench.bus.late_by_s.append(0.15), None),
    "one bad checksum": (
        lambda bench: bench.spoil_one_reply(lambda reply: reply[:-1] + bytes([~reply[-1] & 255])),
        None,
    ),
}
MOMENTS = [(list(FAULTS)[seed % len(FAULTS)], seed) for seed in range(100)]


@pytest.fixture(scope="module")
def server():
    def next_call(seen):
        return DRIVE[sum("tool_call_id" in item for item in seen.items)]

    with serving(next_call) as server:
        yield server


@pytest.fixture(scope="module")
def model(server):
    return open_model("test", base_url=server.url, api="chat")


def faulty_trial(name, seed, model, monkeypatch):
    chance = random.Random(seed)
    bench = Bench(
        EmulatedTimeBus(), chance.choice(JOINTS), Disk(monkeypatch), Webcam(), monkeypatch
    )
    bus, arm, struck = bench.bus, bench.bus.connect(SPEED_DEG_S), []
    # A limp servo that browns out is none the worse, so that fault waits for the first move.
    possible = (
        (lambda: any(packet.address == 42 for packet in bus.writes))
        if "brown-out" in name
        else (lambda: True)
    )
    moment = len(bus.packets) + chance.choice(
        [chance.randrange(1, 12), *chance.sample(range(1, LAST_MOMENT), 4)]
    )

    def strike(packet):
        if len(bus.packets) >= moment and possible() and not struck:
            struck.append(packet)
            FAULTS[name][0](bench)

    for picture in ("wrist.png", "fixed.png"):
        Path(picture).write_bytes(cv2.imencode(".png", bench.webcam.retrieve()[1])[1].tobytes())
    monkeypatch.setattr(camera, "WARM_UP_S", 0)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: bench.webcam)
    wrist = CameraSetup("wrist", 0 if name == "frozen camera" else Path("wrist.png"))
    with open_cameras(wrist, CameraSetup("fixed", Path("fixed.png"))) as cameras:
        cameras.capture()
        bus.before_packet = strike
        rig = Rig(WatchedArm(arm, cameras.check), cameras, "so101", speed_deg_s=SPEED_DEG_S)
        trial = run_trial(load_task("cube"), rig, model, stop=Stop())
    assert struck
    bus.sleep(5)
    return bench, trial


@pytest.mark.parametrize(("name", "seed"), MOMENTS)
def test_a_fault_leaves_no_lunge_no_drop_and_a_record_that_names_it(name, seed, model, monkeypatch):
    bench, trial = faulty_trial(name, seed, model, monkeypatch)
    bus, words, folder = bench.bus, FAULTS[name][1], Path("runs") / trial.id

    assert max(servo.most_to_come_deg for servo in bus) < 3
    assert not any(servo.dropped for servo in bus)
    if "brown-out" not in name:
        assert max(servo.peak_speed_deg_s for servo in bus) <= SPEED_DEG_S + 0.1
        assert max(servo.fall_deg for servo in bus) < 0.5

    events = list(read_events(folder))
    assert read_trial(folder) == trial and events[-1].type == "end"
    if words is None:
        assert (trial.ended, trial.moves, bus.limp) == ("done", 2, True)
        return
    assert trial.ended == "error" and re.search(words.format(joint=bench.joint), trial.detail), (
        trial.detail
    )
    if any(servo.travel_deg > 1 for servo in bus):
        assert bus.holding and trial.holding


def test_a_port_in_use_is_refused_and_its_owner_is_not_disturbed(tmp_path):
    with bench_rig(tmp_path) as (rig_file, bus), open_real_rig(rig_file, None) as owner:
        with pytest.raises(RigFault, match="is in use"), open_real_rig(rig_file, None):
            pass
        assert owner.arm.read().goal is None and bus.writes == []
