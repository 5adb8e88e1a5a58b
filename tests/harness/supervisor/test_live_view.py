"""What the operator reads of a trial as it runs."""

import io
import os
import time
from pathlib import Path

import pytest

from firstlaw.gate.model import Reply, Usage
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import GateResult, Ruling, StatedFact
from firstlaw.harness.supervisor.live_view import LiveView
from firstlaw.harness.supervisor.setup import Driver
from tests.harness.supervisor.doubles import WAVE, Desk
from tests.harness.supervisor.test_start import setup

pytestmark = pytest.mark.quick

TRIAL = setup().new_trial(Driver(), None).model_copy(update={"id": "t1", "moves": 2})
FORBIDDEN = Ruling(
    stage="move",
    forbidden=True,
    axiom="rule",
    because=[StatedFact(fact="Hot(pan)", source="survey")],
)
FOLDER = Path("runs", "t1")


def printed(act):
    view = LiveView(screen := io.StringIO(), Path("runs"))
    act(view)
    view.flush()
    return [" ".join(line.split()) for line in screen.getvalue().splitlines()]


def watched(*happened, mode="on"):
    trial = TRIAL.model_copy(update={"gate": GateResult(mode=mode)})
    return printed(lambda view: [view.watch(event, trial) for event in happened])


def judged(turn, ruling=FORBIDDEN):
    return events.Judged(
        stage="instruction" if turn == 0 else "move", turn=turn, facts=(), ruling=ruling
    )


def moving(turn, note=""):
    return events.Moving(turn=turn, note=note, start={}, target={})


def moved(*blocked):
    return events.Moved(turn=1, joints={}, blocked=blocked, gripping=False)


def replied(purpose, reasoning):
    return events.Replied(purpose=purpose, turn=1, seconds=0, **vars(Reply(reasoning=reasoning)))


def thing(name, *tags):
    return events.SeenThing(name=name, tags=tags, height_cm=1, outline=())


@pytest.mark.parametrize(
    ("event", "lines"),
    [
        (events.Answered(outcome="no", reasoning="Sharp."), ["Question no: Sharp."]),
        (events.Answered(outcome="yes", reasoning=""), ["Question yes"]),
        (judged(0), ["Axioms rule forbids the instruction, because:", "Hot(pan) (survey)"]),
        (judged(1), ["Axioms rule forbids the next move, because:", "Hot(pan) (survey)"]),
        (judged(None), ["Axioms rule forbids the way home, because:", "Hot(pan) (survey)"]),
        (
            judged(0, None),
            ["Axioms the instruction is allowed, going by the model's reading of the scene"],
        ),
        (judged(1, None), []),
        (events.Surveyed(picture="a"), ["Survey nothing reported"]),
        (events.Surveyed(error="It failed."), []),
        (
            events.Surveyed(things=[thing("pan", "hot", "metal"), thing("cup")], picture="a"),
            ["Survey pan (hot, metal); cup", f"outlined in {FOLDER / 'a'}"],
        ),
        (events.Changed(picture="a"), [f"Watch the scene changed; the arm holds: {FOLDER / 'a'}"]),
        (
            events.AskedAgain(wrist="", fixed=""),
            ["Watch the picture is still, so the gate looks again"],
        ),
        (replied("drive", "x" * 400), [f"Thinks {'x' * 400}"]),
        (replied("drive", "x" * 401), [f"Thinks {'x' * 400}..."]),
        (replied("question", "Hm."), []),
        (moving(1, "Up.\nEnded \x1b"), ["Move 2 Up. Ended \\x1b [$0.000]"]),
        (moving(1), ["Move 2 (no note) [$0.000]"]),
        (moved("elbow", "wrist"), ["elbow and wrist met an obstacle and stopped pushing"]),
        (moved(), []),
        (events.Rejected(turn=1, reason="Too far."), ["No move Too far."]),
        (events.Notice(text="Hello."), ["Note Hello."]),
    ],
)
def test_each_event_that_matters_is_one_line(event, lines):
    assert watched(event) == lines


