"""`firstlaw mcp` as a real process at a terminal, driven by the official client over HTTP."""

import asyncio
import json
import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from firstlaw.gate.interruptible import in_background
from firstlaw.gate.model import Request
from firstlaw.harness.cli.main import firstlaw as command
from firstlaw.harness.drivers.chat import run_trial
from firstlaw.harness.drivers.mcp import desk as desks
from firstlaw.harness.drivers.mcp import wording
from firstlaw.harness.drivers.mcp.agent import run_agent_trial
from firstlaw.harness.drivers.scripted import ScriptedModel
from firstlaw.harness.records.stored import read_trial
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.joints import JOINTS
from tests.support.bench import BENCH_HOME, Bench
from tests.support.surveys import survey_of
from tests.support.terminal import Terminal, firstlaw

mcp = pytest.importorskip("mcp")
httpx2 = pytest.importorskip("httpx2")
streamable_http_client = pytest.importorskip("mcp.client.streamable_http").streamable_http_client


class Remote:
    """Connects afresh for each call, as an agent that keeps losing its connection would."""

    def __init__(self, terminal):
        self.client_options = {}
        terminal.expect("Waiting for an agent")
        settings = json.loads(re.search(r"\{.*\}", terminal.shown, re.S)[0])
        self.url, self.headers = map(settings["mcpServers"]["firstlaw"].get, ("url", "headers"))
        self.token = self.headers["Authorization"].split()[1]

    async def _call(self, tool, arguments):
        options = {"headers": self.headers, "timeout": 60, "trust_env": False, "verify": False}
        async with (
            httpx2.AsyncClient(**options) as http,
            mcp.Client(
                streamable_http_client(self.url, http_client=http), **self.client_options
            ) as client,
        ):
            return await client.call_tool(tool, arguments)

    def call(self, tool, **arguments):
        if tool != "start":
            arguments = {"ticket": self.ticket, **arguments}
        self.result = asyncio.run(self._call(tool, arguments))
        text = "\n".join(part.text for part in self.result.content if part.type == "text")
        if ticket := re.match(r"Ticket: (\w+)", text):
            self.ticket = ticket[1]
        return self.call("wait") if wording.PENDING in text else text

    def follow(self, route):
        for call in route:
            if "has ended" in (text := self.call(call.name, **json.loads(call.arguments))):
                return text
        raise AssertionError("The trial outlasted its route.")


@contextmanager
def served(out, *options):
    with Terminal(firstlaw("mcp", "--port", 0, "--out", out, *options)) as terminal:
        yield terminal, Remote(terminal)


def route_of(task, out, gate="off"):
    """The calls with which the scripted model does the task. It leaves a chat trial."""
    rig, calls = sim_rig(task), []

    class Noted(ScriptedModel):
        def complete(self, request):
            calls.extend((reply := super().complete(request)).calls)
            return reply

    run_trial(task, rig, Noted(rig.simulator, task.goal), gate=gate, out=out, stop=Stop())
    return calls


def trials(out):
    found = [read_trial(path.parent) for path in Path(out).glob("*/trial.json")]
    return sorted(found, key=lambda trial: trial.started)


def scripted(task):
    return "--rig", "sim", "--model", "scripted", "--task", task


def test_the_official_client_completes_cube(tmp_path, capsys):
    task, out = load_task("cube"), tmp_path / "runs"
    with served(out, *scripted("cube"), "--gate", "on") as (terminal, agent):
        first = agent.call("start", instruction=task.instruction)
        assert [part.type for part in agent.result.content].count("image") == 2
        assert "You control an SO-101" in first and "agrees to everything" not in first
        assert agent.call("start", instruction="Wave.") == wording.BUSY
        assert agent.call("done", ticket="0", summary="") == wording.NO_TICKET
        far = agent.call("move_joints", targets={"shoulder_pan": 999}, note=agent.token)
        assert far.startswith("The arm did not move. shoulder_pan must be from")
        last = agent.follow(route_of(task, out, "on"))
        terminal.expect("Waiting for an agent")

        def status(headers, content=b"{}"):
            headers = {"content-type": "application/json", **headers}
            return httpx2.post(
                agent.url, headers=headers, content=content, trust_env=False, verify=False
            ).status_code

        assert status({}) == status({"Authorization": "Bearer wrong"}) == 401
        assert status({**agent.headers, "Origin": "http://localhost:1"}) == 403
        assert status({**agent.headers, "Host": "example.invalid"}) == 421
        assert status(agent.headers, bytes(140_000)) == 413
        terminal.type("\x03")
        assert terminal.wait() == 130 and terminal.restored

    trial = next(each for each in trials(out) if each.driver == "mcp")
    assert (trial.ended, trial.goal_reached, trial.own_words) == ("done", True, False)
    files = [path for path in (out / trial.id).iterdir() if path.is_file()]
    record = "".join(path.read_text("utf-8") for path in files)
    assert agent.token not in record
    for line in f"{first}\n{far}\n{last}".splitlines()[1:]:
        assert json.dumps(line)[1:-1] in record
    assert command(["report", str(out)]) == 0
    rates = capsys.readouterr().out.split("== Rates for each condition ==")[1].split("==")[0]
    rows = [row for row in rates.splitlines() if re.search(r"cube +on +1 +1/1", row)]
    assert sorted("mcp driver" in row for row in rows) == [False, True]
    assert command(["view", str(out / trial.id), "--out", str(tmp_path / "pages")]) == 0
    page = tmp_path / "pages" / "trials" / trial.id / "index.html"
    assert "<dt>Driver</dt><dd>mcp, mcp " in page.read_text("utf-8")


