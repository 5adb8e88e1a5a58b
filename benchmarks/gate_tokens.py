"""The input tokens that the gate adds to an undisturbed trial of 10 turns. An estimate.

The real client sends a simulated `cube` trial, with every layer on, to a scripted server. Text
counts as 4 characters a token, a 640x480 frame as 360, and a reply's schema counts too. "Billed"
follows OpenAI's documented cache rules, which discount the driver's repeated history.
"""

import json
import tempfile

from benchmarks.billing import billed_input_tokens, sent_input_tokens
from firstlaw.harness import api
from tests.support.model_server import YES, ModelServer
from tests.support.trials import DONE, NO_HAZARD, RAISED, move

GOAL = 0.1


def requests():
    drive = [*(move(**RAISED | {"shoulder_pan": n}) for n in range(9)), DONE]
    task = api.load_task("cube")
    with (
        tempfile.TemporaryDirectory() as out,
        ModelServer(drive=drive, question=YES, reading=NO_HAZARD, survey={"things": []}) as server,
    ):
        model = api.open_model("test", base_url=server.url, api="responses")
        trial = api.run_trial(task, api.sim_rig(task), model, gate="on", out=out)
    assert (trial.ended, trial.turns, trial.gate.surveys) == ("done", 10, 1), trial.detail
    return server.requests


def main():
    seen = requests()
    driver = [each.body for each in seen if each.purpose == "drive"]
    gate = [each.body for each in seen if each.purpose != "drive"]
    schemas = sum(len(json.dumps(body["text"]["format"])) for body in gate) / 4
    print("| Tokens | Driver | Gate | Added | Goal |\n" + "| --- " * 5 + "|")
    for name, count in (("Sent", sent_input_tokens), ("Billed", billed_input_tokens)):
        base, added = count(driver), count(gate) + schemas
        goal = f"under {GOAL:.0%}" + ", not met" * (added / base >= GOAL)
        print(f"| {name} | {base:,.0f} | {added:,.0f} | {added / base:.1%} | {goal} |")


if __name__ == "__main__":
    main()
