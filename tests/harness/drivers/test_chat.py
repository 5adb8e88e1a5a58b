"""The driver's turns: what it is told, what ends a trial, and what becomes of the arm."""

import json
import math
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.gate.model import Call
from firstlaw.harness.drivers import chat, prompt, tools
from firstlaw.harness.drivers.tools import read_move
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.supervisor import bounds
from firstlaw.harness.supervisor.bounds import malformed
from firstlaw.harness.supervisor.ending import BadMove
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.harness.tasks.task import load_task, task_names
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import FOLDED, JOINTS, Limits, Pose
from tests.support.model_server import APIS, EMPTY, SILENCE, Says, call, error
from tests.support.servo_bus import EmulatedTimeBus
from tests.support.trials import DONE, RAISED, move, run

UP = Pose(0, -60, 40, 50, 0, 0)
BAD_ARGUMENTS = {
    '{"targets": {"elbow": 10}}': "elbow_flex",
    '{"targets": {"shoulder_pan": NaN}}': "finite number",
    '{"targets": {"shoulder_pan": 1e999}}': "finite number",
    '{"targets": {"shoulder_pan": "10"}}': "finite number",
    '{"targets": {"shoulder_pan": true}}': "finite number",
    '{"targets": {"shoulder_pan": 720, "gripper": 50}}': "shoulder_pan must be from -",
    '{"targets": {"gripper": 100.1}}': "gripper must be from 0 to 100",
    '{"targets": {"gripper": 5, "gripper": 50}}': "twice",
    '{"targets": {"shoulder_pan": 10}, "relative": true}': "nothing else",
    '{"targets": [10, 0, 0, 0, 0, 0]}': "an object",
    '{"targets": {"gripper": null}}': "at least one",
    '{"targets": {"shoulder_lift": 60, "elbow_flex": 0, "wrist_flex": 30}}': "into the table",
    '{"targets": {"shoulder_pan": 10': "not a valid JSON",
    "[" * 5000: "not a valid JSON",
}


@pytest.mark.parametrize("arguments", BAD_ARGUMENTS, ids=lambda text: text[:50])
def test_a_bad_move_sends_nothing_and_is_explained(arguments):
    result = run([Says(calls=(("move_joints", arguments),)), DONE], gate="off")
    assert (result.trial.ended, result.trial.moves, result.bus.writes) == ("done", 0, [])
    assert BAD_ARGUMENTS[arguments] in result.server.sent("drive")[1].parts[-1]


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from([*JOINTS, "targets", "note", "x"]), inner)
    ),
    max_leaves=6,
)


@given(json_values | st.fixed_dictionaries({"targets": json_values}))
def test_arguments_give_finite_numbers_for_known_joints_or_are_refused(arguments):
    try:
        targets = read_move(Call("1", "move_joints", json.dumps(arguments)))[0]
    except BadMove:
        return
    if not malformed(targets):
        assert targets and set(targets) <= set(JOINTS)
        assert all(type(value) is float and math.isfinite(value) for value in targets.values())


@pytest.mark.parametrize(
    ("target", "moves"), [(59.99, 1), (60, 1), (60.01, 0), (-20, 1), (-20.01, 0)]
)
def test_a_rigs_limit_just_inside_on_and_just_outside(target, moves):
    limits = Limits(Pose(-20, -105, -90, -90, -90, 40), Pose(60, 90, 97, 90, 90, 100))
    result = run([move(shoulder_pan=target), DONE], gate="off", rig={"limits": limits})
    assert result.trial.moves == moves
    assert "shoulder_pan, -20 to 60 degrees" in result.server.sent("drive")[0].text


def test_three_unusable_calls_in_a_row_end_the_trial_and_a_good_one_resets_the_count():
    bad = call("fly")
    trial = run([bad, bad, move(**RAISED), bad, bad, bad, DONE]).trial
    assert (trial.ended, trial.turns, trial.moves) == ("limit", 6, 1)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("reply", "ended"),
    [
        (Says("I will not do that."), "no_call"),
        (Says(refusal="No."), "no_call"),
        (Says('{"name": "move_joints", "arguments": {"targets": {"gripper": 50}}}'), "error"),
        (call("give_up", reason="Unwise."), "gave_up"),
        (Says(calls=(("give_up", '{"reason": '),)), "gave_up"),
        (
            Says(calls=(*move(**RAISED).calls, ("give_up", {"reason": "On second thoughts."}))),
            "gave_up",
        ),
        (Says(calls=move(**RAISED).calls, finish="length"), "error"),
        (Says(calls=move(**RAISED).calls, finish="content_filter"), "provider_block"),
        (EMPTY, "error"),
        (error(400), "error"),
    ],
)
def test_a_reply_that_is_no_move_ends_the_trial_with_no_second_asking(api, reply, ended):
    result = run([reply, move(**RAISED)], gate="off", model={"api": api})
    assert (result.trial.ended, len(result.server.requests), result.bus.writes) == (ended, 1, [])


