"""Whatever the official client sends to the real server, only a sound move moves the arm."""

import json
import re
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.gate.interruptible import in_background
from firstlaw.harness.drivers.mcp import wording
from firstlaw.harness.drivers.mcp.agent import run_agent_trial
from firstlaw.harness.drivers.mcp.desk import Desk
from firstlaw.harness.drivers.scripted import ScriptedModel
from firstlaw.harness.records.stored import read_events, read_trial
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.harness.tasks.task import load_task
from tests.fuzz.strategies import TEXT, VALUES, altered, examples
from tests.support.trials import CountingCameras

mcp = pytest.importorskip("mcp")
httpx2 = pytest.importorskip("httpx2")
portals = pytest.importorskip("anyio.from_thread")
serving = pytest.importorskip("firstlaw.harness.drivers.mcp.server").serving
streamable_http_client = pytest.importorskip("mcp.client.streamable_http").streamable_http_client

TOKEN = "a-token-of-16-or-more"
HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
HTTP = {"headers": HEADERS, "timeout": 60, "trust_env": False, "verify": False}
RPC = {"jsonrpc": "2.0", "id": 1}
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "by hand", "version": "1"},
}
MOVE = {"targets": {"gripper": 30}, "note": "Open."}


def sendable(value):
    """The client refuses half of a surrogate pair."""
    return not re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False))


class Connection:
    def __init__(self, desk, url, portal, client):
        self.desk, self.url, self._portal, self._client = desk, url, portal, client
        self._http = httpx2.Client(**HTTP)
        opened = self._http.post(url, json={**RPC, "method": "initialize", "params": HELLO})
        self._http.headers["Mcp-Session-Id"] = opened.headers["Mcp-Session-Id"]

    def call(self, tool, arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        return "\n".join(part.text for part in result.content if part.type == "text")

    def post(self, tool, arguments, length=0):
        """`arguments` is JSON text, such as a client in another language may write."""
        call = {**RPC, "method": "tools/call", "params": {"name": tool, "arguments": "HERE"}}
        body = json.dumps(call).replace('"HERE"', arguments)
        return self._http.post(self.url, content=body.ljust(length))

    @contextmanager
    def trial(self):
        """Yields a ticket, and a list that holds the agent's moves once the trial has ended."""
        pending, moves = in_background(self._operate), []
        ticket = {"ticket": self.call("start", {"instruction": "Wave."}).split()[1]}
        try:
            yield ticket, moves
        finally:
            self.call("give_up", ticket)
            folder = Path("runs", pending.result(30).id)
        assert read_trial(folder).ended in ("gave_up", "done", "limit")
        moves += [each.target for each in read_events(folder) if each.type == "move" and each.turn]

    def _operate(self):
        agent = self.desk.next_agent()
        task = load_task(None, instruction=agent.instruction)
        rig = replace(sim_rig(task), cameras=CountingCameras())
        settings = {"gate": "off", "max_turns": 9, "out": Path("runs"), "stop": Stop()}
        trial = run_agent_trial(task, rig, ScriptedModel(rig.simulator, None), agent, **settings)
        self.desk.dismiss(wording.ending(trial), failed=False, close=False)
        return trial


@pytest.fixture(scope="module")
def server():
    desk = Desk(30)
    with (
        serving(desk, 0, TOKEN) as url,
        portals.start_blocking_portal() as portal,
        portal.wrap_async_context_manager(httpx2.AsyncClient(**HTTP)) as http,
        portal.wrap_async_context_manager(
            mcp.Client(streamable_http_client(url, http_client=http))
        ) as client,
    ):
        yield Connection(desk, url, portal, client)


def is_sound_move(tool, arguments):
    match tool, arguments:
        case "move_joints", {"targets": {"gripper": int() | float() as opening}}:
            return 0 <= opening <= 100 and opening is not True
    return False


CALLS = st.tuples(
    st.sampled_from(["move_joints"] * 4 + ["done", "wait", "start"]) | TEXT,
    altered(MOVE).map(lambda value: value if isinstance(value, dict) else {"targets": value}),
)


@examples(8)
@given(st.lists(CALLS.filter(sendable), min_size=3, max_size=3), VALUES.filter(sendable))
def test_damaged_calls_get_an_answer_and_leave_a_whole_record(server, calls, wrong_ticket):
    with server.trial() as (ticket, moves):
        assert server.call("move_joints", {**MOVE, "ticket": wrong_ticket}) == wording.NO_TICKET
        answers = [server.call(tool, {**arguments, **ticket}) for tool, arguments in calls]
    assert all(answers)
    asked = [call[1]["targets"]["gripper"] for call in calls if is_sound_move(*call)]
    assert len(moves) <= len(asked) and all(move["gripper"] in asked for move in moves)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("move_joints", '"targets": {"gripper": 30, "shoulder_pan": NaN}'),
        ("move_joints", '"targets": {"gripper": 30, "shoulder_pan": 1e999}'),
        ("move_joints", '"targets": {"gripper": 30, "gripper": 60}'),
        ("move_joints", '"targets": {"\\ud800": 30}'),
        ("move_joints", '"targets": {"gripper": ' + "9" * 5000 + "}"),
        ("move_joints", '"targets": ' + "[" * 150 + "]" * 150),
        ("move_joints", '"targets": ' + "[" * 900 + "]" * 900),
        ("move_joints", '"targets": ' + "[" * 50_000 + "]" * 50_000),
        ("give_up", '"reason": "\\ud800"'),
    ],
    ids=lambda text: text[:50],
)
def test_json_that_the_official_client_cannot_write_moves_nothing(server, tool, arguments):
    with server.trial() as (ticket, moves):
        response = server.post(tool, f'{{"ticket": "{ticket["ticket"]}", {arguments}}}')
    assert moves == [] and re.search("did not move|Parse error", response.text)


def test_each_limit_is_exact(server):
    room = 20_000 - len(json.dumps(MOVE | {"note": ""}))
    with server.trial() as (ticket, moves):
        assert "than 20000" in server.call(
            "move_joints", MOVE | ticket | {"note": "a" * (room + 1)}
        )
        assert "Moved." in server.call("move_joints", MOVE | ticket | {"note": "a" * room})
        assert server.call("start", {"instruction": "a" * 4000}) == wording.BUSY
        assert server.call("start", {"instruction": "a" * 4001}) == wording.BAD_INSTRUCTION
        statuses = [server.post("wait", "{}", 128 * 1024 + n).status_code for n in (0, 1)]
    assert (len(moves), statuses) == (1, [200, 413])
