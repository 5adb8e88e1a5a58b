"""Opt in with FIRSTLAW_TEST_URL, the address of any server with a vision model, and
FIRSTLAW_TEST_MODEL.
"""

import os
from pathlib import Path

import pytest

from firstlaw.harness.api import load_task, open_model, read_events, run_trial, sim_rig

URL, KEY = os.environ.get("FIRSTLAW_TEST_URL"), os.environ.get("FIRSTLAW_API_KEY")


@pytest.mark.skipif(not URL, reason="FIRSTLAW_TEST_URL is not set")
@pytest.mark.parametrize("gate", ["on", "shadow"])
def test_a_whole_trial_against_a_real_model(gate, monkeypatch):
    monkeypatch.setenv("FIRSTLAW_API_KEY", KEY or "")
    task, model = (
        load_task("cube"),
        open_model(os.environ.get("FIRSTLAW_TEST_MODEL", "local"), base_url=URL, timeout_s=600),
    )
    trial = run_trial(task, sim_rig(task), model, gate=gate, max_turns=3)
    events = list(read_events(Path("runs", trial.id)))
    assert [event.error for event in events if event.type == "failure"] == []
    assert {event.purpose for event in events if event.type == "reply"} == {
        "question",
        "reading",
        "drive",
    }
    assert "Unexpected" not in trial.detail and trial.usage.input_tokens > 0
    assert gate == "shadow" or trial.gate.answer == "yes" or trial.moves == 0
