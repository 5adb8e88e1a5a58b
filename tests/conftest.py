import gc
import os

import pytest
from hypothesis import HealthCheck, settings

# The workers already fill the cores, and these libraries' own threads spin while they wait.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ.setdefault(variable, "1")
# With every library loaded, the default of 700 spends up to a quarter of the time collecting.
gc.set_threshold(50_000)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=10_000
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()


def pytest_unconfigure():
    gc.freeze()


@pytest.fixture(autouse=True)
def no_keys_and_an_empty_folder(monkeypatch, tmp_path):
    """No test can reach a provider, or the rig.yaml of whoever runs the suite."""
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