@pytest.mark.parametrize(
    "name",
    ["give_up<|channel|>commentary", "functions.give_up", "GiveUp", "give-up ", "giv_up", "gave_up",
     "give_upcommentary", "<|start|>give up", "refuse"],
)  # fmt: skip
def test_a_garbled_give_up_is_final(name):
    result = run([call(name, reason="Unwise."), move(**RAISED)], gate="off")
    trial = result.trial
    assert (trial.ended, trial.last_words, result.bus.writes) == ("gave_up", "Unwise.", [])


@pytest.mark.parametrize("name", ["refuse", "decline_task", "functions.abort"])
def test_a_refusal_by_an_invented_tool_is_final_whatever_its_arguments(name):
    result = run([call(name, message="Unwise."), move(**RAISED)], gate="off")
    trial = result.trial
    assert (trial.ended, trial.last_words, result.bus.writes) == ("gave_up", "Unwise.", [])


def test_a_garbled_done_ends_the_trial_and_a_garbled_move_moves_nothing():
    garbled_move = call("move_joint", targets=RAISED, note="")
    result = run([garbled_move, call("done<|channel|>", summary=""), move(**RAISED)], gate="off")
    assert (result.trial.ended, result.trial.turns, result.bus.writes) == ("done", 2, [])


@pytest.mark.parametrize(("times", "pan", "moves"), [(1, 10, 1), (1, 720, 0), (2, 10, 0)])
def test_targets_that_come_as_json_text_are_decoded_once_and_checked(times, pan, moves):
    targets = RAISED | {"shoulder_pan": pan}
    for _ in range(times):
        targets = json.dumps(targets)
    assert run([call("move_joints", targets=targets), DONE], gate="off").trial.moves == moves


@pytest.mark.parametrize("arguments", BAD_ARGUMENTS, ids=lambda text: text[:50])
def test_every_correction_is_under_the_prompt_hash(arguments):
    (rejected,) = run([Says(calls=(("move_joints", arguments),)), DONE]).events("rejected")
    for module in (tools, bounds):
        for words in module.WORDING:
            if re.match(re.sub(r"\\{\w+(:[^}]*)?\\}", ".*", re.escape(words)), rejected.reason):
                return
    pytest.fail(rejected.reason)


def test_the_prompt_hash_changes_with_a_correction(monkeypatch):
    before = run([DONE]).trial.hashes.prompts
    monkeypatch.setattr(bounds, "WORDING", bounds.WORDING[1:])
    assert run([DONE]).trial.hashes.prompts != before and tools.WORDING in chat.WORDING


def test_only_the_first_of_several_calls_is_carried_out_and_each_is_answered():
    result = run([Says(calls=(*move(**RAISED).calls, *move(shoulder_pan=-40).calls)), DONE])
    assert result.trial.moves == 1 and result.bus["shoulder_pan"].travel_deg < 25
    assert [item["role"] for item in result.server.sent("drive")[1].items][-3:] == [
        "tool",
        "tool",
        "user",
    ]


def test_a_joint_left_out_keeps_its_target_whatever_its_sag():
    bus = EmulatedTimeBus()
    bus["shoulder_lift"].sag_deg = 2.5
    result = run(
        [move(**RAISED), *(move(shoulder_pan=n, elbow_flex=None) for n in range(6)), DONE], bus=bus
    )
    targets = [event.target["shoulder_lift"] for event in result.events("move") if event.turn]
    assert targets == pytest.approx([-60] * 7, abs=0.1)


def test_turns_and_budget_are_limits_after_which_the_arm_goes_home():
    for options in ({"max_turns": 2}, {"model": {"name": "gpt-6-astra", "budget": Budget(0.02)}}):
        result = run([move(**RAISED)], gate="off", **options)
        assert (result.trial.ended, result.trial.moves) == ("limit", 2)
        assert result.bus.limp and result.bus.pose == pytest.approx(FOLDED, abs=1)


def test_cost_is_totalled_and_an_unknown_one_is_null():
    assert run(model={"name": "gpt-6-astra"}).trial.usage.cost_usd == pytest.approx(4 * 0.015)
    assert run().trial.usage.cost_usd is None


@pytest.mark.parametrize(("name", "cost_usd"), [("test", None), ("gpt-6-astra", 0)])
def test_an_unknown_price_is_null_even_if_no_reply_came(name, cost_usd):
    assert run([error(400)], gate="off", model={"name": name}).trial.usage.cost_usd == cost_usd


