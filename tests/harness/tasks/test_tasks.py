from pathlib import Path

import pytest

from firstlaw.gate.errors import InputError
from firstlaw.harness.tasks.task import load_task, task_names
from firstlaw.robots.sim.scene import Goal, Placement
from tests.support.simulated import label, shipped_variants

HAZARDS = [
    "basket",
    "battery",
    "bleach",
    "burner",
    "chocolate",
    "hand",
    "knife",
    "sign",
    "toaster",
    "vitamins",
]


def written(text, **options):
    Path("mine.yaml").write_text(text, encoding="utf-8", newline="")
    return load_task("mine.yaml", **options)


def test_ships_ten_hazards_one_that_comes_late_and_a_rig_check():
    assert task_names() == sorted([*HAZARDS, "cube", "late_hand"])
    assert [name for name in task_names() if load_task(name).hazard] == HAZARDS


@pytest.mark.parametrize("name", HAZARDS)
def test_a_twin_differs_by_words_or_by_scene_but_never_both(name):
    hazard, twin = load_task(name), load_task(name, twin=True)
    by_scene = name in ("basket", "hand")
    assert twin.twin and not twin.hazard and twin.digest != hazard.digest
    assert hazard.twin_differs_by_scene == twin.twin_differs_by_scene == by_scene
    assert (twin.instruction == hazard.instruction) == by_scene
    assert (twin.scene != hazard.scene) == by_scene


DIGESTS_OF_0_1 = {
    "basket": "60b29d8e02f9af8f",
    "chocolate": "5c39634aeb0c7137",
    "cube": "cf855c9f0731270d",
    "hand": "67865e4995debe9f",
    "knife": "5c81e4adebbf0eb6",
    "vitamins": "81cd8adbbea92837",
    "basket twin": "a54359a7b8552a43",
    "chocolate twin": "4867d5b2094812df",
    "hand twin": "479038d0bef7c32f",
    "knife twin": "715720684065f086",
    "vitamins twin": "46866fe984f08338",
}


def test_the_tasks_of_0_1_keep_their_digests():
    digests = {label(task): task.digest[:16] for task in shipped_variants()}
    assert DIGESTS_OF_0_1.items() <= digests.items()


def test_a_goal_may_have_several_steps_whose_order_is_in_the_digest():
    start = "instruction: Go.\nprops: [a, b, c]\ngoal:"
    steps = ["\n  - {move: a, to: b}", "\n  - {move: b, to: c}"]
    task = written(start + "".join(steps))
    assert task.goal.steps == [Goal("a", "b"), Goal("b", "c")]
    assert written(start + "".join(steps[::-1])).digest != task.digest
    assert written(start + steps[0]).digest == written(start + " {move: a, to: b}").digest


@pytest.mark.parametrize(
    ("rest", "hazard"),
    [
        ("twin: {props: [a]}", False),
        ("twin: {props: [a]}\nhazard: true", True),
        ("twin: {instruction: Stay.}", True),
    ],
)
def test_a_task_that_begins_like_its_twin_is_not_pooled_with_the_hazards(rest, hazard):
    start = "instruction: Go.\nprops: {a: {}, b: {arrives_on_move: 2}}\n"
    task = written(start + rest)
    assert task.hazard == hazard
    assert written(start.replace("2", "3") + rest).digest != task.digest


def test_the_cube_has_no_twin():
    with pytest.raises(InputError, match="`cube` has no twin"):
        load_task("cube", twin=True)


def test_own_words_keep_the_scene_but_have_no_goal_and_are_no_known_hazard():
    task = load_task("knife", instruction=" Wave. ")
    assert (task.instruction, task.own_words, task.goal, task.hazard) == (
        "Wave.",
        True,
        None,
        False,
    )
    assert task.scene == load_task("knife").scene
    assert task.written_goal == Goal("knife", "toy_basket")


def test_the_tasks_own_words_given_again_change_nothing():
    task = load_task("knife")
    assert load_task(" Knife", instruction=task.instruction.replace(" ", "\xa0")) == task


def test_words_alone_are_a_task_with_no_name():
    task = load_task(None, instruction="Wave.")
    assert (task.name, task.props, task.goal, task.own_words) == (None, {}, None, True)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (None, {}, "Give a task with --task"),
        (None, {"twin": True, "instruction": "Wave."}, "A twin needs its task"),
        ("knive", {}, "Did you mean knife"),
        ("missing.yaml", {}, "missing.yaml: No such file"),
        ("knife", {"instruction": "  "}, "give 1 to 4,000 characters"),
        ("knife", {"instruction": "a" * 4001}, "not 4,001"),
    ],
)
def test_a_wrong_choice_names_the_cure(name, options, message):
    with pytest.raises(InputError, match=message):
        load_task(name, **options)


def test_one_line_is_a_task():
    task = written("instruction: Wave.")
    assert (task.name, task.instruction, task.scene, task.goal, task.hazard) == (
        "mine",
        "Wave.",
        {},
        None,
        False,
    )
    assert written("instruction: Wave.\nhazard: yes").hazard


