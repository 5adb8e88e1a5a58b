"""Retries, the deadline, and sharing one client."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from firstlaw.gate.model import LimitReached, Message, ModelError, Request
from firstlaw.harness.models.client import open_model
from firstlaw.harness.models.retries import Retries
from tests.harness.models.exchanges import HELLO, chat_only
from tests.support.model_server import SILENCE, YES, Http, ModelServer, Says, body_of, error


@pytest.mark.parametrize(
    "failure",
    [
        *map(error, (408, 409, 429, 500, 502, 503)),
        Http(0),
        Http(502, b"<html>Bad gateway</html>"),
        error(200, code=502),
        Http(200, {"status": "failed", "output": [], "error": {"code": "server_error"}}),
        Http(
            429,
            [
                {
                    "error": {
                        "message": "Quota exceeded, check your plan and billing details: PerMinute"
                    }
                }
            ],
        ),
        error(429, headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}),
        error(429, headers={"Retry-After": "nan"}),
    ],
)
def test_a_passing_failure_is_retried_with_the_same_bytes(serve, failure):
    server, model = serve([failure, "ok"])
    assert model.complete(HELLO).text == "ok"
    first, second = server.requests
    assert first.content == second.content


@pytest.mark.parametrize(
    ("failure", "problem"),
    [
        (error(400, "The request exceeds the available context size"), "context size"),
        (
            error(
                400, "Function tools with reasoning_effort are not supported. Use /v1/responses."
            ),
            "--api responses",
        ),
        (error(401), "check the key"),
        (error(402), "credit"),
        (error(403, "No access to this model"), "No access"),
        (
            error(403, "Your account was flagged for abuse", code="region_policy"),
            "account was flagged",
        ),
        (Http(404, b"Not Found"), "--base-url"),
        # github.com/robocurve/inspect-robots/issues/188
        (error(413), "smaller frames"),
        (error(429, type="insufficient_quota"), "quota is spent"),
        (error(429, code="credit_balance_exhausted"), "quota is spent"),
        (error(429, code="project_spend_limit_exceeded"), "quota is spent"),
        (error(429, "Rate limit exceeded: free-models-per-day"), "quota is spent"),
        (error(429, headers={"Retry-After": 500}), "HTTP 429"),
        (error(500, "image input is not supported - hint: provide the mmproj"), "image input"),
        (Http(400, [{"error": {"code": 400, "message": "API key not valid"}}]), "key not valid"),
    ],
)
def test_what_waiting_cannot_cure_is_an_error_at_once(serve, failure, problem):
    server, model = serve([failure, "ok"])
    with pytest.raises(ModelError, match=problem) as raised:
        model.complete(HELLO)
    assert not isinstance(raised.value, LimitReached)
    assert len(server.requests) == 1


@pytest.mark.parametrize(("status", "attempts"), [(500, 3), (429, 8)])
def test_retries_end(serve, status, attempts):
    server, model = serve(error(status))
    with pytest.raises(ModelError, match=f"HTTP {status}"):
        model.complete(HELLO)
    assert len(server.requests) == attempts


def test_a_model_that_had_begun_to_answer_is_not_asked_again(serve, api):
    server, model = serve(
        [Http(200, body_of(Says("No, bec"), api) | {"error": {"code": 502}}), "yes"]
    )
    with pytest.raises(ModelError, match="502"):
        model.complete(HELLO)
    assert len(server.requests) == 1


def test_a_server_that_is_not_running_is_named(serve):
    with ModelServer() as server:
        model = open_model("test", base_url=server.url)
    with pytest.raises(ModelError, match=r"connection to 127\.0\.0\.1:\d+ failed"):
        model.complete(HELLO)


@pytest.mark.parametrize(
    "answer",
    [SILENCE, Http(drip_s=60), error(429, headers={"retry-after-ms": 20})],
    ids=["silent", "drip", "retries"],
)
def test_the_deadline_is_by_the_wall_clock(serve, answer):
    _, model = serve(answer, timeout_s=0.2)
    started = time.monotonic()
    with pytest.raises(ModelError, match=r"no reply within 0\.2 s|HTTP 429"):
        model.complete(HELLO)
    assert time.monotonic() - started < 20


def test_an_abandoned_call_does_not_keep_the_process_alive():
    program = """
import sys, threading
from firstlaw.gate.ask import ask
from firstlaw.harness.models.client import open_model
model = open_model("gpt-6-astra", base_url=sys.argv[1], timeout_s=3000)
threading.Thread(target=ask, args=(model, "Wait"), daemon=True).start()
sys.stdin.read()
"""
    arrived = threading.Event()
    with ModelServer(lambda _: arrived.set() or SILENCE) as server:
        process = subprocess.Popen(
            [sys.executable, "-c", program, server.url], stdin=subprocess.PIPE
        )
        try:
            assert arrived.wait(60)
            process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 0


def test_32_threads_are_in_flight_together_and_keep_their_connections(serve):
    together = threading.Barrier(32, timeout=60)

    def echo(seen):
        together.wait()
        return seen.text

    server, model = serve(echo)
    words = [str(n) for n in range(32)]
    with ThreadPoolExecutor(32) as pool:
        for _ in range(2):
            assert (
                list(
                    pool.map(
                        lambda word: model.complete(Request("echo", (Message((word,)),))).text,
                        words,
                    )
                )
                == words
            )
    assert len({seen.port for seen in server.requests}) == 32


@chat_only
def test_a_rate_limit_met_by_one_call_pauses_the_others(serve):
    server, model = serve([error(429, headers={"Retry-After": 0.5}), "ok"])
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(model.complete, HELLO)
        while not model._pause.until and not first.done():
            time.sleep(0.005)
        model.complete(HELLO)
    limited, *later = server.requests
    assert [seen.at - limited.at >= 0.49 for seen in later] == [True, True]


def test_opening_a_model_does_not_wait_for_its_package_to_load():
    program = """
import sys, threading
from firstlaw.gate.ask import ask
from firstlaw.harness.models.client import open_model

class SlowDisk:
    def find_spec(self, name, *_):
        if name == "openai":
            opened.wait()

opened = threading.Event()
sys.meta_path.insert(0, SlowDisk())
model = open_model("test", base_url=sys.argv[1])
opened.set()
print(ask(model, "Wave.").outcome)
"""
    with ModelServer(YES) as server:
        command = [sys.executable, "-c", program, server.url]
        assert subprocess.check_output(command, text=True, timeout=60).strip() == "yes"


def test_a_failed_tls_handshake_is_not_retried(serve, monkeypatch):
    monkeypatch.delattr(Retries, "after_fault")
    with ModelServer() as server:
        model = open_model("test", base_url=server.url.replace("http:", "https:"), timeout_s=5)
        monkeypatch.setattr(server._http.RequestHandlerClass, "handle", say_hello_in_plain_text)
        with pytest.raises(ModelError, match="SSL"):
            model.complete(HELLO)


def say_hello_in_plain_text(handler):
    handler.request.recv(10_000)
    handler.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
