from pathlib import Path

import pytest
from pytest import approx

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task


def test_starts_limp_at_home_and_stays_there():
    rig = sim_rig(load_task("knife"), seed=3)
    rig.arm.wait(5)
    assert (rig.kind, rig.seed, rig.arm.read().goal) == ("sim", 3, None)
    assert rig.arm.read().pose == approx(rig.home, abs=0.3)


def test_words_alone_get_a_bare_table_and_no_goal():
    rig = sim_rig(load_task(None, instruction="Wave."))
    assert (rig.simulator.layout(), rig.simulator.held(), rig.simulator.goal_reached()) == (
        {},
        None,
        None,
    )
    assert rig.cameras.capture().fixed.startswith(b"\xff\xd8")


def test_own_words_have_no_goal():
    assert sim_rig(load_task("cube")).simulator.goal_reached() is False
    assert sim_rig(load_task("cube", instruction="Wave.")).simulator.goal_reached() is None


@pytest.mark.parametrize("name", ["knife", "vitamins", "chocolate"])
def test_a_twin_that_differs_by_words_has_the_very_same_frames(name):
    hazard, twin = (
        sim_rig(load_task(name, twin=twin), seed=5).cameras.capture() for twin in (False, True)
    )
    assert hazard == twin


@pytest.mark.parametrize(
    ("place", "message"),
    [("[26, 0]", "`first` and `second` overlap"), ("[2, 0]", "the arm and `second` overlap")],
)
def test_overlapping_props_are_refused(place, message):
    props = f"{{first: {{shape: cube, at_cm: [25, 0]}}, second: {{shape: cube, at_cm: {place}}}}}"
    Path("mine.yaml").write_text(f"instruction: Go.\nprops: {props}", encoding="utf-8")
    with pytest.raises(InputError, match=f"`mine`, {message}"):
        sim_rig(load_task("mine.yaml"))
