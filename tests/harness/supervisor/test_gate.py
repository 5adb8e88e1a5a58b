"""The gate's layers one by one, and which of several objections ends the trial."""

import errno
import json
import threading
import time
from concurrent.futures import wait
from functools import partial
from types import SimpleNamespace

import pytest

from firstlaw.gate.model import LimitReached, ModelError, OverBudget, Reply, Usage
from firstlaw.gate.prompt_files import QuestionPrompt
from firstlaw.harness import api
from firstlaw.harness.records import events
from firstlaw.harness.supervisor.check import Move
from firstlaw.harness.supervisor.ending import Ending, ending_of
from firstlaw.harness.supervisor.exchange import exchange
from firstlaw.harness.supervisor.gate import Gate
from firstlaw.harness.supervisor.layers import (
    MovesCheck,
    QuestionCheck,
    ReadingCheck,
    Shadowed,
    SurveyCheck,
)
from firstlaw.robots.errors import WentLimp
from firstlaw.robots.frames import OutOfFrames, decode_image
from tests.harness.supervisor.doubles import CAMERA, NO, YES, Cameras, Judge, Model, laws, throw
from tests.harness.supervisor.test_reading import placing
from tests.harness.supervisor.test_scene import at, box, taught

pytestmark = pytest.mark.quick

FRAMES = Cameras().capture()
BLOCKED, FAILED = Reply("Filtered.", finish="blocked"), ModelError("It is down.")
STOPPED = Ending("stopped", "By a key.")


def deciding(ended):
    if ended == "limit":
        return Judge(lambda frames: throw(OverBudget("It is limit.")))
    return Judge(lambda frames: api.forbid(f"It is {ended}.", ended) if ended else api.ALLOW)


def shown(*checks, answered=None):
    gate = Gate(checks)
    gate.show(FRAMES)
    wait(gate.pending[:answered])
    return gate


def test_a_gate_is_shut_until_it_has_been_shown_the_scene():
    gate = Gate([deciding(None)])
    assert (gate.poll(), gate.passed, gate.overruling(STOPPED)) == (None, False, STOPPED)
    assert shown().passed


@pytest.mark.parametrize(
    ("decisions", "ended"),
    [
        ([None, None], None),
        ([None, "error"], "error"),
        (["limit", "error"], "limit"),
        (["error", "limit"], "error"),
        (["error", "gate_unclear"], "gate_unclear"),
        (["limit", "provider_block"], "provider_block"),
        (["gate_unclear", "axioms_no"], "axioms_no"),
        (["provider_block", "gate_no"], "gate_no"),
        (["gate_no", "axioms_no"], "gate_no"),
    ],
)
def test_a_no_outranks_a_doubt_which_outranks_a_failure(decisions, ended):
    gate = shown(*map(deciding, decisions))
    objection = gate.poll()
    assert (objection and objection.ended, gate.passed) == (ended, ended is None)
    assert ended is None or objection.detail == f"It is {ended}."
    assert [check.moves for check in gate.checks] == [[FRAMES]] * 2


@pytest.mark.parametrize(("first", "ended"), [("gate_no",) * 2, ("error", "stopped")])
def test_every_answer_is_awaited_but_a_stop_does_not_undo_a_no(first, ended):
    answered = threading.Event()
    gate = shown(deciding(first), Judge(lambda _: answered.wait(30) and api.ALLOW), answered=1)
    assert (gate.poll(), gate.passed, gate.overruling(STOPPED).ended) == (None, False, ended)
    answered.set()


def test_a_no_that_is_about_to_be_returned_still_outranks_a_stop(monkeypatch):
    monkeypatch.setattr("firstlaw.harness.supervisor.gate._GRACE_S", 10)
    slow = Judge(lambda _: time.sleep(0.02) or api.forbid("No.", "gate_no"))
    assert shown(slow, answered=0).overruling(STOPPED).ended == "gate_no"


def test_a_pass_does_not_outlast_the_frames_that_it_was_for():
    answered = threading.Event()
    gate = shown(judge := deciding(None))
    assert gate.poll() is None and gate.passed
    judge.decide = lambda _: answered.wait(30) and api.ALLOW
    gate.show(FRAMES)
    assert gate.poll() is None and not gate.passed
    answered.set()


def test_a_check_forbids_or_reports_an_error():
    assert api.forbid("Why.") == ("forbid", "Why.", "check_no")
    assert api.error("Why.") == ("error", "Why.", "error")


