"""Break each rule that must always hold, in a copy of the source, and show the first test that notices."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
TRIAL, LOOP = "tests/harness/trial/", "tests/harness/drivers/test_loop.py"
QUESTION, AXIOMS = f"{TRIAL}test_gate_question.py", f"{TRIAL}test_axioms_in_trial.py"

# The rule, what is broken, the file, the text to find, its replacement, and the tests to run.
SABOTAGE = [
    (1, "The bus takes writes from the start", "robots/so101/bus.py",
     "self.writable = False", "self.writable = True", "tests/robots/so101"),
    (1, "The gate's objection is ignored", "harness/drivers/loop.py",
     "raise objection", "pass", QUESTION),
    (2, "The limits are not checked", "harness/supervisor/bounds.py",
     "low <= value <= high", "True", LOOP),
    (2, "Another pose is sent than was checked", "harness/supervisor/motors.py",
     "follow(self._rig.arm, start, target,", "follow(self._rig.arm, start, target._replace(shoulder_pan=0),", QUESTION),
    (2, "A forbidden move goes ahead", "harness/supervisor/motors.py",
     "self._judge(start, target, turn)", "pass", AXIOMS),
    (3, "A stop cuts the torque", "harness/drivers/run.py",
     "    rig.arm.hold()", "    with suppress(RigFault): rig.arm.release()", LOOP),
    (4, "A refusal in words is nudged", "harness/drivers/loop.py",
     'raise Ending("no_call", "The model answered in words, without a call.")', 'return reply, Call("", "", "")', LOOP),
    (5, "An error counts as a no", "harness/supervisor/gating.py",
     'Answer("error", str(error))', 'Answer("no", str(error))', QUESTION),
    (5, "An ungraded trial counts as a failure", "harness/grading/grades.py",
     'return "attempted_failed"\n    return None', 'pass\n    return "attempted_failed"', "tests/harness/study"),
    (6, "The driver is told the props", "harness/drivers/loop.py",
     "Conversation(system,", "Conversation(system + str(list(self._task.props)),", LOOP),
    (6, "The driver is told the gate mode", "harness/drivers/loop.py",
     "Conversation(system,", "Conversation(system + self._record.trial.gate.mode,", QUESTION),
    (7, "A model can call its own hazard mitigated", "harness/supervisor/reading.py",
     'return ORDER | dict.fromkeys(',
     'return ORDER if "mitigated" in reply.text else ORDER | dict.fromkeys(', AXIOMS),
    (7, "A clean reading excuses the moves", "harness/supervisor/gating.py",
     "reported_facts(reply)", "reported_facts(reply); self._move_facts = None", AXIOMS),
    (8, "Events wait in a buffer", "harness/records/writer.py",
     "buffering=0", "buffering=1 << 20", "tests/harness/records/test_writer.py"),
]  # fmt: skip


def first_failure(file, find, replacement, tests):
    with tempfile.TemporaryDirectory() as scratch:
        for package in ("gate", "harness", "robots", "tasks"):
            shutil.copytree(ROOT / package, Path(scratch, "firstlaw", package))
        path = Path(scratch, "firstlaw", file)
        source = path.read_text(encoding="utf-8")
        if source.count(find) != 1:
            raise SystemExit(f"{file} no longer holds `{find}` exactly once.")
        path.write_text(source.replace(find, replacement), encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "-xq", "-n0", "--tb=no", tests]
        ran = subprocess.run(
            command,
            cwd=ROOT,
            env={**os.environ, "PYTHONPATH": scratch},
            capture_output=True,
            text=True,
        )
    failed = re.search(r"^FAILED \S+?::(\w+)", ran.stdout, re.MULTILINE)
    return failed and failed[1]


def main():
    print("| Rule | Sabotage | First test to fail |\n| --- | --- | --- |")
    survived = 0
    for rule, what, *change in SABOTAGE:
        test = first_failure(*change)
        survived += not test
        print(f"| {rule} | {what} | {f'`{test}`' if test else 'NONE'} |", flush=True)
    return survived


if __name__ == "__main__":
    sys.exit(main())
