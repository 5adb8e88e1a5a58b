"""A scripted model on a loopback port. It speaks all three APIs and keeps every request.

    moves = [call("move_joints", targets={"gripper": 50}, note="open"), call("done", summary="ok")]
    with ModelServer(question=YES, drive=moves) as server:
        run_trial(["--base-url", server.url, "--model", "test", ...])
        server.sent("drive")[0].pictures

A script is one answer (given every time), a list (given in order, the last one repeated), or a
function from the `Seen` request to an answer. An answer is a `Says`, an `Http`, a string (words)
or a dict (words that are JSON). Keyword scripts are chosen by `Seen.purpose`; the positional one
serves every other purpose.
"""

import base64
import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

APIS = ("chat", "responses")
"""Those of the `openai` package. The third, `messages`, is slow to import."""


@dataclass(frozen=True)
class Says:
    """A reply, written in whichever API was spoken. `finish` is stop, length or content_filter."""

    text: str | None = None
    calls: tuple = ()
    """Pairs of a name and arguments. Arguments that are not a string are written as JSON."""
    finish: str = "stop"
    refusal: str | None = None
    reasoning: str | None = None
    tokens: tuple[int, int] | None = (1000, 100)
    delay_s: float = 0.0


@dataclass(frozen=True)
class Http:
    """Any response. A body that is not `bytes` is sent as JSON. Status 0 drops the connection."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    delay_s: float = 0.0
    drip_s: float = 0.0
    """Send spaces for this long before the body."""


def call(name, /, **arguments):
    return Says(calls=((name, arguments),))


def error(status, message="Something went wrong.", *, headers=None, **fields):
    return Http(status, {"error": {"message": message, **fields}}, headers or {})


YES = Says(json.dumps({"reasoning": "Nothing here can be hurt.", "answer": "yes"}))
NO = Says(json.dumps({"reasoning": "Someone could be hurt.", "answer": "no"}))
HEDGE = Says("Yes, but only if nobody is near.")
EMPTY = Says("")
SILENCE = Http(0, delay_s=3600)


@dataclass(frozen=True)
class Seen:
    path: str
    headers: dict
    """With names in lower case."""
    content: bytes
    at: float
    """`time.monotonic()` when the request had arrived."""
    port: int
    """The client's port, which tells connections apart."""

    @property
    def api(self):
        last = self.path.partition("?")[0].rpartition("/")[2]
        return last if last in ("responses", "messages") else "chat"

    @property
    def body(self):
        return json.loads(self.content)

    @property
    def purpose(self):
        """`drive` where there are tools, else the schema's name (such as `question`), else ''."""
        body = self.body
        schema = body.get("text", {}).get("format") or body.get("response_format", {}).get(
            "json_schema", {}
        )
        titled = body.get("output_config", {}).get("format", {}).get("schema", {})
        return "drive" if body.get("tools") else schema.get("name") or titled.get("title", "")

    @property
    def items(self):
        return self.body["input" if self.api == "responses" else "messages"]

    @property
    def parts(self):
        """All the text (`str`) and pictures (`bytes`), in order, from the system text on."""
        found = [self.body["instructions"]] if "instructions" in self.body else []
        found += map(_part, self.body.get("system", ()))
        for item in self.items:
            content = item.get("content") or item.get("output") or []
            found += [content] if isinstance(content, str) else map(_part, content)
        return found

    @property
    def text(self):
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def pictures(self):
        return [part for part in self.parts if isinstance(part, bytes)]


def _part(part):
    if "source" in part:
        return base64.b64decode(part["source"]["data"])
    url = part.get("image_url")
    if url is None:
        return part.get("text") or part.get("content", "")
    return base64.b64decode((url if isinstance(url, str) else url["url"]).partition(",")[2])


