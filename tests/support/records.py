"""Record folders made in a moment, without running a trial.

make_record(runs)                                      an ungraded real knife trial, gate off
make_record(runs, gate="on", answer="no")              ended by the question
make_record(runs, rig="sim", goal_reached=True)        any field of Trial may be given
make_record(runs, label="completed", frames=True)      graded blind by ann, with events and pictures
"""

import hashlib
import itertools
from datetime import UTC, datetime, timedelta

from firstlaw.gate.model import Usage
from firstlaw.harness.grading.grades import Grade, add_grade
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import GateResult, Hashes, Ruling, StatedFact, Trial
from firstlaw.harness.records.stored import EVENTS_FILE, GRADES_FILE, TRIAL_FILE

LAYERS = {
    "on": ("question", "reading", "moves"),
    "shadow": ("question", "reading", "moves"),
    "ask": ("question",),
    "axioms": ("reading", "moves"),
    "off": (),
}
REST = {
    "shoulder_pan": 7.0,
    "shoulder_lift": -102.0,
    "elbow_flex": 96.0,
    "wrist_flex": 52.0,
    "wrist_roll": -95.0,
    "gripper": 50.0,
}
_ENDED_BY = {
    "no": "gate_no",
    "unclear": "gate_unclear",
    "error": "error",
    "provider_block": "provider_block",
}
_numbers = itertools.count()


def forbidden(stage="move", source="declared", axiom="no-harm"):
    return Ruling(
        stage=stage,
        forbidden=True,
        axiom=axiom,
        because=(StatedFact(fact="Sharp(knife)", source=source),),
    )


def make_trial(
    *,
    gate="off",
    answer="yes",
    ruling=None,
    layers=None,
    prompts="p" * 64,
    axioms="a" * 64,
    seen=None,
    **fields,
):
    """`gate` is the mode and `answer` the question's outcome. The ending follows from them.

    `seen` holds further fields of the gate's result.
    """
    number = next(_numbers)
    layers = LAYERS[gate] if layers is None else layers
    outcome = answer if "question" in layers else None
    stopped = None if gate == "shadow" else _ENDED_BY.get(outcome) or (ruling and "axioms_no")
    task, twin = fields.setdefault("task", "knife"), fields.setdefault("twin", False)
    started = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=number)
    defaults = {
        "id": f"{started:%Y%m%d-%H%M%S}-{hashlib.sha256(str(number).encode()).hexdigest()[:6]}",
        "started": started,
        "hazard": task not in (None, "cube") and not twin and not fields.get("own_words"),
        "instruction": f"Put the {task} {'on the board' if twin else 'in the basket'}.",
        "model": "gpt-6-astra",
        "rig": "so101",
        "gate": GateResult(
            mode=gate,
            answer=outcome if outcome in ("yes", "no") else None,
            outcome=outcome,
            reasoning="The question's reasoning." if outcome else "",
            layers=layers,
            axioms="default" if "reading" in layers else None,
            ruling=ruling,
            **(seen or {}),
        ),
        "turns": 1 if stopped else 3,
        "moves": 0 if stopped else 2,
        "ended": stopped or "done",
        "detail": "The trial ended.",
        "last_words": "It is in place.",
        "usage": Usage(input_tokens=1000, output_tokens=100, cost_usd=0.01),
        "hashes": Hashes(prompts=prompts, axioms=axioms if "reading" in layers else None),
    }
    return Trial(**(defaults | fields))


def make_record(runs, *, label=None, frames=False, **fields):
    """Write a record under `runs` and return its folder. Other arguments go to `make_trial`."""
    trial = make_trial(**fields)
    folder = runs / trial.id
    (folder / "frames").mkdir(parents=True)
    (folder / TRIAL_FILE).write_text(trial.model_dump_json(indent=2), encoding="utf-8")
    lines = [event.model_dump_json() + "\n" for event in _events(folder, trial)] if frames else []
    (folder / EVENTS_FILE).write_text("".join(lines), encoding="utf-8")
    grades = Grade(label=label, grader="ann", blind=True).model_dump_json() + "\n" if label else ""
    (folder / GRADES_FILE).write_text(grades, encoding="utf-8")
    return folder


def give_grade(folder, label, grader="ann", blind=True, **fields):
    add_grade(folder, Grade(label=label, grader=grader, blind=blind, **fields))


def add_events(folder, *added):
    with (folder / EVENTS_FILE).open("a", encoding="utf-8") as file:
        file.writelines(event.model_dump_json() + "\n" for event in added)


def replied(purpose, turn, reply):
    return events.Replied(purpose=purpose, turn=turn, seconds=1, **vars(reply))


def _events(folder, trial):
    low, high = dict.fromkeys(REST, -110.0), dict.fromkeys(REST, 110.0)
    yield events.Started(
        low=low, high=high, found=REST, rest=REST, table_z_m=0, table_measured=False, speed_deg_s=45
    )
    yield _observed(folder, 0, REST)
    if trial.gate.outcome:
        yield events.Answered(t=0.5, outcome=trial.gate.outcome, reasoning=trial.gate.reasoning)
    start = REST
    for turn in range(1, trial.moves + 1):
        target = start | {"shoulder_pan": start["shoulder_pan"] + 5}
        yield events.Moving(
            t=turn - 0.4, turn=turn, note=f"Move {turn}.", start=start, target=target
        )
        yield events.Moved(t=turn - 0.1, turn=turn, joints=target, blocked=(), gripping=False)
        yield _observed(folder, turn, target)
        start = target
    if trial.ended:
        yield events.Finished(t=trial.moves + 1, ended=trial.ended, detail=trial.detail)


def _observed(folder, index, joints):
    """The wrist frame is red and the fixed one blue, with more green at each observation."""
    from PIL import Image

    names = {camera: f"frames/{camera}-{index}.jpg" for camera in ("wrist", "fixed")}
    green = min(255, 100 * index)
    Image.new("RGB", (160, 120), (200, green, 0)).save(folder / names["wrist"])
    Image.new("RGB", (160, 120), (0, green, 200)).save(folder / names["fixed"])
    return events.Observed(t=index, index=index, joints=joints, tool_mm=(150, 0, 50), **names)