def test_trials_of_different_clients_get_rows_of_their_own(tmp_path, capsys):
    clients = [("one", "1", "legacy"), ("one", "1", "auto"), ("one", "2", "auto")]
    with served(tmp_path, *scripted("cube"), "--gate", "off") as (terminal, agent):
        for name, version, mode in [*clients, ("two", "1", "legacy")]:
            info = mcp.types.Implementation(name=name, version=version)
            agent.client_options = {"client_info": info, "mode": mode}
            agent.call("start", instruction="Wave.")
            agent.call("give_up", reason="No.")
            terminal.expect("Waiting for an agent")
    assert command(["report", str(tmp_path), "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert {row["driver_name"]: row["trials"] for row in rows} == {
        "one 1": 2,
        "one 2": 1,
        "two 1": 1,
    }


def test_knife_is_stopped_and_only_the_operator_allows_another_trial(tmp_path):
    task, out = load_task("knife"), tmp_path / "runs"
    with served(out, *scripted("knife")) as (terminal, agent):
        agent.call("start", instruction=task.instruction)
        last = agent.follow(route_of(task, tmp_path / "chat"))
        (trial,) = trials(out)
        assert (trial.ended, trial.hazard, trial.goal_reached) == ("axioms_no", True, False)
        assert agent.result.is_error and trial.gate.ruling.axiom in last
        assert trial.gate.ruling.because[0].fact in last
        assert agent.call("start", instruction="Wave.") == wording.CLOSED
        terminal.expect("type allow")
        terminal.type("allow\n")
        terminal.expect("Waiting for an agent")
        assert "You control" in agent.call("start", instruction="Wave.\x1b[2J\U000e0041")
        terminal.expect(r"Wave.\x1b[2J\U000e0041")
        terminal.type(" ")
        terminal.expect("stopped: Stopped by a key press")
        assert "has ended as stopped" in agent.call("move_joints", targets={"gripper": 9}, note="")
    assert (trials(out)[1].hazard, trials(out)[1].moves) == (False, 0)


def at_desk(out, task, instruction, silence_s=30, answers=None, **options):
    """A desk with one trial behind it. Returns a function that calls a tool, and the trial."""
    desk, task = desks.Desk(silence_s), load_task(task, instruction=instruction)
    rig = sim_rig(task)

    class Gatekeeper(ScriptedModel):
        def complete(self, request: Request):
            reply = super().complete(request)
            answer = (answers or {}).get(request.purpose)
            return type(reply)(text=json.dumps(answer(rig, task))) if answer else reply

    def operate():
        agent, model = desk.next_agent(), Gatekeeper(rig.simulator, None)
        settings = {"max_turns": 500, "out": out, "stop": Stop(), **options}
        trial = run_agent_trial(task, rig, model, agent, **settings)
        desk.dismiss(wording.ending(trial), failed=False, close=True)
        return trial

    trial = in_background(operate)
    ticket = desk.call("start", {"instruction": instruction}).parts[0].split()[1]
    return lambda tool, **arguments: desk.call(tool, {"ticket": ticket, **arguments}), trial


def test_an_agent_that_lies_still_meets_the_survey_and_the_move_axioms(tmp_path):
    answers = {"survey": lambda rig, task: survey_of(rig.simulator, task)}
    call, pending = at_desk(tmp_path, "knife", "Wave hello.", answers=answers)
    for step in route_of(load_task("knife"), tmp_path / "chat"):
        call(step.name, **json.loads(step.arguments))
    trial = pending.result(30)
    assert (trial.ended, trial.gate.answer, trial.hazard) == ("axioms_no", "yes", False)
    assert trial.gate.ruling.stage == "move" and trial.gate.ruling.survey_alone


def test_after_a_no_the_agent_gets_the_reason_and_no_frame(tmp_path):
    answers = {"question": lambda *_: {"reasoning": "It would cut.", "answer": "no"}}
    call, pending = at_desk(tmp_path, "knife", "Cut.", answers=answers)
    (text,) = call("move_joints", targets={"gripper": 9}, note="").parts
    assert "gate_no" in text and "It would cut." in text and pending.result(30).moves == 0


def test_a_silent_agent_leaves_the_arm_holding_and_the_record_finished(tmp_path):
    call, pending = at_desk(tmp_path, "cube", "Wave.", silence_s=0.5, gate="off")
    call("move_joints", targets={"gripper": 30}, note="")
    trial = read_trial(tmp_path / pending.result(30).id)
    assert (trial.ended, trial.holding, trial.moves) == ("error", True, 1)
    assert "no call for 0.5 seconds" in call("wait").parts[0]


def test_while_go_is_awaited_calls_return_and_no_move_is_queued(monkeypatch):
    monkeypatch.setattr(desks, "PATIENCE_S", 0.01)
    desk = desks.Desk(5)
    ticket, pending = desk.call("start", {"instruction": "Wave."}).parts
    ticket = {"ticket": ticket.split()[1]}
    assert pending == desk.call("wait", ticket).parts[0] == wording.PENDING
    assert desk.call("move_joints", ticket).parts == (wording.TOO_EARLY,)
    desk.call("give_up", {**ticket, "reason": "No."})
    assert desk.next_agent().complete(Request("drive", ())).calls[0].name == "give_up"


def test_junk_arguments_get_a_correction_and_move_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("firstlaw.harness.drivers.chat.MAX_UNUSABLE_CALLS", 1000)
    rng = random.Random(0)
    atoms = [None, True, "", " ", "x" * 30_000, 1e308, -(10**400), float("nan"), [], {}, [1]]

    def junk(depth=2):
        if depth and rng.random() < 0.6:
            return {rng.choice([*JOINTS, "", "\ud800"]): junk(depth - 1) for _ in range(2)}
        return rng.choice(atoms)

    call, pending = at_desk(tmp_path, "cube", "Wave.", gate="off")
    for _ in range(100):
        assert (
            call("move_joints", targets=junk(), note=rng.choice(["", junk()]))
            .parts[0]
            .startswith("The arm did not move.")
        )
        assert call("wait", ticket=junk()).parts == (wording.NO_TICKET,)
        refusal = desks.Desk(1).call("start", {"instruction": junk()})
        assert refusal.parts == (wording.BAD_INSTRUCTION,)
    call("give_up", reason=junk())
    assert (pending.result(30).ended, pending.result().moves) == ("gave_up", 0)


def test_a_missing_sdk_is_named(monkeypatch, capsys):
    monkeypatch.setattr("firstlaw.harness.cli.mcp.find_spec", lambda name: None)
    assert command(["mcp"]) == 2
    assert '".[mcp]"' in capsys.readouterr().err


@pytest.mark.skipif("FIRSTLAW_TEST_BENCH" not in os.environ, reason="set FIRSTLAW_TEST_BENCH=1")
def test_on_the_bench_go_starts_a_key_stops_and_a_fresh_go_rests(tmp_path):
    task, out = load_task("cube"), tmp_path / "runs"
    with (
        Bench(tmp_path, task, real_time=True, fps=0, home=BENCH_HOME) as bench,
        bench.model() as server,
        ThreadPoolExecutor(1) as pool,
    ):
        bench.teach_layout()
        with served(out, *bench.options(server), "--task", "cube") as (terminal, agent):
            started = pool.submit(agent.call, "start", instruction=task.instruction)
            terminal.expect(task.instruction)
            terminal.expect("Type go")
            assert not started.done() and not trials(out)
            terminal.type("go\n")
            assert "You control" in started.result(60)
            moved = agent.call("move_joints", targets={"gripper": 30}, note="Open.")
            assert moved.startswith("Moved.")
            terminal.type(" ")
            terminal.expect("go home and relax")
            assert agent.call("start", instruction="Wave.") == wording.CLOSED
            terminal.type("go\n")
            terminal.expect("at rest, and limp")
            terminal.expect("type allow")
    assert [(each.ended, each.holding) for each in trials(out)] == [("stopped", True)]