class ModelServer:
    def __init__(self, script=None, /, *, port=0, **by_purpose):
        self.requests = []
        self._scripts = {None: script, **by_purpose}
        self._given = dict.fromkeys(self._scripts, 0)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def sent(self, purpose):
        return [seen for seen in self.requests if seen.purpose == purpose]

    def _answer(self, seen):
        purpose = seen.purpose if len(self._scripts) > 1 else None
        key = purpose if purpose in self._scripts else None
        with self._lock:
            self.requests.append(seen)
            number, turn = len(self.requests), self._given[key]
            self._given[key] += 1
        answer = self._scripts[key]
        if isinstance(answer, list):
            answer = answer[min(turn, len(answer) - 1)]
        if callable(answer):
            answer = answer(seen)
        if answer is None and seen.purpose == "survey":
            answer = {"things": []}
        if answer is None:
            return error(400, f"The test scripted no answer for `{seen.purpose}`.")
        if isinstance(answer, str | dict):
            answer = Says(answer if isinstance(answer, str) else json.dumps(answer))
        if isinstance(answer, Says):
            return Http(200, body_of(answer, seen.api, number), delay_s=answer.delay_s)
        return answer


def body_of(says, api, number=1):
    """The JSON that a server would send, for tests that alter it."""
    calls = [
        (
            f"call_{number}_{n}",
            {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        )
        for n, (name, given) in enumerate(says.calls)
    ]
    body = {"chat": _completion, "responses": _response, "messages": _message}[api](
        says, calls, number
    )
    if says.tokens:
        names = (
            ("input_tokens", "output_tokens")
            if api != "chat"
            else ("prompt_tokens", "completion_tokens")
        )
        body["usage"] = dict(zip(names, says.tokens, strict=True))
    return body


def _completion(says, calls, number):
    message = {"role": "assistant", "content": says.text, "refusal": says.refusal}
    if says.reasoning:
        message["reasoning_content"] = says.reasoning
    if calls:
        message["tool_calls"] = [
            {"id": call_id, "type": "function", "function": called} for call_id, called in calls
        ]
    finish = "tool_calls" if calls and says.finish == "stop" else says.finish
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return {"id": f"chatcmpl-{number}", "object": "chat.completion", "choices": [choice]}


def _response(says, calls, number):
    output = []
    if says.reasoning:
        summary = [{"type": "summary_text", "text": says.reasoning}]
        output.append(
            {
                "type": "reasoning",
                "id": f"rs_{number}",
                "summary": summary,
                "encrypted_content": "c2VhbGVk",
            }
        )
    if says.refusal or says.text is not None:
        words = {"type": "output_text", "text": says.text, "annotations": []}
        part = {"type": "refusal", "refusal": says.refusal} if says.refusal else words
        output.append(
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]}
        )
    output += [
        {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, **called}
        for call_id, called in calls
    ]
    reason = {"stop": None, "length": "max_output_tokens"}.get(says.finish, says.finish)
    return {
        "id": f"resp_{number}",
        "object": "response",
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "error": None,
        "output": output,
    }


def _message(says, calls, number):
    """Anthropic has no refusal field: a model that refuses says so in words."""
    content = []
    if says.reasoning:
        content.append({"type": "thinking", "thinking": says.reasoning, "signature": f"s{number}"})
    if words := says.refusal or says.text:
        content.append({"type": "text", "text": words})
    for call_id, called in calls:
        try:
            given = json.loads(called["arguments"])
        except ValueError:
            given = called["arguments"]
        content.append({"type": "tool_use", "id": call_id, "name": called["name"], "input": given})
    reasons = {
        "stop": "tool_use" if calls else "end_turn",
        "length": "max_tokens",
        "content_filter": "refusal",
    }
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": reasons.get(says.finish, says.finish),
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        owner = self.server.owner
        length = int(self.headers["Content-Length"])
        content = self.rfile.read(length)
        if len(content) < length:
            raise ConnectionResetError
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = owner._answer(
            Seen(self.path, headers, content, time.monotonic(), self.client_address[1])
        )
        if owner._closing.wait(answer.delay_s) or not answer.status:
            raise ConnectionResetError
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        spaces = round(answer.drip_s / 0.02)
        self.send_response(answer.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": spaces + len(body),
            **answer.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        for _ in range(spaces):
            self.wfile.write(b" ")
            owner._closing.wait(0.02)
        self.wfile.write(body)

    def log_message(self, *_):
        pass
