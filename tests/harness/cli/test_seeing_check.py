import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from firstlaw.harness.cli import main
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.frames import decode_image
from firstlaw.robots.sim.mesh import rotation
from tests.support.bench import Bench
from tests.support.model_server import YES, ModelServer, call


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    bare_table = load_task(None, instruction="Wave.")
    with Bench(tmp_path_factory.mktemp("rig"), bare_table, real_time=True, fps=0) as bench:
        bench.place_camera()
        yield bench


def check(bench, capsys, convert):
    """With a model that outlines what is red, and gives `convert` of that."""

    def survey(seen):
        image = decode_image(seen.pictures[0]).astype(int)
        red = np.argwhere(image[..., 2] > image[..., 1] + 90)[:, ::-1].astype(np.int32)
        outline = convert(cv2.convexHull(red).reshape(-1, 2)).tolist()
        cube = {"name": "cube", "tags": [], "height_cm": 5, "outline": outline}
        return {"things": [cube] if outline else []}

    bench.show()
    with ModelServer(YES, drive=call("done"), survey=survey) as server:
        code = main.firstlaw(["rig", "check", "--json", *bench.options(server)])
    parts = json.loads(capsys.readouterr().out)["parts"]
    return code, {part["part"]: " ".join(part["problems"]) for part in parts}


def test_a_model_whose_outline_lands_on_the_cube_passes(bench, capsys):
    code, problems = check(bench, capsys, lambda outline: outline + 8)
    assert (code, problems["survey"], problems["camera's place"]) == (0, "", "")


@pytest.mark.parametrize(
    "convert",
    [lambda px: px[:, ::-1], lambda px: px / (0.64, 0.48), lambda px: px + 20, lambda px: px[:0]],
    ids=["y, x", "0 to 1000", "20 px off", "nothing"],
)
def test_a_model_whose_outline_misses_the_cube_fails(bench, capsys, convert):
    code, problems = check(bench, capsys, convert)
    assert code == 1 and "Choose a model" in problems["survey"]


def test_a_bumped_camera_fails(bench, capsys, monkeypatch):
    camera = bench.simulator.camera_pose
    bumped = replace(camera, rotation=camera.rotation @ rotation(1))
    monkeypatch.setattr(bench.simulator, "camera_pose", bumped)
    code, problems = check(bench, capsys, lambda outline: outline)
    assert code == 1 and "firstlaw rig teach" in problems["camera's place"]
