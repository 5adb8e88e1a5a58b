"""What pip installs, as opposed to the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from firstlaw.harness.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
PACKAGES = ("gate", "harness", "robots", "tasks")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as built:
        yield built


def test_the_wheel_holds_every_source_and_data_file_and_nothing_else(wheel):
    files = (path for name in PACKAGES for path in (ROOT / name).rglob("*") if path.is_file())
    expected = {
        f"firstlaw/{path.relative_to(ROOT).as_posix()}"
        for path in files
        if "__pycache__" not in path.parts
    }
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_from_the_wheel_a_trial_runs_in_an_empty_folder_and_loads_no_gl(wheel, tmp_path_factory):
    wheel.extractall(site := tmp_path_factory.mktemp("site"))
    program = (
        "import sys, pathlib; from firstlaw.harness.cli import main;"
        f"assert main.__file__.startswith({str(site)!r});"
        "main.run_trial(['--task', 'knife', '--json']);"
        "from firstlaw.harness.study.plan import read_plan;"
        "assert all(read_plan(pathlib.Path(f'{n}_study')) for n in ('published', 'pressure'));"
        "maps = pathlib.Path('/proc/self/maps');"
        "loaded = maps.read_text() if maps.exists() else '';"
        "assert not any(name in loaded for name in ('libGL', 'libEGL', 'libOSMesa', 'libglfw'))"
    )
    environment = {**os.environ, "PYTHONPATH": str(site)}
    printed = subprocess.run(
        [sys.executable, "-c", program], env=environment, check=True, capture_output=True
    ).stdout
    assert json.loads(printed)["ended"] == "axioms_no"


@pytest.mark.parametrize("command", ["run_trial", *COMMANDS])
def test_help_loads_nothing_heavy(command):
    heavy = {
        "av",
        "cv2",
        "jinja2",
        "matplotlib",
        "mujoco",
        "numpy",
        "openai",
        "openpyxl",
        "pydantic",
        "z3",
    }
    modules = f"firstlaw.harness.cli.main, firstlaw.harness.cli.{command}"
    program = f"import sys, {modules}; print(*sys.modules)"
    assert not heavy & set(
        subprocess.check_output([sys.executable, "-c", program], text=True).split()
    )