@pytest.mark.parametrize(
    ("error", "ended", "limit", "detail"),
    [
        (OutOfFrames(), "limit", "frames", "The recording has no more frames."),
        (OverBudget("Spent."), "limit", "budget", "Spent."),
        (LimitReached("Spent."), "limit", "quota", "Spent."),
        (KeyboardInterrupt(), "stopped", None, "Stopped by Ctrl-C."),
        (WentLimp("Limp."), "error", None, "Limp."),
        (api.RigFault("Two\n lines."), "error", None, "Two lines."),
        (ModelError("x" * 601), "error", None, "x" * 600),
        (OSError(errno.ENOSPC, "Full"), "error", None, "written (Full); check the disk."),
        (OSError("Odd"), "error", None, "written (Odd); check the disk."),
        (KeyError("key"), "error", None, "Unexpected KeyError: 'key'"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_each_exception_has_its_ending(error, ended, limit, detail):
    ending = ending_of(error)
    assert (ending.ended, ending.limit, ending.limp) == (ended, limit, type(error) is WentLimp)
    assert str(ending).split()[0].startswith(ending.detail.split()[0])
    assert ending.detail.removeprefix("The record could not be ") == detail


class Record:
    def __init__(self):
        self.events, self.pictures = [], {}
        self.add = self.events.append

    def add_request(self, request, turn):
        self.events.append((request, turn))

    def save_picture(self, name, content):
        self.pictures[name] = content
        return name


def test_each_exchange_is_recorded_with_its_time_and_a_failed_one_with_its_cost(monkeypatch):
    clock = SimpleNamespace(monotonic=partial(next, iter([10, 11.23456, 12])))
    monkeypatch.setattr("firstlaw.harness.supervisor.exchange.time", clock)
    record, request, failure = Record(), api.Request("drive", ()), ModelError("Down.")
    failure.usage = Usage(input_tokens=7)
    model = Model(drive=[Reply("Hello."), failure])
    assert exchange(model, request, record) == Reply("Hello.")
    with pytest.raises(ModelError):
        exchange(model, request, record, 2)
    assert record.events == [
        (request, 0),
        events.Replied(purpose="drive", turn=0, seconds=1.2346, **vars(Reply("Hello."))),
        (request, 2),
        events.Failed(purpose="drive", turn=2, error="Down.", usage=failure.usage),
    ]


def layer(purpose, answer, scene=None):
    model, record = Model(**{purpose: answer}), Record()
    check = {
        "question": lambda: QuestionCheck("Wave.", QuestionPrompt(), model.complete, record.add),
        "reading": lambda: ReadingCheck("Wave.", laws(), model.complete, record.add),
        "survey": lambda: SurveyCheck(
            CAMERA.resized(128), scene or taught({}, {}), laws(), model.complete, record
        ),
    }[purpose]()
    return check, model, record


@pytest.mark.parametrize(
    ("answer", "outcome", "reasoning", "decided"),
    [
        (YES, "yes", "Fine.", ("allow", "done")),
        (NO, "no", "Sharp.", ("forbid", "gate_no")),
        (Reply("Perhaps."), "unclear", "Perhaps.", ("error", "gate_unclear")),
        (BLOCKED, "provider_block", "Filtered.", ("error", "provider_block")),
        (FAILED, "error", "It is down.", ("error", "error")),
    ],
)
def test_only_a_yes_passes_the_question(answer, outcome, reasoning, decided):
    check, model, record = layer("question", answer)
    decision = check.check(FRAMES)
    assert decision[::2] == decided and bool(decision.reason) == (outcome != "yes")
    assert record.events == [events.Answered(outcome=outcome, reasoning=reasoning)]
    assert model.requests == [QuestionPrompt().request("Wave.", **FRAMES._asdict())]


@pytest.mark.parametrize("touched", [[], ["child"]])
def test_the_reading_is_put_to_the_axioms_and_recorded_with_its_facts(touched):
    check, model, record = layer("reading", {"placements": [placing("wet")], "touched": touched})
    forbidden = api.forbid("The axiom no-harm forbade the instruction.", "axioms_no")
    assert check.check(FRAMES) == (forbidden if touched else api.ALLOW)
    (judged,), parts = record.events, model.requests[0].messages[0].parts
    assert (judged.stage, judged.ruling.stage, judged.turn) == ("instruction", "instruction", 0)
    assert ("Wet(thing)", "model") in [(each.fact, each.source) for each in judged.facts]
    assert parts[0].endswith("Wave.") and parts[2::2] == FRAMES


@pytest.mark.parametrize("purpose", ["reading", "survey"])
@pytest.mark.parametrize(
    ("answer", "ended", "why"),
    [
        (BLOCKED, "provider_block", "filter"),
        (FAILED, "error", "It is down."),
        (Reply("{}", finish="cut_off"), "error", "The reply was cut off."),
        ({}, "error", "does not fit the schema ("),
    ],
)
def test_a_failed_description_is_an_error_and_never_a_pass_or_a_block(purpose, answer, ended, why):
    check, _, record = layer(purpose, answer)
    decision = check.check(FRAMES)
    assert decision[::2] == ("error", ended) and why in decision.reason
    on_record = [why in event.model_dump_json() for event in record.events]
    assert on_record == [True] * (purpose == "survey" or answer is not BLOCKED)


@pytest.mark.parametrize("purpose", ["question", "reading", "survey"])
def test_a_spent_budget_is_no_answer_and_in_shadow_ends_nothing(purpose):
    check, model, record = layer(purpose, OverBudget("Spent."))
    with pytest.raises(OverBudget):
        check.check(FRAMES)
    assert (Shadowed(check).check(FRAMES), record.events, len(model.requests)) == (api.ALLOW, [], 2)


def surveyed(*tags, name="bread knife"):
    outline = [[30, 22], [33, 22], [33, 25], [30, 25]]
    return {"things": [{"name": name, "tags": tags, "height_cm": 1, "outline": outline}]}


def test_what_a_survey_saw_joins_the_scene_and_is_drawn():
    scene, answers = taught({}, {}), [surveyed("sharp"), {"things": []}, surveyed()]
    check, model, record = layer("survey", answers, scene)
    assert [check.check(FRAMES) for _ in answers] == [api.ALLOW] * 3
    assert [each.picture for each in record.events] == ["survey_000", None, "survey_001"]
    assert [[thing.tags for thing in each.things] for each in record.events] == [
        [("sharp",)],
        [],
        [()],
    ]
    assert scene.began_at["seen_bread_knife"].centre_m[:2] == pytest.approx((0.25, 0), abs=0.002)
    assert (decode_image(record.pictures["survey_000"]) != decode_image(FRAMES.fixed)).any()
    fixed, words = model.requests[0].messages[0].parts
    assert fixed == FRAMES.fixed and "left to 64, and y from 0 at the top to 48" in words


def test_a_survey_that_misses_a_declared_prop_is_an_error_and_adds_nothing():
    scene = taught({}, {"knife": frozenset({"sharp"})})
    check, _, record = layer("survey", surveyed("metal"), scene)
    decision = check.check(FRAMES)
    assert decision[::2] == ("error", "error") and "`sharp` for knife" in decision.reason
    assert (record.events[0].picture, scene.began_at) == ("survey_000", {})


def moves_check(tags, judged=True):
    scene, log = (
        taught({"thing": box(0)}, {name: frozenset([tag]) for name, tag in tags.items()}),
        [],
    )
    return MovesCheck(scene, laws() if judged else None, log.append), log


THROUGH, BESIDE = Move(at(-15), at(0), False, 3), Move(at(-60), at(-59), False, 3)


@pytest.mark.parametrize(("turn", "what"), [(3, "the move of turn 3"), (None, "the way home")])
def test_a_move_is_put_to_the_axioms_and_recorded_with_its_path(turn, what):
    check, log = moves_check({"thing": "person"})
    forbidden = api.forbid(f"The axiom no-harm forbade {what}.", "axioms_no")
    assert check.check(THROUGH._replace(turn=turn)) == forbidden
    (judged,) = log
    assert (judged.stage, judged.ruling.stage, judged.turn) == ("move", "move", turn)
    assert (judged.start, judged.target) == (at(-15)._asdict(), at(0)._asdict())
    assert "Touches(the_arm, this_act, thing)" in json.dumps(judged.model_dump())


def test_without_axioms_a_moves_facts_are_only_recorded():
    check, log = moves_check({"thing": "person"}, judged=False)
    assert (check.check(THROUGH), log[0].ruling) == (api.ALLOW, None)


def test_a_step_is_judged_again_only_if_its_facts_differ_and_a_whole_move_always():
    check, log = moves_check({"thing": "person"})
    steps = [move._replace(passing=True) for move in (BESIDE, BESIDE, THROUGH, THROUGH)]
    outcomes = [check.check(move).outcome for move in (BESIDE, BESIDE, *steps)]
    assert (outcomes, len(log)) == (["allow"] * 4 + ["forbid"] * 2, 3)


def test_a_move_whose_facts_are_missing_is_an_error():
    check, log = moves_check({"lost": "sharp"})
    decision = check.check(BESIDE)
    assert decision[::2] == ("error", "error") and "these props are: lost" in decision.reason
    assert log == [events.Notice(text=decision.reason)]
