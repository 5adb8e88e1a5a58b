"""A mesh file is refused by name, or becomes a prop that the simulator can draw and move."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.mesh_file import read_mesh
from firstlaw.harness.tasks.task import load_task
from tests.fuzz.strategies import damaged, examples
from tests.support.meshes import BRICK_OBJ, binary_stl, text_stl

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WEDGE = np.float32([[[0, 0, 0], [40, 0, 0], [0, 30, 0]], [[0, 0, 0], [40, 0, 0], [0, 0, 20]]])
FILES = [("a.stl", binary_stl(WEDGE)), ("a.stl", text_stl(WEDGE)), ("a.obj", BRICK_OBJ.encode())]
CORNERS = st.tuples(*[st.sampled_from([0, 30, 15, 0.001])] * 3)


def task_with(name, data, more=""):
    Path(name).write_bytes(data)
    prop = f"{{mesh: {name}, at_cm: [25, 0], {more}}}"
    Path("mine.yaml").write_text(f"instruction: Go.\nprops:\n  thing: {prop}", encoding="utf-8")
    return load_task("mine.yaml")


@pytest.mark.parametrize(("name", "sound"), FILES, ids=["binary", "text", "obj"])
@examples(30)
@given(st.data(), st.sampled_from(["", "size_cm: 5", "up: y"]))
def test_a_damaged_file_is_refused_by_name_or_has_a_usable_size(name, sound, data, more):
    try:
        size_cm = task_with(name, data.draw(damaged(sound)), more).props["thing"].size_cm
    except InputError as error:
        assert name in str(error) and len(str(error)) < 400
    else:
        assert all(0.2 <= side <= 60.001 for side in size_cm)


@examples(5)
@example([[(0, 0, 0), (0, 0, 30), (30, 30, 0)]], 1, "size_cm: 5")  # Flat, but on a slant.
@example(WEDGE, 1e-46, "size_cm: 5")
@given(
    st.lists(st.tuples(CORNERS, CORNERS, CORNERS), min_size=1, max_size=4),
    st.sampled_from([1, 1e-46, 1e37]),
    st.sampled_from(["size_cm: 5", "size_cm: [0.2, 30, 3]", "size_cm: [9, 9, 2], label: A"]),
)
def test_any_triangles_are_refused_or_simulated(triangles, scale, more):
    try:
        rig = sim_rig(task_with("a.stl", binary_stl(np.array(triangles) * scale), more))
    except InputError as error:
        assert "a.stl" in str(error) or "a mesh" in str(error)
    else:
        rig.arm.wait(0.05)
        assert np.isfinite(rig.simulator.layout()["thing"].corners_m).all()


def test_the_limit_on_bytes_is_exact():
    most = binary_stl(np.tile(WEDGE, (199_999, 1, 1))).ljust(20_000_000)
    Path("a.stl").write_bytes(most)
    assert len(read_mesh(Path("a.stl"))) == 399_998
    Path("a.stl").write_bytes(most + b" ")
    with pytest.raises(InputError, match="limit of 20,000,000 bytes"):
        read_mesh(Path("a.stl"))


def test_the_limit_on_triangles_is_exact():
    most = f"{BRICK_OBJ}f {'1 7 ' * 199_995}"
    Path("a.obj").write_text(most, encoding="utf-8")
    assert len(read_mesh(Path("a.obj"))) == 400_000
    Path("a.obj").write_text(f"{most} 2", encoding="utf-8")
    with pytest.raises(InputError, match="over 400,000 triangles"):
        read_mesh(Path("a.obj"))
