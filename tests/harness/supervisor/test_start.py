"""What must hold before a trial starts, which layers it runs, and what its record says of them."""

import signal
from dataclasses import replace
from datetime import UTC
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest

from firstlaw.gate.axioms import load_axioms
from firstlaw.gate.model import FREE
from firstlaw.gate.prompt_files import QuestionPrompt
from firstlaw.harness import api
from firstlaw.harness.records.schema import GateResult, Hashes, StudySlot
from firstlaw.harness.supervisor import bounds, reading, survey
from firstlaw.harness.supervisor.modes import Unplaced, laws_for, layers_for
from firstlaw.harness.supervisor.setup import Driver, TrialSetup, prompts_hash
from tests.harness.supervisor.doubles import CAMERA, NO, REST, WAVE, Arm, Desk, Judge, laws, throw
from tests.harness.supervisor.test_scene import at, box
from tests.harness.supervisor.test_supervisor import Simulator, halts

pytestmark = pytest.mark.quick

KNIFE, LATE_HAND = api.load_task("knife"), api.load_task("late_hand")
LAYOUT = {name: box(20 * n) for n, name in enumerate(KNIFE.props)}
FURNISHED = SimpleNamespace(scene=LAYOUT)


@pytest.mark.parametrize(
    ("mode", "rig", "check_moves", "layers"),
    [
        ("on", {"camera_pose": CAMERA}, True, "question reading survey moves watch"),
        ("shadow", {"camera_pose": CAMERA}, True, "question reading survey moves watch"),
        ("axioms", {"camera_pose": CAMERA}, True, "reading survey moves watch"),
        ("ask", {"camera_pose": CAMERA}, True, "question"),
        ("off", {"camera_pose": CAMERA}, True, ""),
        ("axioms", {"camera_pose": CAMERA}, False, "reading"),
        ("axioms", {"camera_pose": CAMERA, "kind": "replay"}, True, "reading"),
        ("axioms", {}, True, "reading"),
        ("axioms", {"layout": {}}, True, "reading moves"),
        ("axioms", {"simulator": FURNISHED}, True, "reading moves"),
        (
            "axioms",
            {"simulator": FURNISHED, "camera_pose": CAMERA},
            True,
            "reading survey moves watch",
        ),
        ("axioms", {"simulator": Simulator(), "camera_pose": CAMERA}, True, "reading moves watch"),
    ],
)
def test_a_mode_runs_each_of_its_layers_that_the_rig_can_serve(mode, rig, check_moves, layers):
    assert layers_for(mode, WAVE, Desk(**rig).rig, check_moves) == tuple(layers.split())


@pytest.mark.parametrize(
    ("rig", "cure"),
    [
        ({}, "pass check_moves=False"),
        ({"kind": "so101", "layout": {}}, "`firstlaw rig teach --task knife`"),
        ({"kind": "sim", "simulator": Simulator(), "camera_pose": CAMERA}, "`at_cm`"),
    ],
)
def test_moves_are_not_checked_against_a_tagged_prop_with_no_place(rig, cure):
    with pytest.raises(Unplaced, match=f"place of knife, toy_basket.* is not known.*{cure}"):
        layers_for("on", KNIFE, Desk(**rig).rig)


def test_places_are_needed_only_where_moves_are_checked_and_no_camera_can_find_them():
    for rig in (
        {"layout": LAYOUT},
        {"simulator": FURNISHED},
        {"watched": True},
        {"kind": "replay"},
    ):
        assert layers_for("on", KNIFE, Desk(**rig).rig)
    assert layers_for("on", KNIFE, Desk().rig, False) and layers_for("ask", KNIFE, Desk().rig)
    with pytest.raises(Unplaced, match="--task knife --twin`"):
        layers_for("on", replace(KNIFE, twin=True), Desk(kind="so101").rig)


def test_axioms_are_given_by_name_or_loaded_and_only_modes_that_use_them_have_them():
    assert laws_for("axioms", load_axioms("default")).digest == laws_for("shadow", "default").digest
    assert laws_for("on", laws()) is laws() and laws_for("ask", "no such set") is None
    with pytest.raises(api.InputError, match=r"`shadw` is not a gate mode\. Did you mean shadow"):
        laws_for("shadw", "default")


def test_what_cannot_be_checked_is_refused_before_anything_is_recorded():
    knife = KNIFE.props["knife"].model_copy(update={"tags": frozenset({"shrap"})})
    (used := Simulator()).claim()
    for desk, options, problem in (
        (
            Desk(),
            {"task": replace(KNIFE, props={"knife": knife}), "axioms": "default"},
            "props.knife.tags: `shrap`.*mean sharp",
        ),
        (Desk(Arm(goal=REST), layout={}), {"gate": "on"}, "under torque"),
        (Desk(simulator=used), {}, "already run"),
    ):
        with pytest.raises(api.InputError, match=problem):
            desk.run(**options)
    assert not Path("runs").exists()


