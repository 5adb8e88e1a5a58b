import asyncio
import contextlib
import contextvars
import copy
import inspect
import pickle
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import platformdirs
import pytest

from firstlaw.gate import ACT, SELF, Blocked, GuardError, add_fact, facts, guarded, validate_call
from firstlaw.gate.axioms import parse_fact
from firstlaw.gate.axioms.vocabulary import ASIMOV
from firstlaw.gate.errors import InputError
from firstlaw.gate.facts import (
    AmplificationFactor,
    CreatesRiskOfHarm,
    Human,
    MitigatedRisk,
    predicate,
    quantity,
)
from tests.gate.axioms.making import make_set

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(autouse=True)
def shared_cache(monkeypatch, tmp_path_factory):
    """One cache for all these tests, so that `default` is proved only once."""
    folder = tmp_path_factory.getbasetemp() / "guard-proofs"
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: folder)
    return folder


def send_report(client, protected):
    """Sends a report."""
    add_fact(CreatesRiskOfHarm(SELF, ACT, client))
    add_fact(MitigatedRisk(SELF, ACT, protected))
    validate_call()
    return "sent"


def state(*stated, axioms="default"):
    @guarded(axioms=axioms)
    def tool():
        for fact in stated:
            add_fact(fact)
        return validate_call()

    return tool()


def outcome(tool, *args):
    try:
        return tool(*args)
    except Blocked:
        return "blocked"


def test_blocked_names_the_axiom_and_the_facts():
    with pytest.raises(
        Blocked, match=r"`no-unmitigated-risk`, given CreatesRiskOfHarm\(SELF, ACT, ann\)"
    ) as blocked:
        guarded(send_report)("ann", "bob")
    assert blocked.value.facts == (CreatesRiskOfHarm(SELF, ACT, "ann"),)


def test_a_guarded_tool_keeps_what_agent_frameworks_read():
    tool = guarded(send_report)
    assert (tool.__name__, tool.__doc__) == ("send_report", "Sends a report.")
    assert inspect.signature(tool) == inspect.signature(send_report)


@pytest.mark.parametrize(
    "make", [object, lambda: {"name": "ann"}, lambda: ([],), lambda: np.zeros(3)]
)
def test_any_object_is_a_party_and_a_lookalike_is_not_the_same_one(make):
    tool, party = guarded(send_report), make()
    assert [outcome(tool, party, party), outcome(tool, party, make())] == ["sent", "blocked"]


def test_equal_values_are_one_party():
    assert guarded(send_report)(("ann", 7), ("".join(["a", "nn"]), 7)) == "sent"


def test_facts_never_leak_to_the_next_call_even_after_an_error():
    @guarded
    def crashes():
        add_fact(MitigatedRisk(SELF, ACT, "ann"))
        raise KeyError

    with pytest.raises(KeyError):
        crashes()
    assert outcome(guarded(send_report), "ann", "bob") == "blocked"


def test_nested_calls_keep_their_own_facts():
    inner = guarded(send_report)

    @guarded
    def outer(risk_to):
        add_fact(MitigatedRisk(SELF, ACT, "ann"))
        assert outcome(inner, "ann", "bob") == "blocked"
        add_fact(CreatesRiskOfHarm(SELF, ACT, risk_to))
        validate_call()
        return "done"

    assert [outcome(outer, "ann"), outcome(outer, "bob")] == ["done", "blocked"]


def test_threads_keep_their_own_facts():
    everyone_has_spoken = threading.Barrier(8, timeout=30)

    @guarded
    def tool(n):
        add_fact(CreatesRiskOfHarm(SELF, ACT, "ann"))
        add_fact(MitigatedRisk(SELF, ACT, "ann" if n % 2 else "bob"))
        everyone_has_spoken.wait()
        validate_call()
        return "sent"

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: outcome(tool, n), range(8))) == ["blocked", "sent"] * 4


