"""What a release stored opens, whole, in every later one.

Each release's own commands made its samples, against scripted servers. They are never rewritten.
"""

import json
import shutil
from pathlib import Path

import pytest

from firstlaw.gate.axioms import load_axioms, parse_fact, require_proved
from firstlaw.gate.hardening.folder import Folder
from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.grading.grades import read_grades
from firstlaw.harness.records.stored import read_events, read_trial
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.taught import load_layout, load_table
from firstlaw.harness.study.plan import read_plan
from firstlaw.harness.tasks.task import load_task

STORED = Path(__file__).parent / "stored"
FIRST = STORED / "0.1"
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