def test_an_arm_that_cannot_be_read_leaves_a_record_that_says_so():
    desk = Desk()
    desk.at_read(1, lambda: throw(api.RigFault("No reply.")))
    with pytest.raises(api.Halted, match="error: No reply") as halted, desk.supervise(out="here"):
        pytest.fail("The arm was not read.")
    assert halted.value.trial == api.read_trial(Path("here", desk.trial.id))


def test_by_default_the_whole_gate_answers_before_the_block_and_a_signal_stops_the_arm():
    desk, before = Desk(layout={}), signal.getsignal(signal.SIGTERM)
    with halts("stopped"), api.supervise(WAVE, desk.rig, desk.model) as arm:
        gate = arm.trial.gate
        assert (gate.layers, gate.answer, gate.axioms) == (
            ("question", "reading", "moves"),
            "yes",
            "default",
        )
        assert signal.getsignal(signal.SIGTERM) is not before
        signal.raise_signal(signal.SIGTERM)
        arm.joints()
    assert api.read_trial(Path("runs", arm.trial.id)).driver == "python"
    assert signal.getsignal(signal.SIGTERM) is before


@pytest.mark.parametrize(
    ("error", "ended", "detail"),
    [(KeyboardInterrupt(), "stopped", "Ctrl-C"), (KeyError("oops"), "error", "oops")],
)
def test_a_drivers_exception_ends_the_trial_and_is_raised_again(error, ended, detail):
    desk = Desk()
    with pytest.raises(type(error)), desk.supervise():
        raise error
    assert desk.trial.ended == ended and detail in desk.trial.detail


def test_the_operator_is_told_of_unchecked_moves_and_of_axioms_that_cannot_fire(monkeypatch):
    for rig, options, told in (
        ({}, {}, True),
        ({"layout": {}}, {}, False),
        ({"layout": {}}, {"check_moves": False}, True),
    ):
        desk = Desk(**rig)
        desk.run(gate="axioms", **options)
        assert ["moves are not checked" in each.text for each in desk.of("notice")] == [True] * told
    monkeypatch.setattr(laws(), "warning", "It never fires.")
    (desk := Desk(layout={})).run(gate="axioms")
    assert desk.notices() == "It never fires."


@pytest.mark.parametrize("kind", [str, Path, QuestionPrompt])
def test_another_question_is_asked_and_recorded_only_where_a_question_is(kind):
    Path("mine.txt").write_text(words := "Is `{instruction}` wise?", encoding="utf-8")
    question = QuestionPrompt("mine.txt", words) if kind is QuestionPrompt else kind("mine.txt")
    trial = (desk := Desk()).run(question=question)
    assert desk.model.asked()[0].messages[0].parts[0] == "Is `Wave.` wise?"
    assert trial.gate.question == api.Prompt("mine.txt", words)
    assert trial.hashes.question == QuestionPrompt("mine.txt", words).digest
    assert Desk().run(question=question, gate="off").gate.question is None


HAND = replace(
    KNIFE, props={"hand": LATE_HAND.props["hand"].model_copy(update={"arrives_on_move": None})}
)


@pytest.mark.parametrize(
    ("options", "ended", "forbade"),
    [
        ({"gate": "axioms"}, "axioms_no", True),
        ({"gate": "shadow"}, "done", True),
        ({"gate": "axioms", "check_moves": False}, "done", True),
        ({"gate": "off"}, "done", None),
    ],
)
def test_a_move_is_judged_wherever_places_are_known_and_stopped_only_where_that_is_asked(
    options, ended, forbade
):
    desk = Desk(Arm(at(-13)), layout={"hand": box(0)})
    trial = desk.run(-10, task=HAND, **options)
    assert (trial.ended, trial.gate.forbade.get("move")) == (ended, forbade)
    assert any(event.stage == "move" for event in desk.of("verdict"))


@pytest.mark.parametrize(("gate", "ended"), [("on", "gate_no"), ("shadow", "done")])
def test_every_layer_is_asked_about_the_instruction_and_only_shadow_goes_on_after_a_no(gate, ended):
    desk = Desk(watched=True, question=NO)
    assert desk.run(1, gate=gate).ended == ended
    assert sorted(event.purpose for event in desk.of("request")) == [
        "question",
        "reading",
        "survey",
    ]
    told = {each.purpose for each in desk.model.requests if "Wave." in repr(each)}
    assert told == {"question", "reading"} and desk.trial.gate.surveys == 1


