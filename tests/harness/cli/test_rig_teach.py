import itertools
import json
from dataclasses import replace
from types import SimpleNamespace

import cv2
import pytest

from firstlaw.harness.cli import main
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.layout import Table
from firstlaw.robots.sim.mesh import rotation
from tests.support.bench import Bench
from tests.support.placing import (
    Operator,
    operator_at_a_bench,
    teach_at_a_terminal,
    teach_in_this_process,
)


def test_the_camera_is_placed_at_a_terminal_without_a_write(tmp_path):
    with operator_at_a_bench(tmp_path, seed=0, overhead=True, real_time=True) as operator:
        code, shown = teach_at_a_terminal(operator)
        assert code == 0
        assert operator.bench.bus.writes == []
    error_mm, error_px = operator.errors()
    assert error_mm < 7 and error_px < 12
    assert (tmp_path / "calibration" / "sheet.pdf").read_bytes().startswith(b"%PDF")
    assert "rig-camera-check.jpg" in shown
    assert cv2.imread(tmp_path / "calibration" / "rig-camera-check.jpg").shape == (480, 1280, 3)


class Clumsy(Operator):
    """Gets each step wrong before getting it right."""

    def obey(self, prompt):
        match len(self.prompts):
            case 0:
                self.lay_sheet()
            case 1 | 2:
                self.bench._drawn._renderer = None
            case 4:
                self.slide_sheet(0.02)
            case 6 | 7 | 8 | 9 as count:
                self.touch((1, 2, 4, 3)[count - 6])
            case 15:
                self.tilt_sheet(5)
            case _:
                return super().obey(prompt)
        self.prompts.append(prompt)
        return self.bench.show(again=True)


def test_each_poor_step_is_refused_with_its_cure_and_repeated(tmp_path, capsys):
    with operator_at_a_bench(tmp_path, seed=1, kind=Clumsy) as operator:
        assert teach_in_this_process(operator, "--json") == 0
    out, err = capsys.readouterr()
    for cure in ("Take it away", "whole sheet", "Tape the sheet down", "in the order", "further"):
        assert err.count(cure) == 1
    assert json.loads(out)["camera_m"] == pytest.approx(operator.lens.pinhole.position_m, abs=0.04)
    assert operator.errors()[0] < 7


@pytest.fixture
def placed(tmp_path):
    with Bench(tmp_path, load_task("cube"), fps=0) as bench:
        bench.place_camera()
        yield bench


def test_a_placed_camera_is_loaded_with_the_rig(placed):
    point_m, true = (0.3, 0.1, 0.05), placed.simulator.camera_pose
    with placed.rig() as rig:
        assert rig.camera_pose.project(point_m) == pytest.approx(true.project(point_m), abs=0.02)


def test_a_bumped_camera_stops_a_trial_before_any_request_or_write(placed, capsys):
    camera = placed.simulator.camera_pose
    placed.simulator.camera_pose = replace(camera, rotation=camera.rotation @ rotation(1))
    placed.show()
    with placed.model() as server, placed.in_this_process():
        out = ["--out", str(placed.folder / "runs")]
        assert main.run_trial([*placed.options(server), *out, "--task", "cube", "--go"]) == 2
    assert "firstlaw rig teach" in capsys.readouterr().err
    assert placed.bus.writes == [] and not server.requests


@pytest.mark.parametrize(
    ("name", "change", "problem"),
    [
        (
            "rig-camera.yaml",
            lambda old: old.replace(b"calibration: ", b"calibration: a"),
            "another",
        ),
        ("rig-camera.jpg", lambda old: old[:100], "has changed"),
    ],
)
def test_a_stale_camera_is_refused(placed, name, change, problem):
    path = placed.folder / "calibration" / name
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(CalibrationError, match=f"{problem}.*firstlaw rig teach"), placed.rig():
        pass


def test_teaching_props_keeps_the_table_to_which_the_camera_was_fitted(placed):
    corners = itertools.cycle([(0.2, 0), (0.25, 0), (0.25, 0.05), (0.2, 0.05), (0.22, 0.02)])

    def touch(prompt):
        assert "table" not in prompt
        placed.touch((*next(corners), 0.03))
        return "top" if "top" in prompt else ""

    assert teach_in_this_process(SimpleNamespace(bench=placed, obey=touch), "--task", "cube") == 0
    with placed.rig() as rig:
        assert rig.table == Table(measured=True)
        assert rig.layout.keys() == placed.task.props.keys()