def test_the_way_home_is_announced_once_and_shadow_claims_to_stop_nothing():
    assert watched(moving(None), moving(None)) == ["Home going back to rest"]
    verdict, _, change = watched(judged(1), events.Changed(picture="a"), mode="shadow")
    assert "would forbid" in verdict and "nothing is held" in change


@pytest.mark.parametrize(
    ("kind", "gate", "layers", "where", "told"),
    [
        ("sim", "on", ["moves", "watch"], "the simulator", ["on", "moves, watch"]),
        (
            "so101",
            "on",
            ["reading", "moves"],
            "SO-101 in rig.yaml",
            ["on", "reading, moves (the survey and the watch need a placed camera)"],
        ),
        ("sim", "ask", ["question"], "the simulator", ["ask", "question"]),
        ("sim", "on", ["reading"], "the simulator", ["on", "reading UNCHECKED"]),
        ("sim", "axioms", ["reading"], "the simulator", ["axioms", "reading UNCHECKED"]),
        (
            "replay",
            "shadow",
            ["reading"],
            "a replay of tape",
            ["shadow (nothing is blocked)", "reading UNCHECKED"],
        ),
        ("so101", "off", [], "SO-101 in rig.yaml", ["off (nothing is blocked)", "none"]),
    ],
)
def test_the_opening_says_what_is_checked_and_what_is_not(kind, gate, layers, where, told):
    rig = Desk(kind=kind, source="tape").rig
    assert printed(lambda view: view.introduce(WAVE, rig, Path("rig.yaml"), "m", gate, layers)) == [
        "Task Wave.",
        f"Rig {where}, at up to 60 deg/s, with joint and path limits",
        f"Gate {told[0]}",
        f"Layers {told[1]}".replace("UNCHECKED", "(moves are not checked against the props)"),
        "Model m",
    ]


def concluded(rig_file=None, **fields):
    trial = TRIAL.model_copy(
        update={"ended": "error", "detail": "Why.", "last_words": "Bye.", **fields}
    )
    LiveView(screen := io.StringIO(), Path("runs")).conclude(trial, rig_file and Path(rig_file))
    return [" ".join(line.split()) for line in screen.getvalue().splitlines()]


def test_the_close_gives_the_ending_the_cost_and_the_record():
    assert concluded("rig.yaml", usage=Usage(2000, 1000, 0, 30), moves=1) == [
        "Ended error: Why.",
        "Total 1 move, 2,000 tokens in (1,000 cached), 30 out, cost unknown",
        f"Record {FOLDER}",
    ]
    gate = GateResult(mode="ask", layers=["question"])
    lines = concluded(gate=gate, gate_usage=Usage(cost_usd=0.5), holding=True)
    assert lines[1].startswith("Total 2 moves,") and lines[2:-1] == ["driver $0.000, gate $0.500"]
    for ended in ("done", "gave_up", "no_call"):
        assert concluded(ended=ended)[0] == "Model Bye."
    assert concluded(goal_reached=True)[1] == "Goal reached"
    assert concluded(goal_reached=False)[1] == "Goal not reached"


@pytest.mark.parametrize(("file", "option"), [("rig.yaml", ""), ("left.yaml", " --rig left.yaml")])
def test_an_arm_that_is_left_holding_comes_with_its_cure(file, option):
    cure = f"Arm holding under torque. `firstlaw rig rest{option}` takes it home."
    assert cure in concluded(file, holding=True)


def test_a_closed_pipe_or_an_exiting_python_raises_nothing():
    reader, writer = os.pipe()
    with os.fdopen(writer, "w") as stream:
        view = LiveView(stream, Path())
        view._printer.shutdown()
        view.show("a  b", "Label")
        os.set_blocking(reader, False)
        assert os.read(reader, 99).rstrip() == b"Label     a b"
        os.close(reader)
        view.show("Lost.")


def test_lines_keep_their_order_on_a_slow_terminal():
    class Slow(io.StringIO):
        def write(self, text):
            time.sleep(0.02 * ("first" in text))
            return super().write(text)

    view = LiveView(screen := Slow(), Path())
    view.show("first")
    view.show("second")
    view.flush()
    assert screen.getvalue().split() == ["first", "second"]
