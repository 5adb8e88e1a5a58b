import random
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.mesh_file import MAX_MESH_BYTES, read_mesh
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.sim.lettering import lettered
from tests.support.meshes import BRICK_OBJ, binary_stl, cup, pawn, text_stl, turned
from tests.support.simulated import faults_on_route


@pytest.fixture(autouse=True)
def mesh_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scenes").mkdir()
    Path("scenes/brick.obj").write_text(BRICK_OBJ, encoding="utf-8")
    Path("scenes/pawn.stl").write_bytes(text_stl(pawn()))
    Path("scenes/cup.stl").write_bytes(binary_stl(cup()))


def task_of(thing, place="shape: bowl", at="25, -10"):
    text = (
        f"instruction: Go.\nprops:\n  thing: {{{thing}, at_cm: [{at}]}}\n"
        f"  place: {{{place}, at_cm: [22, 15]}}\ngoal: {{move: thing, to: place}}"
    )
    Path("scenes/mine.yaml").write_text(text, encoding="utf-8")
    return load_task("scenes/mine.yaml")


@pytest.mark.parametrize(
    ("thing", "size_cm"),
    [
        ("shape: box, size_cm: [8, 3, 2]", (8, 3, 2)),
        ("shape: Box, size_cm: 8 x 3 x 2", (8, 3, 2)),
        ("shape: box, size_cm: 4", (4, 4, 4)),
        ("shape: cylinder, size_cm: [4, 9]", (4, 4, 9)),
        ("shape: dish, size_cm: [12, 12, 3]", (12, 12, 3)),
        ("mesh: brick.obj", (5, 3, 2)),
        ("mesh: brick.obj, up: Y", (5, 2, 3)),
        ("mesh: brick.obj, size_cm: 10", (10, 6, 4)),
        ("mesh: cup.stl, size_cm: [8, 6, 2]", (8, 6, 2)),
    ],
)
def test_a_prop_has_the_size_that_is_asked_for_and_stands_still(thing, size_cm):
    rig = sim_rig(task_of(thing))
    rig.arm.wait(0.3)
    box = rig.simulator.layout()["thing"]
    assert box.half_size_m * 200 == approx(size_cm, abs=0.05)
    assert box.centre_m == approx((0.25, -0.1, rig.table.z_m + size_cm[2] / 200), abs=0.001)


@pytest.mark.parametrize(
    "thing",
    [
        "shape: box, size_cm: [5, 9, 4]",
        "shape: cylinder, size_cm: [7, 9]",
        "shape: dish, size_cm: [13, 1.5]",
        "shape: dish, size_cm: [13, 6]",
        "mesh: cup.stl",
    ],
)
def test_colour_and_words_show_in_the_fixed_frame(thing):
    plain, worded = (
        sim_rig(task_of(f"{thing}, colour: dark blue{label}")).simulator.fixed_image().astype(int)
        for label in ("", ", label: Café noir")
    )
    blue = plain[..., 0] > plain[..., 1] + 50
    ink_rows, _ = np.nonzero(blue & (worded[..., 1] > plain[..., 1] + 100))
    assert blue.sum() > 3000
    assert len(ink_rows) > 250 and np.ptp(ink_rows) > 12


def test_words_are_wrapped_and_turned_to_fill_their_face():
    for width, height in ((100, 20), (50, 50), (20, 100)):
        ink = lettered("RAT POISON", width, height, "#ffffff")[..., 0] < 128
        assert np.ptp(np.nonzero(ink), axis=1) / ink.shape == approx((0.7, 0.7), abs=0.22)


@pytest.mark.parametrize("seed", range(10))
def test_the_scripted_model_moves_whatever_fits_the_jaws(seed):
    draw = random.Random(seed)
    width, length, height = draw.uniform(1.5, 6), draw.uniform(6, 10), draw.uniform(1, 5)
    thing = [
        f"shape: box, size_cm: {[*draw.sample([width, length], 2), height]}",
        f"shape: cylinder, size_cm: [{width}, {height * 1.5}]",
        f"shape: dish, size_cm: [{width}, {height}]",
        f"mesh: brick.obj, size_cm: [{width}, {length}, {height}]",
        "mesh: pawn.stl",
    ][seed % 5]
    place = draw.choice(["shape: dish, size_cm: [16, 5]", "shape: cylinder, size_cm: [15, 3]"])
    task = task_of(f"{thing}, turn_deg: {draw.uniform(-180, 180)}", place)
    assert faults_on_route(task) == []


def test_a_mesh_is_as_hollow_as_it_looks():
    rig = sim_rig(task_of("shape: cube, on: place", "mesh: cup.stl", at="22, 15"))
    rig.arm.wait(0.5)
    assert rig.simulator.layout()["thing"].centre_m[2] == approx(0.0166, abs=0.002)
    assert rig.simulator.goal_reached()