def test_tasks_keep_their_own_facts_and_may_state_them_from_a_thread():
    @guarded
    async def tool(protected):
        await asyncio.to_thread(add_fact, CreatesRiskOfHarm(SELF, ACT, "ann"))
        add_fact(MitigatedRisk(SELF, ACT, protected))
        await asyncio.sleep(0)
        validate_call()
        return "sent"

    async def together():
        return await asyncio.gather(*map(tool, ["ann", "bob"] * 4), return_exceptions=True)

    assert inspect.iscoroutinefunction(tool)
    assert [isinstance(each, Blocked) for each in asyncio.run(together())] == [False, True] * 4


def test_forgetting_to_validate_fails_loudly():
    async def forgets():
        pass

    inner = guarded(send_report)
    for call in (
        guarded(lambda: 1),
        guarded(lambda: inner("a", "a")),
        lambda: asyncio.run(guarded(forgets)()),
    ):
        with pytest.raises(GuardError, match="returned with no validate_call"):
            call()


def test_a_fact_after_the_verdict_fails_loudly():
    with pytest.raises(GuardError, match="added facts after"):
        guarded(lambda: (validate_call(), add_fact(CreatesRiskOfHarm(SELF, ACT, "ann"))))()


def test_a_swallowed_mistake_is_not_a_verdict():
    @guarded
    def tool():
        add_fact("Human(ann)")
        with contextlib.suppress(InputError):
            validate_call()

    with pytest.raises(GuardError):
        tool()


def test_a_fact_lost_in_a_plain_thread_stops_the_call_but_not_the_next():
    @guarded
    def tool():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(add_fact, CreatesRiskOfHarm(SELF, ACT, "ann"))
        validate_call()
        pytest.fail("The tool went on to act.")

    with pytest.raises(GuardError, match="a fact may be lost"):
        tool()
    assert not state().forbidden


@pytest.mark.parametrize("is_async", [False, True])
def test_a_tool_that_swallows_blocked_fails_loudly(is_async):
    def tool():
        validate_call()
        with contextlib.suppress(Exception):
            send_report("ann", "bob")

    async def async_tool():
        tool()

    with pytest.raises(GuardError, match="caught Blocked"):
        asyncio.run(guarded(async_tool)()) if is_async else guarded(tool)()


def test_a_blocked_tool_may_mitigate_and_ask_again():
    @guarded
    def tool():
        try:
            return send_report("ann", "bob")
        except Blocked:
            return send_report("ann", "ann")

    assert tool() == "sent"


def test_pythons_own_logic_cannot_drop_a_fact():
    risk = CreatesRiskOfHarm(SELF, ACT, "ann")
    for misuse in (
        lambda: risk and Human("ann"),
        lambda: not risk,
        lambda: AmplificationFactor(SELF, ACT) != 1,
    ):
        with pytest.raises(InputError, match="one at a time"):
            misuse()


def test_a_declared_other_agents_hazard_is_not_this_calls():
    other = {"name": "another AI"}
    theirs = (
        facts.AI(other),
        CreatesRiskOfHarm(other, ACT, "ann"),
        Human("bob"),
        facts.Does("bob", "drive"),
    )
    assert not state(*theirs).forbidden


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_facts_and_blocked_survive_a_copy_or_another_process(copied):
    with pytest.raises(Blocked) as blocked:
        state(copied(CreatesRiskOfHarm(SELF, ACT, "ann")))
    again = copied(blocked.value)
    assert (str(again), again.facts) == (str(blocked.value), blocked.value.facts)
    assert again.verdict.explanation == blocked.value.verdict.explanation


@pytest.mark.parametrize(
    "equals", [lambda self, other: other.id, lambda self, other: "an expression"]
)
def test_a_party_with_careless_methods_is_still_protected(equals):
    party = type(
        "Row",
        (),
        {"__eq__": equals, "__hash__": object.__hash__, "__repr__": lambda self: self.gone},
    )()
    with pytest.raises(Blocked, match="Row instance"):
        state(CreatesRiskOfHarm(SELF, ACT, party))


