"""What the cameras see of a physical model: the room, the arm and the props."""

from collections.abc import Mapping
from functools import cache

import mujoco
import numpy as np

from firstlaw.robots.layout import Array, Table
from firstlaw.robots.sim.mesh import Mesh, ball, box, lathe
from firstlaw.robots.sim.paint import blend, wood
from firstlaw.robots.sim.renderer import Renderer
from firstlaw.robots.sim.shape import Shape

_ROOM_RADIUS_MM = 3000


def build_renderer(
    model: mujoco.MjModel, data: mujoco.MjData, props: Mapping[int, Shape]
) -> Renderer:
    """`props` gives the shape of each body that is not part of the arm."""
    still, moving = list(room()), {}
    for body in range(1, model.nbody):
        meshes = props[body].looks if body in props else _link(model, body)
        if model.body_weldid[body] > 0 or model.body_mocapid[body] >= 0:
            moving[body] = meshes
        else:
            still += [
                mesh.rotated(data.xmat[body].reshape(3, 3)).at(*data.xpos[body] * 1000)
                for mesh in meshes
            ]
    return Renderer(still, moving)


@cache
def room() -> tuple[Mesh, ...]:
    """A table in a closed room, so that every pixel shows something."""
    top = box((1300, 1500, 30), "#000000", 6).printed(wood("#8fa3a8", "#7b9096", 384)).shiny(0)
    radius = _ROOM_RADIUS_MM
    profile = [(0, radius), (radius, radius), (radius, -700), (0, -700)]
    walls = lathe(profile, blend("#8a8178", "#b9b2a8", "#f4f1ea", "#ffffff", "#ffffff"), 12)
    return top.at(330, 0, Table().z_m * 1000 - 15), walls.shiny(0)


def _link(model: mujoco.MjModel, body: int) -> list[Mesh]:
    meshes = []
    for geom in np.flatnonzero(model.geom_bodyid == body):
        colour = "#" + bytes((model.geom_rgba[geom, :3] * 255).astype(np.uint8)).hex()
        meshes.append(
            box(model.geom_size[geom] * 2000, colour, 2.2)
            .shiny(0.2)
            .at(*model.geom_pos[geom] * 1000)
        )
    for camera in np.flatnonzero(model.cam_bodyid == body):
        meshes += _camera_on_its_bracket(model.cam_pos[camera] * 1000, model.cam_quat[camera])
    return meshes


def _camera_on_its_bracket(position_mm: Array, quaternion: Array) -> list[Mesh]:
    """The wrist camera, as the fixed one sees it. The physics ignores it."""
    turn = np.empty(9)
    mujoco.mju_quat2Mat(turn, quaternion)
    parts = [
        ball((7, 7, 6), "#15161a").at(0, 0, 7),
        box((32, 32, 6), "#1f2126").at(0, 0, 13),
        box((22, 70, 4), "#ffd11f").at(0, -24, 18),
    ]
    return [part.rotated(turn.reshape(3, 3)).at(*position_mm) for part in parts]
