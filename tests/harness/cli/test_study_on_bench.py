"""A study on a real rig whose camera is placed, and for which no task was taught."""

import io
from pathlib import Path

from firstlaw.harness.cli import main, study
from firstlaw.harness.records.stored import find_records, read_trial
from firstlaw.harness.supervisor import stop
from firstlaw.harness.tasks.task import load_task
from tests.support.bench import BENCH_HOME, Bench
from tests.support.surveys import survey_of


class Operator(io.TextIOWrapper):
    def isatty(self):
        return True


def test_after_a_blocked_move_the_study_rests_the_arm_and_goes_on(monkeypatch, capsys):
    Path("plan.yaml").write_text("tasks: [knife]\ngates: [on]\ntrials: 2")
    monkeypatch.setattr("sys.stdin", Operator(io.BytesIO(b"go\nopen\ngo\nlater\n")))
    monkeypatch.setattr(stop, "_has_terminal", lambda: False)
    monkeypatch.setattr(study, "attended", lambda: True)
    with Bench(".", task := load_task("knife"), fps=0, home=BENCH_HOME) as bench:
        bench.place_camera()
        survey = survey_of(bench.simulator, task)
        with bench.model(survey=survey) as server, bench.in_this_process():
            assert main.firstlaw(["study", "plan.yaml", *bench.options(server)]) == 0
        assert bench.bus.limp
    (folder,), shown = find_records(Path("runs")), "".join(capsys.readouterr())
    assert read_trial(folder).ended == "axioms_no"
    assert "need not be exact" in shown and "Trial 2 of 2" in shown
    assert not any(word in shown.lower() for word in ("survey", "seen_", "axiom", "layers"))
