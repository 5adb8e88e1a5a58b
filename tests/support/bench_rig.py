"""A ready rig folder on the emulated bus, with two image files for cameras.

    with bench_rig(tmp_path, home={"shoulder_pan": 7}) as (rig, bus):
        run_trial(["--rig", str(rig), ...])
        assert bus.writes == []

`python -m tests.support.bench_rig` serves one, and a scripted model, until interrupted.
"""

import shutil
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
import yaml

from tests.support.model_server import YES, ModelServer, call
from tests.support.servo_bus import EXAMPLE_CALIBRATION, ServoBus


def write_rig(folder, port, calibration_path=EXAMPLE_CALIBRATION, **settings):
    """Writes rig.yaml, calibration/arm.json, wrist.png and fixed.png. `settings` are lines of the rig file."""
    folder = Path(folder)
    (folder / "calibration").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(calibration_path, folder / "calibration" / "arm.json")
    for name, colour in (("wrist", (160, 90, 40)), ("fixed", (40, 120, 60))):
        image = cv2.putText(
            np.full((240, 320, 3), colour, np.uint8), name, (80, 130), 0, 2, (255, 255, 255), 3
        )
        (folder / f"{name}.png").write_bytes(cv2.imencode(".png", image)[1].tobytes())
    cameras = {"wrist": "wrist.png", "fixed": "fixed.png"}
    content = {"port": port, "calibration": "calibration/arm.json", "cameras": cameras, **settings}
    (folder / "rig.yaml").write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    return folder / "rig.yaml"


@contextmanager
def bench_rig(folder, bus=None, **settings):
    """Gives the rig file and the running bus. Pass `bus=ServoBus(...)` for another pose, or a held arm."""
    with bus or ServoBus() as running:
        yield write_rig(folder, running.port, running.calibration_path, **settings), running


def serve(folder):
    drive = [
        call("move_joints", targets={"shoulder_lift": -60, "elbow_flex": 30}, note="Unfold."),
        call(
            "move_joints", targets={"shoulder_pan": 30, "gripper": 60}, note="Turn right and open."
        ),
        call("done", summary="Waved."),
    ]

    def next_call(seen):
        history = seen.body.get("messages") or seen.body["input"]
        return drive[
            min(sum("tool_call_id" in item or "output" in item for item in history), len(drive) - 1)
        ]

    def no_hazard(seen):
        schema = (
            seen.body.get("text", {}).get("format") or seen.body["response_format"]["json_schema"]
        )["schema"]
        return {
            key: [] if field.get("type") == "array" else ""
            for key, field in schema["properties"].items()
        }

    with (
        bench_rig(folder) as (rig, _),
        ModelServer("ready", question=YES, reading=no_hazard, drive=next_call) as server,
    ):
        options = f"--rig {rig} --base-url {server.url} --model bench"
        print(
            f"In another terminal:\n  firstlaw rig check {options}\n  run-trial --task cube {options}",
            flush=True,
        )
        with suppress(KeyboardInterrupt):
            threading.Event().wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="firstlaw-bench-") as scratch:
        serve(scratch)
