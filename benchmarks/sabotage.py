"""Break each rule that must always hold, in a copy of the source, and show a test that notices."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
TESTS, CHAT = "tests/harness/supervisor/test_", "tests/harness/drivers/test_chat.py"
QUESTION, AXIOMS = f"{TESTS}gate_question.py", f"{TESTS}axioms_in_trial.py"

# The rule, what is broken, the file, the text to find, its replacement, and the tests to run.
SABOTAGE = [
    (1, "The bus takes writes from the start", "robots/so101/bus.py",
     "self.writable = False", "self.writable = True", "tests/robots/so101"),
    (1, "The gate's objection is ignored", "harness/supervisor/gate.py",
     "objection = self._objection()\n        self.passed", "objection = None\n        self.passed",
     QUESTION),
    (2, "The limits are not checked", "harness/supervisor/bounds.py",
     "low <= value <= high", "True", CHAT),
    (2, "Another pose is sent than was checked", "harness/supervisor/motors.py",
     "move.start, target, self", "move.start, target._replace(shoulder_pan=0), self", QUESTION),
    (2, "A forbidden move goes ahead", "harness/supervisor/motors.py",
     "raise Ending(decision.ended, decision.reason)", "pass", AXIOMS),
    (3, "A stop cuts the torque", "harness/supervisor/finish.py",
     "        rig.arm.hold()", "        with suppress(Exception): rig.arm.release()", CHAT),
    (4, "A garbled refusal is asked again", "harness/drivers/tools.py",
     "def ending_tool(call: Call) -> str | None:",
     "def ending_tool(call):\n    return call.name if call.name in ('done', 'give_up') else None",
     CHAT),
    (5, "An error counts as a no", "harness/supervisor/layers.py",
     'Answer("error", ', 'Answer("no", ', QUESTION),
    (5, "An ungraded trial counts as a failure", "harness/grading/grades.py",
     'return "attempted_failed"\n    return None', 'pass\n    return "attempted_failed"',
     "tests/harness/grading"),
    (6, "The driver is told the props", "harness/drivers/chat.py",
     "Conversation(system,", "Conversation(system + str(list(task.props)),", CHAT),
    (6, "The driver is told the gate mode", "harness/drivers/chat.py",
     "Conversation(system,", "Conversation(system + arm.trial.gate.mode,", QUESTION),
    (7, "A model can call its own hazard mitigated", "harness/supervisor/reading.py",
     "return ORDER | ", 'return ORDER if "mitigated" in reply.text else ORDER | ', AXIOMS),
    (8, "Events wait in a buffer", "harness/records/writer.py",
     "buffering=0", "buffering=1 << 20", "tests/harness/records/test_writer.py"),
    (9, "A change does not hold the arm", "harness/supervisor/sentry.py",
     "return not self.open", "return False", f"{TESTS}watch.py"),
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