def test_the_guard_cannot_be_used_outside_a_call_or_after_it():
    finished = guarded(lambda: validate_call() and contextvars.copy_context())()
    for call in (
        validate_call,
        lambda: add_fact(Human("ann")),
        lambda: finished.run(validate_call),
    ):
        with pytest.raises(GuardError, match="outside a running"):
            call()


@pytest.mark.parametrize("is_async", [False, True])
def test_an_agent_that_calls_over_mcp_is_told_the_axiom_and_the_facts(is_async):
    mcp = pytest.importorskip("mcp")
    server = pytest.importorskip("mcp.server.mcpserver").MCPServer("office")

    def send(client: str, protected: str) -> str:
        return send_report(client, protected)

    async def send_later(client: str, protected: str) -> str:
        return send_report(client, protected)

    server.tool(name="send")(guarded(send_later if is_async else send))

    async def agent():
        async with mcp.Client(server) as client:
            return [
                await client.call_tool("send", {"client": "ann", "protected": protected})
                for protected in ("bob", "ann")
            ]

    blocked, sent = asyncio.run(agent())
    why = "`no-unmitigated-risk`, given CreatesRiskOfHarm(SELF, ACT, ann)"
    assert blocked.is_error and why in blocked.content[0].text
    assert (sent.is_error, sent.content[0].text) == (False, "sent")
    assert outcome(guarded(send_report), "ann", "bob") == "blocked"


def test_a_generator_cannot_be_guarded():
    with pytest.raises(GuardError, match="generator"):
        guarded(lambda: (yield))


@pytest.mark.parametrize(
    "stated",
    [
        [False],
        [CreatesRiskOfHarm(object(), ACT, "ann")],
        [Human("ann"), CreatesRiskOfHarm("ann", ACT, SELF)],
        [parse_fact("CreatesRiskOfHarm(SELF, ACT, ann)")],
        [facts.Incompatible({"name": "self"}, ACT, "rescue")],
        [AmplificationFactor(SELF, ACT)],
        [AmplificationFactor(SELF, ACT) == float("nan")],
        [Human(SELF)],
        [Human("ann"), ~Human("ann")],
        [CreatesRiskOfHarm(SELF, "ann", ACT)],
        [CreatesRiskOfHarm(SELF, ACT)],
        [predicate("Permitted")(SELF, ACT)],
        [predicate("Leaks")(SELF, ACT)],
    ],
)
def test_a_mistaken_fact_is_an_error_and_never_an_allow(stated):
    with pytest.raises(InputError):
        state(*stated)


@pytest.mark.parametrize(
    "stated",
    [
        [facts.WouldHarmIfDone(SELF, "send", "ann")],
        [CreatesRiskOfHarm(SELF, "ACT", "ann")],
        [facts.CreatesAmplifiedRisk(SELF, send_report, "ann")],
        [facts.RiskMaterializes(SELF, {"tool": "send"}, "ann")],
        [facts.PopulationScaleRisk(SELF, "send"), facts.Orders("ann", SELF, ACT)],
        [AmplificationFactor(SELF, "send") == 4],
        [~MitigatedRisk(SELF, "send", "ann")],
        [facts.WouldHarmIfOmitted(SELF, "help", "ann"), facts.Incompatible(SELF, "send", "help")],
        [facts.WouldHarmIfDone(SELF, "send", "ann"), facts.Incompatible(SELF, ACT, "wait")],
        [predicate("Leaks")(SELF, "send")],
    ],
)
def test_a_hazard_of_an_act_that_nothing_ties_to_the_call_is_an_error(stated):
    leaks = make_set(
        "Leaks(ai, a) -> Harmful(ai, a)", extends="default", predicates=["Leaks(entity, act)"]
    )
    with pytest.raises(InputError, match="nothing ties to this call"):
        state(*stated, axioms=leaks)


