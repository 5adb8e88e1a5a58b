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
