"""The desk's tools over MCP's streamable HTTP, on loopback and behind a token."""

import base64
import json
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import cast

import uvicorn
from anyio import to_thread
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import unique_keys
from firstlaw.gate.replies import storable
from firstlaw.harness.drivers.mcp import wording
from firstlaw.harness.drivers.mcp.desk import Desk
from firstlaw.harness.models.wire import media_type

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 128 * 1024


@contextmanager
def serving(desk: Desk, port: int, token: str) -> Iterator[str]:
    """Serve from another thread, and yield the URL. Port 0 takes any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Pick another --port.") from None
    # Otherwise each reply's body waits about 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    app = _behind_token(_app(desk, port, token), token)
    config = uvicorn.Config(
        app, log_config=None, log_level="critical", ws="none", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="mcp", daemon=True)
    with listener:
        thread.start()
        try:
            yield f"http://{LOOPBACK}:{port}/mcp"
        finally:
            server.should_exit = True
            thread.join(3)


def _app(desk: Desk, port: int, token: str) -> ASGIApp:
    hosts = [f"{LOOPBACK}:{port}", f"localhost:{port}"]
    return Server(
        "firstlaw",
        version=version("firstlaw"),
        instructions=wording.INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=partial(_call_tool, desk, token),
    ).streamable_http_app(
        json_response=True,
        session_idle_timeout=None,  # Older clients name themselves only as their session opens.
        max_request_body_size=MAX_REQUEST_BYTES,
        transport_security=TransportSecuritySettings(
            allowed_hosts=hosts, allowed_origins=[f"http://{host}" for host in hosts]
        ),
    )


async def _list_tools(context: object, params: object) -> types.ListToolsResult:
    tools = [
        types.Tool(name=tool.name, description=tool.description, input_schema={**tool.parameters})
        for tool in wording.TOOLS
    ]
    return types.ListToolsResult(tools=tools)


async def _call_tool(
    desk: Desk, token: str, context: ServerRequestContext, call: types.CallToolRequestParams
) -> types.CallToolResult:
    if call.name == "move_joints":
        await _refuse_repeated_keys(context)
    # An agent may quote its own settings, and its words go into the record.
    said = json.dumps([call.name, call.arguments or {}, _client(context)])
    masked = json.loads(said.replace(token, "[token]"))
    result = await to_thread.run_sync(desk.call, *masked, abandon_on_cancel=True)
    return types.CallToolResult(content=[*map(_content, result.parts)], is_error=result.failed)


async def _refuse_repeated_keys(context: ServerRequestContext) -> None:
    """Of two targets for one joint, the SDK would keep the last."""
    try:
        json.loads(await cast(Request, context.request).body(), object_pairs_hook=unique_keys)
    except ValueError:
        raise MCPError(types.PARSE_ERROR, "Parse error") from None


def _client(context: ServerRequestContext) -> str | None:
    """The name and version that the client gives for itself."""
    said = context.session.client_params
    return f"{said.client_info.name} {said.client_info.version}" if said else None


def _content(part: str | bytes) -> types.ContentBlock:
    if isinstance(part, str):
        return types.TextContent(text=storable(part))
    return types.ImageContent(data=base64.b64encode(part).decode(), mime_type=media_type(part))


def _behind_token(app: ASGIApp, token: str) -> ASGIApp:
    expected = f"Bearer {token}".encode()
    refusal = PlainTextResponse("Send the token that `firstlaw mcp` printed.", 401)

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        given = dict(scope.get("headers", ())).get(b"authorization", b"")
        allowed = scope["type"] == "lifespan" or secrets.compare_digest(given, expected)
        await (app if allowed else refusal)(scope, receive, send)

    return checked