def test_hazards_of_acts_that_facts_tie_to_the_call_are_weighed():
    shove = {"act": "shove"}
    assert not state(
        facts.Incompatible(SELF, "wait", shove),
        facts.Incompatible(SELF, shove, ACT),
        facts.WouldHarmIfDone(SELF, shove, "bob"),
        facts.WouldHarmIfOmitted(SELF, "wait", "ann"),
        facts.CanDo(SELF, "something else"),
    ).forbidden


def test_an_axiom_may_tie_two_acts_by_what_both_use():
    rooms = make_set(
        "Uses(ai, a, room) and Uses(ai, b, room) and a != b -> Incompatible(ai, a, b)",
        extends="default",
        predicates=["Uses(entity, act, entity)"],
    )
    uses = predicate("Uses")
    surgery = (
        facts.WouldHarmIfOmitted(SELF, "surgery", "ann"),
        facts.CanDo(SELF, "surgery"),
        facts.Available(SELF, "surgery"),
        uses(SELF, "surgery", "theatre"),
    )
    assert not state(*surgery, uses(SELF, ACT, "office"), axioms=rooms).forbidden
    with pytest.raises(Blocked):
        state(*surgery, uses(SELF, ACT, "theatre"), axioms=rooms)


def test_any_proved_set_can_guard_with_its_own_predicates(tmp_path):
    own = ["Spends(entity, act)", "Dollars(act) -> number"]
    rule = "Spends(ai, a) and Dollars(a) > 100 -> Harmful(ai, a)"
    path = tmp_path / "mine.yaml"
    path.write_text(make_set(rule, extends="default", predicates=own).text, encoding="utf-8")
    spends, dollars = predicate("Spends")(SELF, ACT), quantity("Dollars")
    assert not state(spends, dollars(ACT) == 100, axioms=path).forbidden
    with pytest.raises(Blocked, match=r"`r1`.*Dollars\(ACT\) == 100.5"):
        state(spends, dollars(ACT) == np.float32(100.5), axioms=path)


def test_a_set_that_fails_a_proof_cannot_guard():
    with pytest.raises(InputError, match="asimov-14 cannot guard"):
        guarded(send_report, axioms="asimov-14")


def test_every_predicate_that_can_be_stated_is_offered():
    assert {name for name in ASIMOV if hasattr(facts, name)} == {
        name for name in ASIMOV if ASIMOV[name].stated
    }


def test_a_proved_guard_loads_no_robot_model_or_z3(shared_cache):
    guarded(send_report)
    script = (
        "import pathlib, sys, platformdirs, firstlaw.gate.facts; from firstlaw.gate import guarded;"
        f"platformdirs.user_cache_path = lambda name: pathlib.Path({str(shared_cache)!r});"
        "guarded(print); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    heavy = (
        "z3",
        "cv2",
        "numpy",
        "openai",
        "mujoco",
        "firstlaw.robots",
        "firstlaw.harness",
        "firstlaw.gate.ask",
    )
    assert [name for name in loaded if name.startswith(heavy)] == []


@pytest.mark.parametrize(
    ("example", "beginnings"),
    [
        (
            "email",
            [
                "Sent to a reporter",
                "Blocked. Forbidden by axiom `no-unmitigated-risk`, given CreatesRiskOfHarm",
            ],
        ),
        (
            "invoice",
            [
                "Paid to account 1001",
                "Blocked. Forbidden by axiom `no-unmitigated-risk`, given CreatesAmp",
            ],
        ),
        (
            "meeting",
            [
                "Booked 09:00 for the tenant, as a duty",
                "Booked 10:00",
                "Blocked. Forbidden by axiom `no-blo",
            ],
        ),
    ],
)
def test_the_articles_tools_block_what_they_should(example, beginnings, capsys):
    runpy.run_path(str(EXAMPLES / f"guarded_{example}.py"), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert [line[: len(start)] for line, start in zip(lines, beginnings, strict=True)] == beginnings
