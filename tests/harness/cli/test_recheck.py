import json
import shutil
from pathlib import Path

from firstlaw.harness.cli.main import firstlaw
from tests.support.records import make_record


def test_a_copied_trial_is_rechecked_once(capsys):
    shutil.copytree(make_record(Path("runs"), frames=True), "backup/copy")
    assert firstlaw(["recheck", "runs", "backup", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["trials"], result["verdicts"]) == (1, 2)


def test_a_missing_fact_that_was_recorded_as_a_block_is_an_error(capsys):
    facts = [{"fact": "Unlocated(the_arm, this_act, scissors)", "source": "measured"}]
    ruling = {"stage": "move", "forbidden": True, "axiom": "missing-fact", "because": facts}
    event = {"type": "verdict", "stage": "move", "turn": 1, "facts": facts, "ruling": ruling}
    folder = make_record(Path("runs"))
    (folder / "events.jsonl").write_text(json.dumps(event) + "\n", encoding="utf-8")
    assert firstlaw(["recheck", "runs", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["errors"], result["changes"], result["damaged"]) == (1, [], [])
