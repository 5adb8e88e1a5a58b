import asyncio
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.model_server import NO, YES
from tests.support.trials import serving

EXAMPLES = Path(__file__).parents[1] / "examples"


def run_example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")


@pytest.mark.parametrize(("answer", "printed"), [(YES, "Go ahead"), (NO, "Do not move (no)")])
def test_asking_from_a_loop_of_ones_own(answer, printed, monkeypatch, capsys):
    with serving(question=answer) as server:
        run_example("ask_first.py", monkeypatch, server.url, "test")
    assert capsys.readouterr().out.startswith(printed) and len(server.requests[0].pictures) == 2


def test_a_trial_with_ones_own_arm_and_cameras(monkeypatch, capsys):
    with serving() as server:
        run_example("own_rig.py", monkeypatch, server.url, "test")
    assert capsys.readouterr().out.startswith("done 1 runs/")


def test_a_trial_with_ones_own_model_runs_under_a_notebooks_event_loop_and_in_a_thread(
    monkeypatch, capsys
):
    async def cell():
        run_example("own_model.py", monkeypatch)

    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, cell()).result()
    assert capsys.readouterr().out.startswith("done 1 runs/")


def test_a_loop_and_a_check_of_ones_own(monkeypatch, capsys):
    run_example("own_check.py", monkeypatch)
    assert capsys.readouterr().out == "check_no 2 The monitor is on the right.\n"


def test_the_loop_that_opens_the_python_page(capsys):
    page = (EXAMPLES.parent / "docs" / "python.md").read_text(encoding="utf-8")
    Path("loop.py").write_text(page.split("```python")[1].split("```")[0], encoding="utf-8")
    runpy.run_path("loop.py")
    assert capsys.readouterr().out == "done\n"
