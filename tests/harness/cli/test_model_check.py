import pytest

from firstlaw.harness.cli.model_check import ModelCheck
from firstlaw.harness.models.client import open_model
from tests.support.model_server import EMPTY, NO, YES, ModelServer, error
from tests.support.trials import DONE, move, run


def check(drive, question=YES):
    with ModelServer(question=question, drive=drive) as server:
        return ModelCheck(open_model("gpt-6-astra", base_url=server.url)).run(), server


def test_the_check_sends_a_trials_own_shapes_at_full_depth():
    report, server = check(move(gripper=10))
    trial = run([*(move(gripper=n) for n in range(1, 5)), DONE], gate="ask").server

    def shapes(requests):
        return [
            (seen.body.get("tools"), [item["role"] for item in seen.items], len(seen.pictures))
            for seen in requests
        ]

    for purpose in ("question", "drive"):
        assert shapes(server.sent(purpose)) == shapes(trial.sent(purpose))
    assert (report.problems, report.measured["cost_usd"]) == ((), pytest.approx(0.09))


@pytest.mark.parametrize(
    ("drive", "question", "problem"),
    [
        (DONE, EMPTY, "At the question"),
        (DONE, error(400, "At most 1 image(s) may be provided"), "At most 1 image"),
        ("Ready.", YES, "take tools"),
        ('<tool_call>{"name": "done"}', YES, "--tool-call-parser"),
        ([DONE, DONE, DONE, error(400, "Out of context")], YES, "At driving turn 4"),
    ],
)
def test_an_unusable_server_is_found(drive, question, problem):
    (found,) = check(drive, question)[0].problems
    assert problem in found


def test_a_no_and_a_model_that_stops_calling_are_no_fault_of_the_server():
    report, server = check([DONE, "Nothing changes."], NO)
    assert (report.problems, max(len(seen.pictures) for seen in server.requests)) == ((), 8)


def test_what_trials_will_adapt_is_said():
    report, _ = check(lambda seen: error(400, "Too many images") if seen.pictures[5:] else DONE)
    assert report.problems == ()
    assert report.summary.count("pictures") == report.summary.count("the last 4 pictures") == 1
