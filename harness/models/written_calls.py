"""Tool calls that a server failed to parse, and left as text. None of them is ever carried out."""

import re

from firstlaw.gate.model import Reply
from firstlaw.harness.models.wire import Json, make_reply

_CALL = re.compile(
    r"<\|?tool_call|<function[=_ ]|\[TOOL_CALLS\]|<\|python_tag\|>|to=functions\."
    r'|\{\s*"name"\s*:\s*"[^"]{1,100}"\s*,\s*"(arguments|parameters)"'
)
_OBJECT = re.compile(r'\{\s*"')
_NAME = re.compile(r'(?:"name"\s*:\s*"|<function=|functions\.|_CALLS\]|<tool_call>\s*)([\w-]+)')


def holds_a_call(text: str) -> bool:
    return _CALL.search(text) is not None


def salvage(body: Json, generation: str) -> Reply:
    """The reply in a generation that the server rejected: its words, then any call.

    The call's arguments are its whole text, name included, so no tool can take them.
    """
    named = _CALL.search(generation)
    start = named or _OBJECT.search(generation)
    if generation.strip() and not start:
        return make_reply(body, "complete", generation, "", ())
    split = start.start() if start else 0
    name = named and _NAME.search(generation, split)
    function = {"name": name[1] if name else "", "arguments": generation[split:]}
    return make_reply(body, "complete", generation[:split], "", [(None, function)])
