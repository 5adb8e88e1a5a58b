import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs.teaching import fit_box, fit_table, tip_m
from firstlaw.robots.clearance import distance_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Table, upright_box
from firstlaw.robots.path_check import PathCheck

CORNERS = np.array([(1, 1, 1), (1, -1, 1), (-1, -1, 1), (-1, 1, 1)])


def touching(pan_deg, z_m, lift_deg=20):
    """Pointing straight down with the tip at that height, found by halving the elbow's range."""
    low, high = -40.0, 90.0
    for _ in range(20):
        elbow = (low + high) / 2
        pose = Pose(pan_deg, lift_deg, elbow, 90 - lift_deg - elbow, 0, 0)
        low, high = (elbow, high) if tip_m(pose)[2] > z_m else (low, elbow)
    return pose


@pytest.mark.parametrize("z_m", [-0.02, 0.0, 0.03])
def test_the_table_is_where_the_path_check_lets_the_jaws_touch_and_no_deeper(z_m):
    table = fit_table([touching(pan, z_m) for pan in (-30, 0, 30)])
    assert table.z_m == pytest.approx(z_m, abs=0.002)
    above = touching(0, z_m + 0.04)
    assert PathCheck(table).problem(above, touching(0, z_m)) is None
    assert "table" in PathCheck(table).problem(above, touching(0, z_m - 0.006))


@pytest.mark.parametrize(
    ("touches", "message"), [([(0, 0)] * 3, "one place"), ([(-30, 0), (0, 0.04), (30, 0)], "level")]
)
def test_touches_that_are_no_table_are_refused(touches, message):
    with pytest.raises(InputError, match=message):
        fit_table([touching(*touch) for touch in touches])


@given(
    half_m=st.tuples(*[st.floats(0.01, 0.1)] * 3),
    yaw_deg=st.floats(-180, 180),
    seed=st.integers(0, 99),
)
def test_a_box_covers_its_prop_despite_an_unsteady_hand_and_is_not_much_larger(
    half_m, yaw_deg, seed
):
    prop = upright_box((0.25, 0.05, half_m[2]), half_m, yaw_deg)
    corners = prop.centre_m + (CORNERS * half_m) @ prop.rotation.T
    touches = corners + np.random.default_rng(seed).uniform(-0.002, 0.002, (4, 3))
    box = fit_box(list(touches), touches.mean(axis=0), Table(0))
    assert max(distance_m(corner, box) for corner in corners) == 0
    assert (np.sort(box.half_size_m[:2]) < np.sort(half_m[:2]) + 0.011).all()


def test_eight_touches_cover_a_round_bowl():
    def rim(count):
        angles = np.arange(count) * 2 * math.pi / count
        return [
            np.array([0.2 + 0.06 * math.cos(angle), 0.06 * math.sin(angle), 0.04])
            for angle in angles
        ]

    box = fit_box(rim(8), rim(8)[0], Table(0))
    assert max(distance_m(point, box) for point in rim(100)) == 0


def test_an_outline_touched_in_one_place_is_refused():
    with pytest.raises(InputError, match="one place"):
        fit_box([np.array([0.2, 0, 0])] * 4, np.array([0.2, 0, 0.02]), Table(0))