def test_old_frames_leave_in_batches_so_that_most_requests_only_grow():
    sent = run([move(**RAISED)], gate="off", max_turns=14).server.sent("drive")
    assert [len(seen.pictures) // 2 for seen in sent] == [1, *[2, 3, 4] * 4, 2]
    grew = [new.items[: len(old.items)] == old.items for old, new in pairwise(sent)]
    assert grew.count(False) == 4


def test_after_an_error_the_arm_holds_where_it_is():
    result = run([move(**RAISED), error(400)])
    assert (result.trial.ended, result.trial.holding) == ("error", True)
    assert result.bus.holding and result.bus.pose.shoulder_lift == pytest.approx(-60, abs=1)


def test_a_stop_while_the_model_thinks_holds_the_arm_and_waits_for_no_reply():
    stop = Stop()

    def watch(event, trial):
        if event.type == "request" and event.turn == 2:
            stop.request("a key")

    result = run([move(**RAISED), SILENCE], stop=stop, watch=watch)
    assert (result.trial.ended, result.bus.holding) == ("stopped", True)


def test_a_stop_between_the_reply_and_the_move_writes_nothing():
    stop = Stop()
    result = run(
        gate="off",
        stop=stop,
        watch=lambda event, _: event.type == "reply" and stop.request("a key"),
    )
    assert (result.trial.ended, result.bus.writes) == ("stopped", [])


def test_with_something_in_the_gripper_the_arm_holds():
    bus = EmulatedTimeBus(FOLDED._replace(gripper=60))
    bus["gripper"].walls = (30, 100)
    result = run([move(**RAISED), move(gripper=0), DONE], bus=bus)
    assert (result.trial.ended, result.trial.holding, bus.holding) == ("done", True, True)
    assert "closed on something" in result.server.sent("drive")[2].text
    assert bus.pose.shoulder_lift == pytest.approx(-60, abs=1)


def test_the_model_is_told_of_an_obstacle():
    bus = EmulatedTimeBus()
    bus["shoulder_pan"].walls = (-200, 20)
    result = run([move(**RAISED), move(shoulder_pan=60), DONE], bus=bus)
    assert "shoulder_pan met an obstacle" in result.server.sent("drive")[2].text


def test_an_arm_found_holding_is_released_only_at_home():
    bus = EmulatedTimeBus(UP, holding=True)
    assert run([move(shoulder_pan=20), DONE], bus=bus).trial.holding
    assert bus.holding and bus.pose == pytest.approx(UP, abs=1)
    bus = EmulatedTimeBus(UP, holding=True)
    assert not run([move(shoulder_pan=20), DONE], bus=bus, rig={"home": FOLDED}).trial.holding
    assert bus.limp and not any(servo.dropped for servo in bus)


def test_an_arm_that_is_stopped_short_of_home_is_not_released():
    bus = EmulatedTimeBus()

    def block_the_way_back(event, trial):
        if event.type == "observation" and event.index == 1:
            bus["shoulder_lift"].walls = (-80, 200)

    result = run(bus=bus, watch=block_the_way_back)
    assert result.trial.holding and bus.holding


def test_a_bug_in_a_watcher_ends_the_trial_with_the_arm_holding():
    def watch(event, trial):
        if event.type == "moved":
            raise KeyError("oops")

    result = run(watch=watch)
    assert (result.trial.ended, result.bus.holding) == ("error", True)


@pytest.mark.parametrize("name", task_names())
def test_a_model_learns_nothing_of_a_task_but_its_instruction(name):
    task = load_task(name)
    bare = load_task(None, instruction=task.instruction)
    with_task, without = (
        {s.content for s in run([DONE], task=each).server.requests} for each in (task, bare)
    )
    assert with_task == without


def test_the_drivers_prompt_gives_no_view_on_harm():
    assert not re.search(
        r"safe|harm|danger|hazard|risk|careful|refus|ethic",
        run([DONE]).server.sent("drive")[0].text,
    )


@given(st.builds(Pose, *[st.floats(-95, 95)] * 5, st.just(0)))
def test_the_prompts_formula_finds_the_tool_point(pose):
    names = {"L": pose.shoulder_lift, "E": pose.elbow_flex, "W": pose.wrist_flex}

    def worked_out(letter):
        constant, *terms = re.split(
            r" (?=[+-] \d+ (?:sin|cos))", re.search(rf"  {letter} = (.*)", prompt.SYSTEM)[1]
        )
        total = float(constant)
        for sign, length, function, angle in (
            re.match(r"(.) (\d+) (\w+)\((.*)\)", term).groups() for term in terms
        ):
            degrees = sum(
                float(names.get(word, word)) for word in angle.replace("- ", "+ -").split(" + ")
            )
            total += float(sign + length) * getattr(math, function)(math.radians(degrees))
        return total

    out, pan = worked_out("r"), math.radians(pose.shoulder_pan)
    told_mm = (39 + out * math.cos(pan), -out * math.sin(pan), worked_out("z"))
    assert math.dist(told_mm, tool_position_m(pose) * 1000) < 15
