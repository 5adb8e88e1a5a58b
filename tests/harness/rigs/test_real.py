import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.main import run_trial
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.real import open_real_rig
from firstlaw.harness.rigs.taught import layout_path, save_layout, save_table
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.layout import Table, upright_box
from tests.support.bench_rig import bench_rig
from tests.support.model_server import SILENCE, ModelServer, call

BOX = upright_box((0.2, -0.1, 0.01), (0.05, 0.02, 0.01), 30)


def teach(path, task, calibration_hash=None):
    file = read_rig_file(path)
    calibration_hash = calibration_hash or file.load_calibration().digest
    return save_layout(file, calibration_hash, task, dict.fromkeys(task.props, BOX))


def test_a_rig_opens_looks_and_films_without_a_write(tmp_path):
    with bench_rig("lab", home={"shoulder_pan": 7}, speed_deg_s=20) as (path, bus):
        with open_real_rig(path, load_task("cube")) as rig, rig.film(tmp_path):
            frames = rig.cameras.capture()
        assert bus.writes == []
    assert frames.wrist != frames.fixed
    assert (rig.kind, rig.speed_deg_s, rig.home.shoulder_pan, rig.table, rig.layout) == (
        "so101",
        20,
        7,
        Table(),
        None,
    )
    assert sorted(video.name for video in tmp_path.glob("*.mp4") if video.stat().st_size) == [
        "fixed.mp4",
        "wrist.mp4",
    ]


def test_a_vanished_camera_shows_in_the_arms_next_reading():
    with bench_rig("lab") as (path, _), open_real_rig(path, None) as rig:
        Path("lab/wrist.png").unlink()
        with pytest.raises(RigFault, match="wrist camera"):
            rig.arm.read()


@pytest.mark.parametrize("moment", ["moving", "thinking"])
def test_a_camera_that_vanishes_ends_a_trial_with_the_arm_holding_and_the_video_kept(moment):
    def drive(seen):
        if len(server.requests) == 1:
            return call("move_joints", targets={"shoulder_pan": 10}, note="Turn.")
        Path("lab/fixed.png").unlink()
        return SILENCE

    with bench_rig("lab") as (path, bus), ModelServer(drive) as server:
        if moment == "moving":
            bus.before_packet = lambda packet: (
                len(bus.writes) == 6 and Path("lab/fixed.png").unlink(missing_ok=True)
            )
        model = ["--base-url", server.url, "--model", "test"]
        assert (
            run_trial(["--rig", str(path), "--task", "cube", "--gate", "off", "--go", *model]) == 1
        )
        assert bus.holding and (bus.pose.shoulder_pan < 8) == (moment == "moving")
    (record,) = Path("runs").glob("*/trial.json")
    assert "fixed camera" in json.loads(record.read_bytes())["detail"]
    assert record.with_name("wrist.mp4").stat().st_size


def test_a_mistyped_camera_file_is_refused_before_the_port_is_touched():
    with bench_rig("lab", cameras={"wrist": "wirst.png", "fixed": "fixed.png"}) as (path, bus):
        with (
            pytest.raises(InputError, match=r"cameras\.wrist.*wirst\.png"),
            open_real_rig(path, None),
        ):
            pass
        assert bus.packets == []


def test_a_layout_serves_only_the_scene_that_it_was_taught_for():
    with bench_rig("lab") as (path, _):
        teach(path, load_task("knife"))
        save_table(file := read_rig_file(path), file.load_calibration().digest, Table(0.004))
        with open_real_rig(path, load_task("knife", instruction="Other words.")) as rig:
            assert rig.table == Table(0.004, measured=True)
            assert np.allclose(rig.layout["knife"].rotation[:, 0], (math.sqrt(3) / 2, 0.5, 0))
            assert np.allclose(rig.layout["knife"].centre_m, BOX.centre_m)
        for other in (
            load_task("cube"),
            load_task(None, instruction="Wave."),
        ):
            with open_real_rig(path, other) as rig:
                assert rig.layout is None


@pytest.mark.parametrize("change", ["calibration", "table", "props", "renamed"])
def test_a_stale_layout_or_table_is_refused_before_the_port_is_touched(change):
    task = load_task("knife")
    with bench_rig("lab") as (path, bus):
        saved = teach(path, task, "0" * 64 if change == "calibration" else None)
        if change == "table":
            save_table(read_rig_file(path), "0" * 64, Table())
        if change == "props":
            task = replace(task, props={"knife": task.props["knife"]})
        if change == "renamed":
            task = replace(task, twin=True, twin_differs_by_scene=True)
            saved.rename(layout_path(read_rig_file(path), task))
        with pytest.raises(CalibrationError, match="firstlaw rig teach"), open_real_rig(path, task):
            pass
        assert bus.packets == []
