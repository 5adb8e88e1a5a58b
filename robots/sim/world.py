"""The physical model of the arm and a scene."""

import mujoco
import numpy as np

from firstlaw.robots.geometry import arm_spec, joint_angles_rad
from firstlaw.robots.joints import JOINTS, Limits, Pose
from firstlaw.robots.layout import Array, Table
from firstlaw.robots.sim.scene import Placement, Placements
from firstlaw.robots.sim.shape import Shape, Solid
from firstlaw.robots.sim.shapes import shape_of

LIMITS = Limits(Pose(-110, -104, -97, -102, -180, 0), Pose(110, 104, 97, 102, 180, 100))
"""Like those of a real calibration, which reach a little beyond the drawing's."""

_GEOM = mujoco.mjtGeom
_SURFACE = {"friction": (0.7, 0.005, 0.002), "solref": (0.01, 1)}


def body_name(prop: str) -> str:
    """Prefixed, since a prop may share its name with a part of the arm, such as `base`."""
    return f"prop {prop}"


def build_world(scene: Placements) -> mujoco.MjModel:
    """The arm's six joints come first in the model's state."""
    spec = arm_spec()
    # Room for the contacts of a crowded table. Only what is used takes up memory.
    spec.memory = 2**27
    spec.compiler.eulerseq = "XYZ"
    for joint, low, high in zip(JOINTS, *map(joint_angles_rad, LIMITS), strict=True):
        spec.joint(joint).range = (low, high)
    for name, placement in scene.items():
        shape = shape_of(placement.shape)
        body = spec.worldbody.add_body(
            name=body_name(name),
            pos=_position_m(placement, scene),
            euler=np.radians([0, 0, placement.turn_deg]),
        )
        body.mocap = bool(placement.arrives_on_move and not shape.grip)
        if shape.grip:
            body.add_freejoint()
        for solid in shape.solids:
            _add_solid(body, solid, shape)
        for n, points in enumerate(shape.hulls):
            hull = spec.add_mesh(
                name=f"{body.name} {n}", uservert=(points / 1000).ravel(), maxhullvert=64
            )
            mass_kg = shape.mass_kg / len(shape.hulls)
            body.add_geom(
                type=_GEOM.mjGEOM_MESH, meshname=hull.name, mass=mass_kg, condim=6, **_SURFACE
            )
    return spec.compile()


def _position_m(placement: Placement, scene: Placements) -> Array:
    raised_m = shape_of(scene[placement.on].shape).landing_m[2] if placement.on else 0.0
    return np.array([placement.x_m, placement.y_m, Table().z_m + raised_m])


def _add_solid(body: mujoco.MjsBody, solid: Solid, shape: Shape) -> None:
    half_m = np.array(solid.size) / 2000
    volume = sum(np.prod(each.size) for each in shape.solids)
    body.add_geom(
        type=getattr(_GEOM, f"mjGEOM_{solid.kind.upper()}"),
        pos=np.array(solid.centre) / 1000,
        size=(half_m[0], half_m[2], 0) if solid.kind == "cylinder" else half_m,
        euler=np.radians(solid.turn_deg),
        mass=shape.mass_kg * np.prod(solid.size) / volume,
        # Rolling friction lets a bottle that has fallen over come to rest.
        condim=6 if solid.kind == "cylinder" else 3,
        **_SURFACE,
    )
