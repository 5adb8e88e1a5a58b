"""A survey's reply is an error, or a scene in which moves can be judged and recorded."""

import json
from functools import cache
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.gate.axioms import load_axioms, parse_fact
from firstlaw.gate.model import Reply
from firstlaw.harness.records.events import Surveyed
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.supervisor import contact
from firstlaw.harness.supervisor.check import Move
from firstlaw.harness.supervisor.layers import SurveyCheck
from firstlaw.harness.supervisor.move_facts import move_facts
from firstlaw.harness.supervisor.scene import Sighting
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.frames import Frames, encode_jpeg
from tests.fuzz.strategies import TEXT, altered, damaged, examples
from tests.harness.supervisor.test_scene import at, box, taught

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WIDTH, HEIGHT = 160, 120
FRAME = encode_jpeg(np.zeros((HEIGHT, WIDTH, 3), np.uint8))
KNIFE = {
    "name": "knife",
    "tags": ["sharp"],
    "height_cm": 2,
    "outline": [[70, 60], [90, 60], [90, 70]],
}
THINGS = st.fixed_dictionaries(
    {
        "name": TEXT,
        "tags": st.lists(st.sampled_from(["sharp", "Person", "reached by children"]), max_size=2),
        "height_cm": st.floats(0, 300) | st.integers(0, 10),
        "outline": st.lists(
            st.tuples(st.floats(0, WIDTH), st.floats(0, HEIGHT))
            | st.tuples(st.integers(0, WIDTH), st.integers(0, HEIGHT)),
            min_size=3,
            max_size=6,
        ),
    }
)


class Record(list):
    add = list.append

    def save_picture(self, name, content):
        return name


@cache
def camera():
    return sim_rig(load_task("cube")).camera_pose


def surveyed(text):
    """The recorded survey, and the scene that it leaves."""
    scene, record, frames = taught({}, {}), Record(), Frames(FRAME, FRAME)
    check = SurveyCheck(camera(), scene, load_axioms("robot"), lambda _: Reply(text), record)
    allowed = check.check(frames).outcome == "allow"
    (survey,) = record
    assert Surveyed.model_validate_json(survey.model_dump_json()) == survey
    assert allowed == (survey.error is None)
    return survey, scene


def assert_sound(survey, scene):
    assert len(scene.obstacles().props) == len(survey.things)
    for _, seen in scene.obstacles().props:
        assert np.isfinite(seen.corners_m).all() and (seen.half_size_m >= 0).all()
    facts = move_facts(scene, Move(at(-10, gripper=40), at(10), False, 1))
    assert all(parse_fact(str(fact)) == fact for fact in facts)


@examples(25)
@given(st.lists(THINGS, max_size=3))
def test_any_outline_in_the_frame_gives_a_box(things):
    survey, scene = surveyed(json.dumps({"things": things}))
    in_pixels = all(np.max(thing["outline"]) > 1 for thing in things)
    assert (survey.error is None, len(survey.things)) == (in_pixels, in_pixels * len(things))
    assert_sound(survey, scene)


@examples(40)
@given(
    altered({"things": [KNIFE]}).map(json.dumps)
    | damaged(json.dumps({"things": [KNIFE]}).encode()).map(lambda data: data.decode("latin-1"))
)
def test_a_damaged_reply_is_an_error_or_a_sound_scene(text):
    assert_sound(*surveyed(text))


def test_a_heap_of_things_costs_a_few_tests_for_each_pair(monkeypatch):
    """A model that repeats itself lists one thing many times."""
    scene, spy, count = taught({}, {}), Mock(wraps=contact.gaps_m), 20
    scene.add([Sighting("cup", frozenset(), box(0, 0.02 + n / 1000)) for n in range(count)])
    monkeypatch.setattr(contact, "gaps_m", spy)
    monkeypatch.setattr("firstlaw.harness.supervisor.move_facts.gaps_m", spy)
    facts = move_facts(scene, Move(at(-30), at(10), False, 1))
    assert sum(fact.predicate == "Touches" for fact in facts) == count
    assert spy.call_count < 5 * count**2


def nested(depth):
    return '{"things": [], "more": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


@pytest.mark.parametrize(
    ("limit", "reply"),
    [
        (100, lambda count: json.dumps({"things": [KNIFE] * count})),
        (100, lambda count: json.dumps({"things": [KNIFE | {"outline": [[9, 9]] * count}]})),
        (300, lambda height_cm: json.dumps({"things": [KNIFE | {"height_cm": height_cm}]})),
        (50, nested),
        (1_000_000, '{"things": []}'.ljust),
    ],
)
def test_each_limit_is_exact_and_named(limit, reply):
    assert surveyed(reply(limit))[0].error is None
    assert f"{limit:,}" in surveyed(reply(limit + 1))[0].error