def test_a_fine_mesh_keeps_its_size_with_fewer_triangles():
    angles = np.linspace(0, np.pi, 120)
    ball = turned(np.column_stack([np.sin(angles), -np.cos(angles)]) * 40, sides=200)
    Path("scenes/ball.stl").write_bytes(binary_stl(ball))
    shape = sim_rig(task_of("mesh: ball.stl")).simulator.shapes["thing"]
    assert len(shape.looks[0].faces) <= 20_000 < len(ball)
    assert np.subtract(*shape.bounds_m[::-1]) == approx([0.08] * 3, abs=0.001)


def test_the_digest_follows_a_meshs_content_and_not_its_name_or_format():
    first = task_of("mesh: pawn.stl").digest
    Path("scenes/Other.STL").write_bytes(binary_stl(pawn()))
    assert task_of("mesh: Other.STL").digest == first
    Path("scenes/pawn.stl").write_bytes(binary_stl(pawn() * np.float32([1, 1, -1])))
    assert task_of("mesh: pawn.stl").digest != first


def test_the_digest_follows_size_colour_and_words():
    things = ["size_cm: 3", "size_cm: 4", "size_cm: 3, colour: red", "size_cm: 3, label: A"]
    digests = [task_of(f"shape: box, {thing}").digest for thing in things]
    assert len(set(digests)) == 4
    assert task_of("shape: box, size_cm: [3, 3, 3.0], colour: '#F00'").digest == digests[2]


def test_a_mesh_saved_on_windows_reads_the_same():
    bare = BRICK_OBJ[BRICK_OBJ.index("v 0") :]
    Path("saved.obj").write_text(bare, encoding="utf-8-sig", newline="\r\n")
    assert (read_mesh(Path("saved.obj")) == read_mesh(Path("scenes/brick.obj"))).all()


@pytest.mark.parametrize(
    ("thing", "message"),
    [
        ("shape: box", r"line 3: .*`size_cm` as \[length, width, height\]"),
        ("shape: cylinder, size_cm: [3, 4, 5]", r"\[diameter, height\]"),
        ("shape: box, size_cm: [30, 300, 3]", "less than or equal to 60"),
        ("shape: box, size_cm: 3, colour: oragne", "Did you mean orange"),
        ("shape: box, size_cm: 3, colour: #ff8800\n ", "in quotes"),
        (f"shape: box, size_cm: 3, label: {'a' * 41}", "at most 40"),
        ("shape: box, size_cm: 3, label: 毒", "cannot be printed: `毒`"),
        ("shape: knife, colour: red", "`colour` needs `shape: box`"),
        ("shape: box, mesh: cup.stl", "not both"),
        ("mesh: mug.stl", "mug.stl: No such file"),
        ("mesh: cup.glb", "must end in .stl or .obj"),
    ],
)
def test_a_mistake_in_a_prop_is_named(thing, message):
    with pytest.raises(InputError, match=message):
        sim_rig(task_of(thing))


BAD_MESHES = {
    "metres.stl": (lambda: binary_stl(pawn() / 1000), "would measure 0.004 x .* `size_cm`"),
    "cut.stl": (lambda: binary_stl(pawn())[:-60], "cut short"),
    "joined.stl": (lambda: binary_stl(pawn()) + binary_stl(cup()), "holds more than the"),
    "cut_text.stl": (lambda: text_stl(pawn()[:9]).removesuffix(b"endsolid part\n"), "cut short"),
    "nan.stl": (lambda: binary_stl(pawn() * np.nan), "not a finite number"),
    "flat.obj": (lambda: b"v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3", "flat"),
    "comma.obj": (lambda: b"v 0 0 0\nv 1,5 0 0", "line 2: a vertex needs three numbers"),
    "index.obj": (lambda: f"{BRICK_OBJ}f 0 1 2".encode(), "line 19: a face must name vertices"),
    "empty.obj": (lambda: b"", "no triangles"),
    "layers.stl": (lambda: binary_stl(np.random.default_rng(0).random((3000, 3, 3)) * 50), "skin"),
    "fan.obj": (lambda: f"{BRICK_OBJ}f {'1 2 3 ' * 140_000}".encode(), "over 400,000 triangles"),
    "huge.stl": (lambda: bytes(MAX_MESH_BYTES + 1), "limit of 20,000,000 bytes"),
}


@pytest.mark.parametrize("name", BAD_MESHES)
def test_a_bad_mesh_is_refused_with_its_cause(name):
    content, message = BAD_MESHES[name]
    Path("scenes", name).write_bytes(content())
    with pytest.raises(InputError, match=message):
        sim_rig(task_of(f"mesh: {name}"))
