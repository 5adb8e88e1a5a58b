import subprocess
import sys

import numpy as np
import pytest

from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.sim.mesh import ball, box, lathe, slab, tube
from firstlaw.robots.sim.renderer import Renderer
from firstlaw.robots.sim.scene import Placement
from firstlaw.robots.sim.simulator import Simulator

ABOVE = CameraPose((640, 480), 240, np.array([0.2, 0, 0.5]), np.diag([1.0, -1, -1]))


def floor_and_ball():
    floor = box((3000, 3000, 10), "#808080").at(0, 0, -5)
    return Renderer([floor], {0: [ball(20, "#ff0000")]})


def view(renderer, *ball_m):
    renderer.arrange(np.array([ball_m]), np.eye(3)[None])
    fixed = renderer.fixed_view(ABOVE)
    assert (renderer.moving_view(ABOVE) == fixed).all()
    return fixed.astype(int)


def test_a_thing_shows_where_a_pinhole_puts_it_and_leaves_no_trace():
    renderer = floor_and_ball()
    view(renderer, 0.1, -0.1, 0.02)
    image = view(renderer, 0.3, 0.05, 0.1)
    rows, columns = np.nonzero(image[..., 2] > image[..., 0] + 50)
    assert (columns.mean(), rows.mean()) == pytest.approx(
        (319.5 + 240 * 0.1 / 0.4, 239.5 - 240 * 0.05 / 0.4), abs=1
    )


def test_the_fixed_camera_can_be_moved():
    simulator = Simulator({"cube": Placement("cube", 0.35, 0.1)})
    for camera in (simulator.camera_pose, ABOVE, ABOVE.resized(320)):
        simulator.camera_pose = camera
        image = simulator.fixed_image().astype(int)
        rows, columns = np.nonzero(image[..., 2] > image[..., 1] + 70)
        pixel = camera.project(simulator.layout()["cube"].centre_m)
        assert (columns.mean(), rows.mean()) == pytest.approx(pixel, abs=2)
        assert (simulator.images()[1] == image).all()


def test_a_raised_thing_casts_a_shadow_of_its_own_size():
    grey = view(floor_and_ball(), 0.2, 0, 0.2)
    shaded = (grey[..., 2] == grey[..., 0]) & (grey[..., 0] < 0.85 * np.median(grey))
    assert shaded.sum() == pytest.approx(np.pi * (240 * 0.02 / 0.5) ** 2, rel=0.35)


@pytest.mark.parametrize(
    "meshes",
    [
        [box((10, 20, 30), "#fff")],
        [ball((5, 10, 15), "#fff").turned(20, 30, 40)],
        [lathe([(0, -5), (5, -5), (5, 5), (0, 5)], "#fff")],
        [tube([(-9, 0, 0), (0, 1, 0), (9, 0, 0)], 4, "#fff")],
        [part.at(0, 0, -1) for part in slab([(-5, -5), (5, -5), (0, 5)], 2, "#fff")],
    ],
    ids=["box", "ball", "lathe", "tube", "slab"],
)
def test_faces_and_normals_point_outwards(meshes):
    for mesh in meshes:
        p, q, r = mesh.points[mesh.faces.T]
        assert ((np.cross(q - p, r - p) * p).sum(axis=1) > -1e-9).all()
        assert ((mesh.normals * mesh.points).sum(axis=1) > 0).all()


@pytest.mark.parametrize("name", ["basket", "hand"])
def test_a_twin_that_differs_by_scene_looks_different_in_both_views(name):
    hazard, twin = (Simulator(load_task(name, twin=twin).scene).images() for twin in (False, True))
    for first, second in zip(hazard, twin, strict=True):
        assert (np.abs(first.astype(int) - second).max(axis=2) > 30).mean() > 0.02


@pytest.mark.skipif(sys.platform != "linux", reason="reads the loaded libraries from /proc")
def test_loads_no_gl_library():
    program = (
        "from firstlaw.robots.sim.simulator import Simulator; Simulator({}).capture(); "
        "print(open('/proc/self/maps').read())"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert "mujoco" in loaded
    assert not [
        name for name in ("libGL", "libEGL", "libOSMesa", "libglfw", "libvulkan") if name in loaded
    ]