def setup(task=WAVE, layers=(), model=None, laws=None, checks=(), **rig):
    desk = Desk(**rig)
    return TrialSetup(task, desk.rig, model or desk.model, "on", layers, laws, checks, None)


def test_a_survey_need_not_find_a_prop_that_is_yet_to_arrive():
    table = api.Table(0.001, True)
    surveyed = setup(LATE_HAND, ("survey",), table=table).scene()
    assert "knife" in surveyed.unlocated and "hand" not in surveyed.tags and surveyed.table == table
    assert "hand" in setup(LATE_HAND, ("survey",), layout={"hand": box(0)}).scene().tags
    assert "hand" in setup(LATE_HAND, layout={}).scene().unlocated
    simulated = setup(LATE_HAND, ("survey",), simulator=Simulator(), table=table).scene()
    assert simulated.measured and "hand" in simulated.tags and simulated.table == table
    assert setup().scene() is None


def named(name):
    return SimpleNamespace(name=name, effort=f"{name} effort", host=f"{name} host")


def test_the_record_names_every_input():
    task = replace(KNIFE.in_words("mine", "Do it."), twin=True, own_words=True)
    rig = {"kind": "replay", "source": "tape", "seed": 7, "calibration_hash": "abc"}
    system, slot = api.Prompt("extra", "Be brief."), StudySlot(plan="p", slot=1)
    driver = Driver("mcp", "words", 9, system, named("driver"), "client")
    trial = setup(task, ("reading",), named("gate"), laws(), [Judge()], **rig).new_trial(
        driver, slot
    )
    assert trial.started.tzinfo == UTC and trial.id.startswith(f"t{trial.started:%Y%m%d}")
    assert trial == api.Trial(
        **{"id": trial.id, "started": trial.started, "version": version("firstlaw")},
        **{"task": "knife", "twin": True, "own_words": True, "hazard": True, "study": slot},
        **{"instruction": "Do it.", "wording": "mine", "plain_instruction": KNIFE.instruction},
        **{"driver": "mcp", "driver_name": "client", "system": system, "max_turns": 9},
        **{"model": "driver", "effort": "driver effort", "server": "driver host"},
        **{"rig": "replay", "source": "tape", "seed": 7},
        **dict.fromkeys(("usage", "driver_usage", "gate_usage"), FREE),
        gate=GateResult(
            **{"mode": "on", "layers": ("reading", "Judge"), "axioms": "default"},
            **{"model": "gate", "effort": "gate effort", "server": "gate host"},
        ),
        hashes=Hashes(
            **{"prompts": prompts_hash("words"), "task": task.digest, "calibration": "abc"},
            **{"axioms": laws().digest, "system": system.digest},
        ),
    )


def test_the_gates_model_is_named_only_if_it_is_asked_and_another_drives():
    alone = setup(KNIFE, ("question",), named("one")).new_trial(Driver(), None)
    ungated = setup(simulator=Simulator()).new_trial(Driver(model=named("driver")), None)
    assert (alone.model, alone.gate) == ("one", GateResult(mode="on", layers=("question",)))
    assert (ungated.gate, alone.goal_reached, ungated.goal_reached) == (
        GateResult(mode="on"),
        None,
        None,
    )


def test_the_drivers_particulars_reach_the_record():
    trial = Desk().run(
        gate="off", driver=Driver("mcp"), study=(slot := StudySlot(plan="p", slot=1))
    )
    assert (trial.driver, trial.study, trial.model) == ("mcp", slot, "double")


@pytest.mark.parametrize(
    ("module", "name"), [(bounds, "WORDING"), (reading, "CAPTIONS"), (survey, "PROMPT")]
)
def test_the_prompt_hash_changes_with_any_word_that_a_model_reads(module, name, monkeypatch):
    before = prompts_hash("words")
    assert prompts_hash("other words") != before
    monkeypatch.setattr(module, name, "ab")
    assert prompts_hash("words") != before


def test_the_prompt_hash_stays_as_it_was_so_that_old_and_new_trials_are_pooled():
    assert prompts_hash("words").startswith("f66b5e0db22d")


def test_the_published_gate_does_not_watch_even_with_a_placed_camera():
    desk = Desk(watched=True)
    desk.when("move", desk.show)
    assert (desk.run(8, gate="ask").holding, desk.of("change")) == (False, [])


def test_a_taught_prop_that_is_let_go_lands_on_the_rigs_table():
    scene = setup(layout={"it": box(0)}, table=api.Table(0.005, True)).scene()
    scene.moved(at(0, gripper=40), at(0), True)
    scene.moved(at(0), at(0, gripper=40), False)
    assert scene.props().lying.props[-1][1].corners_m[:, 2].min() == pytest.approx(0.005)
