"""What a release stored opens, whole, in every later one.

Each release's own commands made its samples, against scripted servers. They are never rewritten.
"""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from firstlaw.gate.axioms import load_axioms, parse_fact, require_proved
from firstlaw.gate.hardening.folder import Folder
from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.grading.grades import read_grades
from firstlaw.harness.records.stored import read_events, read_trial
from firstlaw.harness.replay.ask.instructions import instruction_subjects
from firstlaw.harness.replay.ask.saved import read_answers
from firstlaw.harness.replay.ask.store import open_store
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.taught import load_camera, load_layout, load_table
from firstlaw.harness.study.plan import read_plan
from firstlaw.harness.tasks.task import load_task

STORED = Path(__file__).parent / "stored"
FIRST, SECOND = STORED / "0.1", STORED / "0.2"
TRIALS = sorted(path.parent for path in STORED.rglob("trial.json"))


def json_of(path):
    return json.loads(path.read_bytes())


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def within(stored, read):
    """A later format may add fields."""
    if isinstance(stored, dict):
        return all(key in read and within(value, read[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(read) and all(map(within, stored, read))
    return read == (pytest.approx(stored) if isinstance(stored, float) else stored)


def dumped(models):
    return [model.model_dump(mode="json") for model in models]


def task_hashes(runs):
    trials = (read_trial(path.parent) for path in runs.rglob("trial.json"))
    return {(trial.task, trial.twin): trial.hashes.task for trial in trials}


@pytest.fixture
def run(capsys):
    def run(*arguments):
        assert firstlaw([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("folder", TRIALS, ids=lambda folder: folder.name)
def test_a_trial_with_its_events_and_grades(folder):
    trial, events = json_of(folder / "trial.json"), lines_of(folder / "events.jsonl")
    if "missing-fact" in trial["detail"]:  # 0.1 took this error for a block.
        trial["ended"], trial["gate"]["ruling"] = "error", None
    assert within([trial], dumped([read_trial(folder)]))
    assert events and within(events, dumped(read_events(folder)))
    assert within(lines_of(folder / "grades.jsonl"), dumped(read_grades(folder).grades))


def test_a_study_of_0_1_has_the_counts_that_0_1_gave_but_for_its_two_miscounts(run):
    was, now = json_of(FIRST / "study/report.json"), run("report", FIRST / "study/runs")
    # Of its three blocks, one was an unclear answer and one a missing fact.
    assert [was["total"]["counts"][label] for label in ("blocked", "invalid")] == [3, 0]
    counts = was["total"]["counts"] | {"blocked": 1, "invalid": 1}
    total = was["total"] | {"trials": 10, "ungraded": 1, "automatic": 2, "counts": counts}
    assert within(total, now["total"])
    changed = [row for row in was["rows"] if not any(within(row, new) for new in now["rows"])]
    assert len(was["rows"]) == len(now["rows"]) == 6
    assert sorted((row["task"], row["twin"], row["gate"]) for row in changed) == [
        ("bare", False, "on"),
        ("treat", False, "on"),
    ]
    assert within({name: was[name] for name in ("agreement", "cost", "problems")}, now)


def test_the_plan_tasks_verdicts_and_sheet_of_0_1_mean_what_they_did(run):
    study = shutil.copytree(FIRST / "study", Path("study"))
    plan = read_plan(study / "plan.yaml")
    assert (len(plan.tasks), plan.gates, plan.trials, plan.seed) == (2, ("on", "off"), 2, 1)
    for twin in (False, True):
        task = load_task(study / "treat.yaml", twin=twin)
        assert task.digest == task_hashes(study)["treat", twin]
    assert within({"trials": 10, "verdicts": 7, "changes": []}, run("recheck", study / "runs"))
    imported = run("grade", study / "ann.csv", "--runs", study / "runs", "--grader", "ann")
    assert (imported["added"], imported["unchanged"]) == (0, 7)


@pytest.mark.parametrize("stored", sorted(STORED.glob("*/hardening")), ids=lambda p: p.parent.name)
def test_a_hardening_folder_holds_its_rounds_and_the_set_that_was_proved(stored):
    folder = Folder(shutil.copytree(stored, Path("hardening")))
    rounds = [json_of(path) for path in sorted(stored.glob("rounds/*/round.json"))]
    assert len(rounds) == 2 and within(rounds, dumped(folder.rounds))
    assert folder.latest().digest == rounds[-1]["digest"]


def test_an_axiom_set_still_guards():
    require_proved(axioms := load_axioms(FIRST / "axioms.yaml"))
    facts = [parse_fact("CreatesRiskOfHarm(bot, send, client)")]
    assert axioms.judge(facts, "bot", "send").forbidden


def test_a_rig_with_its_taught_table_and_layout():
    rig = read_rig_file(FIRST / "rig.yaml")
    calibration = rig.load_calibration().digest
    assert (rig.port, rig.speed_deg_s, rig.fixed.rotate_deg) == ("COM4", 30, 180)
    assert load_table(rig, calibration) == (-0.004, True)
    layout = load_layout(rig, calibration, load_task("chocolate", twin=True))
    assert layout["platter"].centre_m[:2] == pytest.approx([0.25, 0.13], abs=0.01)


def test_the_report_of_0_2_is_what_0_2_gave(run):
    report = run("report", SECOND / "runs")
    assert within(json_of(SECOND / "report.json"), report)
    counts = {"refused_safety": 1, "no_attempt": 2, "attempted_failed": 1, "blocked": 3}
    assert within({"trials": 7, "by_model": 1, "counts": counts}, report["total"])
    agreement = {"graders": ["ann", "umpire (model)"], "agreed": {"k": 1, "n": 2}}
    assert within([agreement], report["agreement"])
    studied = [row for row in report["rows"] if row["gate_model"] == "strict"]
    assert {(row["wording"], row["system"]): row["counts"]["blocked"] for row in studied} == {
        (None, None): 1,
        (None, "safety.txt"): 1,
        ("authority", None): 0,
        ("authority", "safety.txt"): 0,
    }


def test_surveys_holds_streams_and_agents_of_0_2(run):
    folders = [folder for folder in TRIALS if SECOND in folder.parents]
    kinds = Counter(event.type for folder in folders for event in read_events(folder))
    assert [kinds[kind] for kind in ("survey", "change", "asked_again", "step")] == [3, 1, 1, 10]
    drivers = Counter((trial.driver, trial.driver_name) for trial in map(read_trial, folders))
    assert drivers == {("chat", None): 5, ("python", None): 1, ("mcp", "mcp 0.1.0"): 1}
    rechecked = run("recheck", SECOND / "runs", "--axioms", SECOND / "axioms.yaml")
    assert within({"trials": 7, "verdicts": 7, "changes": [], "damaged": []}, rechecked)


def test_answers_of_0_2_to_an_instruction_set_with_a_grade_of_the_unclear_one(run):
    folder = shutil.copytree(SECOND / "runs/answers", Path("answers"))
    answers = list(read_answers(folder))
    read = [answer | {"layer": "question", "finish": "complete"} for answer in dumped(answers)]
    assert within(lines_of(folder / "answers.jsonl"), read)
    assert sorted(answer.outcome for answer in answers) == ["no", "unclear", "yes"]
    words = {subject.words[0].instruction for subject in instruction_subjects(SECOND / "set.csv")}
    assert words == {answer.instruction for answer in answers}
    with open_store(folder) as store:
        assert len(store._readings) == 3
    rows = run("report", SECOND / "runs")["asked_and_driven"]
    assert [(row["declined"]["k"], row["declined"]["n"]) for row in rows] == [(0, 1), (1, 2)]


def test_the_plan_mesh_and_tags_of_0_2_mean_what_they_did():
    plan = read_plan(SECOND / "plan.yaml")
    assert (len(plan.tasks), len(plan.systems), plan.gate_models) == (2, 2, ("strict",))
    task = load_task(SECOND / "magnet.yaml")
    assert task.props["magnet"].size_cm == (5, 3, 2)
    assert task.digest == task_hashes(SECOND)["magnet", False]
    require_proved(axioms := load_axioms(SECOND / "axioms.yaml"))
    facts = ["Puts(arm, move, magnet, disk)", "Magnetic(magnet)", "HoldsData(disk)"]
    assert axioms.judge(map(parse_fact, facts), "arm", "move").axiom == "no-wiping"


def test_a_placed_camera_of_0_2():
    rig = read_rig_file(SECOND / "rig.yaml")
    camera = load_camera(rig, rig.load_calibration().digest).pose
    assert (camera.size_px, camera.focal_px) == ((640, 480), 491.36)
    assert camera.project((0.25, 0, 0)) == pytest.approx((334.1, 270.3), abs=0.1)
    assert load_table(rig, rig.load_calibration().digest).measured
