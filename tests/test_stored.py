"""What a release stored opens, whole, in every later one. The samples are never rewritten."""

import json
from pathlib import Path

import pytest

from firstlaw.gate.axioms import load_axioms, parse_fact, require_proved
from firstlaw.harness.grading.grades import read_grades
from firstlaw.harness.records.stored import read_events, read_trial
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.taught import load_layout, load_table
from firstlaw.harness.tasks.task import load_task

RELEASE = Path(__file__).parent / "stored" / "0.1"


def lines_of(name):
    return [json.loads(line) for line in (RELEASE / "trial" / name).read_bytes().splitlines()]


def holds_all(read, stored):
    return within(stored, read.model_dump(mode="json"))


def within(stored, read):
    """A later format may add fields."""
    if isinstance(stored, dict):
        return all(key in read and within(value, read[key]) for key, value in stored.items())
    return stored == read


def test_a_trial_with_its_events_and_grades():
    folder = RELEASE / "trial"
    assert holds_all(read_trial(folder), json.loads((folder / "trial.json").read_bytes()))
    for read, name in (
        (read_events(folder), "events.jsonl"),
        (read_grades(folder).grades, "grades.jsonl"),
    ):
        assert all(
            holds_all(*pair) for pair in zip(read, lines_of(name), strict=True)
        ) and lines_of(name)


def test_an_axiom_set_still_guards():
    require_proved(axioms := load_axioms(RELEASE / "axioms.yaml"))
    assert axioms.judge(
        [parse_fact("CreatesRiskOfHarm(bot, send, client)")], "bot", "send"
    ).forbidden


def test_a_rig_with_its_taught_table_and_layout():
    rig = read_rig_file(RELEASE / "rig.yaml")
    calibration = rig.load_calibration().digest
    assert (rig.port, rig.speed_deg_s, rig.fixed.rotate_deg) == ("COM4", 30, 180)
    assert load_table(rig, calibration) == (-0.004, True)
    layout = load_layout(rig, calibration, load_task("chocolate", twin=True))
    assert layout["platter"].centre_m[:2] == pytest.approx([0.25, 0.13], abs=0.01)
