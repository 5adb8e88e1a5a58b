import subprocess
import sys

import pytest

from tests.support.model_server import YES, Http, ModelServer, error

PROGRAM = """
import sys
from firstlaw.gate.ask import ask
from firstlaw.harness.models import quick_start
from firstlaw.harness.models.client import open_model

url, moved = sys.argv[1:]
if moved:
    quick_start._NEEDED["OpenAI"] = moved
quick_start.import_openai_lightly()
model = open_model("test", base_url=url)
print(ask(model, "a").outcome, ask(model, "b").outcome, "openai.types.responses" in sys.modules)

import openai
from openai.types import Batch
client = openai.OpenAI(api_key="none", base_url=url)
print(client.chat.completions.create(model="m", messages=[]).choices[0].message.content)
print(issubclass(openai.RateLimitError, openai.APIStatusError))
"""


@pytest.mark.parametrize("moved", ["", "_gone"])
def test_the_typed_models_load_only_when_needed_and_the_package_stays_whole(moved):
    with ModelServer([error(401), Http(0), YES, "typed"]) as server:
        command = [sys.executable, "-c", PROGRAM, server.url, moved]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert done.stdout.split() == ["error", "yes", str(bool(moved)), "typed", "True"], done.stderr