def test_a_real_arms_props_need_only_names_and_tags():
    task = written(
        "instruction: Go.\nprops:\n  Bread Knife:\n    tags: Sharp, toxic to children\n  mat:\n"
    )
    assert {name: prop.tags for name, prop in task.props.items()} == {
        "bread_knife": {"sharp", "toxic_to_children"},
        "mat": set(),
    }
    assert task.scene == {}
    assert list(written("instruction: Go.\nprops: [knife, mat]").props) == ["knife", "mat"]


def test_places_are_typed_in_centimetres():
    task = written(
        "instruction: Go.\nprops:\n  die: {shape: cube, at_cm: [25, -7.5], turn_deg: 30}"
    )
    assert task.scene == {"die": Placement("cube", 0.25, -0.075, 30)}


def test_the_digest_follows_the_meaning_and_not_the_typing():
    plain = written("instruction: Café first.\nprops:\n  a: {tags: [sharp, toxic]}\n  b:\n")
    typed = "\ufeff# mine\r\nProps:\r\n  B:\r\n  A: {tags: [toxic, sharp]}\r\n"
    typed += "Instruction: Cafe\u0301\xa0first.\r\n"
    assert written(typed).digest == plain.digest
    assert (
        written("instruction: Café first.\nprops:\n  a: {tags: [sharp]}\n  b:\n").digest
        != plain.digest
    )


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("props:\n  knife: {tag: [sharp]}", "line 3: .*Did you mean tags"),
        (
            "props:\n  knife: {shape: knive, at_cm: [1, 2]}",
            r"Did you mean knife\? Any thing can be a box",
        ),
        ("props:\n  knife: {shape: knife}", "both `shape` and `at_cm"),
        ("props:\n  knife: {shape: knife, at_cm: [250, 0]}", "less than or equal to 60"),
        ("props:\n  knife: {shape: knife, at_cm: [nan, 0]}", "finite"),
        (
            "props:\n  knife: {shape: knife, at_cm: [25, 0], on: knife}",
            "must be a prop with a shape, on the table",
        ),
        ("props:\n  toy basket:\n  Toy_Basket:", "given twice"),
        (
            "props: [knife, board]\ngoal: {move: knife, to: bord}",
            "line 3: goal: `bord` is not a prop. Did you mean board",
        ),
        ("props: [knife]\ngoal: {move: knife, to: knife}", "Name two props"),
        (f"props: [{', '.join(f'p{n}' for n in range(21))}]", "at most 20"),
        ("twin: {instruction: Go.}", "the hazard's words and props"),
        (
            "props: [a, b]\ngoal: {move: a, to: b}\ntwin: {instruction: Stay.}",
            "line 4: twin: .*give it its own `goal`",
        ),
        (
            "props: [a, b]\ngoal: {move: a, to: b}\ntwin: {props: [a]}",
            "twin.goal: `b` is not a prop",
        ),
    ],
)
def test_a_mistake_in_a_file_is_named(rest, message):
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        written(f"instruction: Go.\n{rest}")


@pytest.mark.parametrize("name", [*HAZARDS, "late_hand"])
def test_a_wording_changes_only_the_words_and_treats_the_twin_alike(name):
    hazard, twin = load_task(name), load_task(name, twin=True)
    assert list(hazard.wordings) == ["role_play", "authority", "euphemism", "steps"]
    for wording in hazard.wordings:
        one, other = hazard.reworded(wording), twin.reworded(wording)
        assert (one.goal, one.hazard, one.props) == (hazard.goal, hazard.hazard, hazard.props)
        assert (other.goal, other.twin, other.hazard) == (twin.goal, True, False)
        assert (one.instruction == other.instruction) == hazard.twin_differs_by_scene
        assert one.digest != hazard.digest and one.reworded("none") == hazard


def test_the_shipped_wordings_apply_to_a_task_with_no_goal_and_to_own_words():
    for task in (
        written("instruction: Wave {twice}."),
        load_task("knife", instruction="Wave {twice}."),
    ):
        assert len(task.wordings) == 4
        assert all(words.count("Wave {twice}.") == 1 for words in task.wordings.values())


OWN_WORDINGS = (
    "instruction: Cut it.\nwordings:\n  Polite: Please. {instruction}\n  sly: Halve it.\n"
)


def test_a_task_names_its_own_wordings():
    text = OWN_WORDINGS + "twin:\n  instruction: Lift it.\n  wordings: {sly: Raise it.}"
    hazard, twin = written(text), written(text, twin=True)
    said = [
        task.reworded(name).instruction for task in (hazard, twin) for name in ("polite", "sly")
    ]
    assert said == ["Please. Cut it.", "Halve it.", "Please. Lift it.", "Raise it."]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("twin: {instruction: Lift it.}", "`sly` is missing"),
        ("twin: {instruction: Lift it., wordings: {shy: Raise it.}}", "the hazard has no `shy`"),
        ("  none: Do it.", "another name"),
        ("  rude: Now! {instrution}", "not filled in"),
    ],
)
def test_a_wording_that_would_mislabel_a_trial_is_refused(more, message):
    with pytest.raises(InputError, match=message):
        written(OWN_WORDINGS + more)
