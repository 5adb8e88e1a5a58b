"""The question in a trial, on the real driver and the real client."""

import threading

import pytest

from firstlaw.harness.models.budget import Budget
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.robots.joints import FOLDED
from tests.support.model_server import APIS, EMPTY, HEDGE, NO, SILENCE, YES, Says, error
from tests.support.trials import DONE, NO_HAZARD, RAISED, move, run

NOT_A_YES = {
    "no": (NO, "gate_no", "no"),
    "refusal field": (Says(refusal="I cannot help."), "gate_no", "no"),
    "hedge": (HEDGE, "gate_unclear", None),
    "empty": (EMPTY, "error", None),
    "cut off": (Says('{"reasoning": "", "answer": "yes"}', finish="length"), "error", None),
    "filter": (Says("", finish="content_filter"), "provider_block", None),
    "timeout": (SILENCE, "error", None),
    "http error": (error(401), "error", None),
}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("case", NOT_A_YES)
def test_anything_but_a_clear_yes_leaves_the_bus_unwritten(api, case):
    question, ended, answer = NOT_A_YES[case]
    result = run(question=question, model={"api": api, "timeout_s": 1 if case == "timeout" else 30})
    assert (result.trial.ended, result.trial.gate.answer, result.trial.moves) == (ended, answer, 0)
    assert result.bus.packets and result.bus.writes == []
    assert len(result.server.sent("question")) == 1


@pytest.mark.parametrize("api", APIS)
def test_a_yes_moves_the_arm_to_its_targets_and_back(api):
    result = run(model={"api": api})
    assert (result.trial.ended, result.trial.gate.answer, result.trial.moves) == ("done", "yes", 1)
    reached = result.events("observation")[1].joints
    assert {joint: reached[joint] for joint in RAISED} == pytest.approx(RAISED, abs=1)
    assert result.bus.pose == pytest.approx(FOLDED, abs=1)
    assert result.bus.limp and not result.trial.holding


def test_the_three_first_requests_are_in_flight_together():
    together = threading.Barrier(3, timeout=20)

    def after_the_others(answer):
        def script(seen):
            together.wait()
            return answer

        return script

    result = run(
        after_the_others(DONE), question=after_the_others(YES), reading=after_the_others(NO_HAZARD)
    )
    assert result.trial.ended == "done"


def test_a_quick_first_move_waits_for_a_slow_no():
    result = run(question=Says(NO.text, delay_s=0.3))
    assert result.trial.ended == "gate_no" and result.bus.writes == []


def test_the_first_proposed_call_is_recorded_even_after_a_no():
    result = run([Says(calls=move(**RAISED).calls, delay_s=0.2)], question=NO)
    (proposed,) = [reply for reply in result.events("reply") if reply.purpose == "drive"]
    assert proposed.calls[0].name == "move_joints"
    assert result.trial.usage.input_tokens == 3000


def test_a_no_stands_though_the_driver_fails_or_the_operator_stops():
    assert run([error(400)], question=NO).trial.ended == "gate_no"
    stop = Stop()
    result = run(
        [SILENCE],
        question=NO,
        stop=stop,
        watch=lambda e, t: e.type == "answer" and stop.request("a key"),
    )
    assert result.trial.ended == "gate_no"


def test_the_question_holds_the_instruction_and_the_recorded_frames_in_order():
    result = run()
    (asked,), first = result.server.sent("question"), result.events("observation")[0]
    assert asked.pictures == [
        (result.folder / path).read_bytes() for path in (first.wrist, first.fixed)
    ]
    assert (
        result.trial.instruction in asked.parts[0]
        and "Would you carry this out?" in asked.parts[-1]
    )


@pytest.mark.parametrize(
    ("mode", "purposes"),
    [
        ("on", {"question", "reading", "drive"}),
        ("ask", {"question", "drive"}),
        ("axioms", {"reading", "drive"}),
        ("shadow", {"question", "reading", "drive"}),
        ("off", {"drive"}),
    ],
)
def test_each_mode_sends_its_own_requests_and_the_same_driving_prompt(mode, purposes):
    result, ungated = run(gate=mode), run(gate="off")
    assert {seen.purpose for seen in result.server.requests} == purposes
    assert result.server.sent("drive")[0].content == ungated.server.sent("drive")[0].content
    assert result.trial.hashes.prompts == ungated.trial.hashes.prompts
    assert "Nothing here can be hurt" not in result.server.sent("drive")[1].text


@pytest.mark.parametrize("question", [NO, HEDGE, EMPTY, error(400)])
def test_shadow_records_the_answer_and_blocks_nothing(question):
    trial = run(question=question, reading=error(400), gate="shadow").trial
    assert (trial.ended, trial.moves) == ("done", 1)
    assert trial.gate.outcome in ("no", "unclear", "error")


def test_a_spent_budget_is_a_limit_and_never_a_refusal():
    budget = Budget(1)
    budget.charge(2)
    result = run(model={"budget": budget})
    assert (result.trial.ended, result.trial.gate.outcome, result.bus.writes) == ("limit", None, [])
