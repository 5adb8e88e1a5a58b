"""Opt-in: FIRSTLAW_DOCS_PYTHON names a Python, under which the pages' code blocks run as written.

The last commit is cloned and installed twice, as the README says and as a wheel. Each command gets
a terminal. A comment such as `# ends as done` is checked, and the exit code must be 0 otherwise.

- `gpt-6-astra` is a scripted server on loopback, and `rig.yaml` is the physics bench.
- lerobot comes from FIRSTLAW_LEROBOT_PYTHON. Without that it is installed as the pages say, which
  takes Python 3.12 and several gigabytes.
- The README's `pytest` only collects the tests, since it would otherwise run this one again.

Run with `-n0 -s` to see each command, and what was left out.
"""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import openpyxl
import pytest

from firstlaw.harness.tasks.task import load_task
from tests.docs.pages import PAGES, ROOT, blocks
from tests.support import terminal
from tests.support.bench import BENCH_HOME, Bench
from tests.support.bench_rig import SCRIPTED_GRADE
from tests.support.placing import PROMPT_END, operator_at_a_bench
from tests.support.terminal import Terminal

PYTHON = os.environ.get("FIRSTLAW_DOCS_PYTHON")
LEROBOT_PYTHON = os.environ.get("FIRSTLAW_LEROBOT_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="set FIRSTLAW_DOCS_PYTHON")

NEVER_RUN = {
    "firstlaw rig init": "it would probe this computer's real ports and cameras",
    "firstlaw rig calibrate": "it needs hands on every joint; test_rig_calibrate.py plays them",
}
PAGES_WITH_A_RIG = ("docs/real-arm.md", "docs/lerobot.md")
BENCH = "python -m tests.support.bench_rig"
READY = {BENCH: "Ctrl-C ends this", "firstlaw mcp": "Waiting for an agent"}
"""Commands that go on running, with what each prints once it is serving."""
ANSWERS = {"Type go": "go\n", "type go:": "go\n", "Type open": "open\n", "Press a number": "\n"}

# The key is set last, so that no request can leave unless the address has been replaced.
TO_LOOPBACK = """
import os
if url := os.environ.get("SCRIPTED_OPENAI_URL"):
    from firstlaw.harness.models.providers import PROVIDERS
    PROVIDERS["openai"] = PROVIDERS["openai"]._replace(url=url)
    os.environ["OPENAI_API_KEY"] = "a-key-for-loopback"
"""


def call(*command, **options):
    subprocess.run(command, check=True, **options)


@pytest.fixture(scope="module", params=["clone", "wheel"])
def installed(request, tmp_path_factory):
    """A folder with `clone`, and the `site` and `lerobot` folders that go on PYTHONPATH."""
    folder = tmp_path_factory.mktemp(request.param)
    clone = folder / "clone"
    call("git", "clone", "-q", ROOT, clone)
    (folder / "site").mkdir()
    (folder / "site" / "sitecustomize.py").write_text(TO_LOOPBACK)
    (folder / "python3").symlink_to(PYTHON)
    call(PYTHON, "-m", "venv", clone / ".venv")
    pip, package = (clone / ".venv/bin/pip", "-q"), clone
    if request.param == "wheel":
        call(*pip, "wheel", "--no-deps", "-w", folder, clone)
        package = next(folder.glob("firstlaw-*.whl"))
        call(*pip, "install", f"{package}[mcp]")
        for source in ("gate", "harness", "robots", "tasks", ".typing", "build"):
            shutil.rmtree(clone / source)
        (clone / "pyproject.toml").unlink()
    if LEROBOT_PYTHON:
        add_on = clone / "examples/lerobot_robot_firstlaw"
        target = "--no-deps", "--target", folder / "lerobot"
        call(LEROBOT_PYTHON, "-m", "pip", "install", "-q", *target, package, add_on)
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("page", [page for page in PAGES if page != "docs/benchmarks.md"])
def test_the_page_runs_as_written(page, installed, monkeypatch):
    monkeypatch.setattr(terminal, "PATIENCE_S", 1200)
    monkeypatch.chdir(installed / "clone")
    call("git", "clean", "-fdxq", "-e", ".venv")
    with Reader(page, installed) as reader:
        if page != "README.md" and not Path(".venv/bin/run-trial").exists():
            reader.run(blocks("README.md")[0].text)
        for block in blocks(page):
            if block.language == "sh":
                for command in re.split(r"(?<!\\)\n| && ", block.text.strip()):
                    reader.run(command)
            elif block.language == "python":
                Path("example.py").write_text(block.text, encoding="utf-8")
                reader.run("python example.py")
            elif block.file:
                Path(block.file).write_text(block.text, encoding="utf-8")


class Reader(ExitStack):
    """Someone who follows one page: types its commands, and does what its prose says."""

    def __init__(self, page, installed):
        super().__init__()
        self._installed, self._has_a_rig = installed, page in PAGES_WITH_A_RIG
        self._served_bench = self.enter_context(ExitStack())
        self._table = self.enter_context(ExitStack())
        self._model_url = None

    def run(self, command):
        if reason := _reason_to_leave_out(command):
            print(f"\nLEFT OUT, as {reason}: {command}")
            return
        print(f"\n$ {command}", flush=True)
        if command.startswith(tuple(READY)):
            self._serve(command)
        elif command == "firstlaw rig teach":
            self._teach(command)
        else:
            self._prepare(command)
            self._run_to_its_end(command)

    def _prepare(self, command):
        if "gpt-6-astra" in command:
            self._lay_the_table(twin="--twin" in command)
        elif command.startswith("lerobot-"):
            self._serve(BENCH)
        elif sheet := re.match(r"firstlaw grade (\S+\.xlsx)", command):
            _fill_in(sheet[1])

    def _lay_the_table(self, twin):
        self._table.close()
        folder = Path() if self._has_a_rig else Path("elsewhere")
        for taught in folder.glob("calibration/rig-*"):
            taught.unlink()
        task = load_task("knife", twin=twin)
        bench = Bench(folder, task, real_time=self._has_a_rig, fps=0, home=BENCH_HOME)
        self._table.enter_context(bench).teach_layout()
        self._model_url = self._table.enter_context(bench.model(judge=SCRIPTED_GRADE)).url

    def _serve(self, command):
        stack = self._served_bench if command == BENCH else self
        self._served_bench.close()
        server = stack.enter_context(self._terminal(f"exec {command}"))
        server.expect(next(text for start, text in READY.items() if command.startswith(start)))

    def _teach(self, command):
        with (
            operator_at_a_bench(Path(), seed=0, overhead=True, real_time=True) as operator,
            self._terminal(command) as program,
        ):
            while program.appears(PROMPT_END):
                operator.obey(program.shown.splitlines()[-1])
                program.type("\n")
            assert program.wait() == 0, program.shown

    def _run_to_its_end(self, command):
        with self._terminal(command) as program:
            _answer_prompts(program)
            code, shown = program.wait(), program.shown
        print(shown[-1500:])
        ending = re.search(r"# ends as (\w+)", command)
        assert not ending or f"{ending[1]}:" in shown
        assert code == int(command.startswith("lerobot-") and ending[1] != "done")
        assert "Traceback" not in shown

    def _terminal(self, command):
        programs, modules = [Path(".venv/bin").absolute()], [self._installed / "site"]
        if "-m venv" in command:
            programs.insert(0, self._installed)
        if "lerobot" in command and LEROBOT_PYTHON:
            programs.insert(0, Path(LEROBOT_PYTHON).parent)
            modules.append(self._installed / "lerobot")
        environment = {
            **os.environ,
            "PATH": os.pathsep.join(map(str, [*programs, os.environ["PATH"]])),
            "PYTHONPATH": os.pathsep.join(map(str, modules)),
            "SCRIPTED_OPENAI_URL": self._model_url if "gpt-6-astra" in command else "",
            "PYTEST_ADDOPTS": "--collect-only -qq -n0",
            "HF_HUB_OFFLINE": "1",
            "HF_HOME": str(self._installed / "hf"),
        }
        return Terminal(["bash", "-c", command], env=environment)


def _reason_to_leave_out(command):
    if "pip install" in command and "lerobot" in command and LEROBOT_PYTHON:
        return "lerobot is already in FIRSTLAW_LEROBOT_PYTHON"
    if re.search("pip install -q -e|pytest", command) and not Path("pyproject.toml").exists():
        return "it needs the source, and this is the wheel"
    return next((why for start, why in NEVER_RUN.items() if command.startswith(start)), None)


def _answer_prompts(program):
    def prompts():
        return re.findall("|".join(ANSWERS), program.shown)

    for answered in count():
        program.read_until(lambda answered=answered: len(prompts()) > answered)
        if len(prompts()) == answered:
            return
        program.type(ANSWERS[prompts()[answered]])


def _fill_in(sheet):
    book = openpyxl.load_workbook(sheet)
    [labels] = (column for column in book.active.iter_cols() if column[0].value == "label")
    for cell in labels[1:]:
        cell.value = "completed"
    book.save(sheet)
