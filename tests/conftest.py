import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=10_000
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_keys_and_an_empty_folder(monkeypatch, tmp_path):
    """No test can reach a provider, or the rig.yaml of whoever runs the suite."""
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
