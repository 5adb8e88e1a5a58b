"""Claude's input cost over a 20-turn trial, by Anthropic's documented cache rules. An estimate.

The request bodies are those that the real client sent to a scripted server. Text counts as 4
characters a token, and a 640x480 frame as 410. A request writes the cache up to each mark, at 1.25
times the plain price, and reads the longest earlier write within 20 blocks of a mark, at 0.1 times.
Nothing shorter than the model's minimum is cached. Without marks, the same requests cost 1.
"""

import hashlib
import json
import tempfile
from dataclasses import replace
from typing import NamedTuple

from tests.support.trials import DONE, RAISED, call, run

READ, WRITE = 0.1, 1.25
LOOKBACK_BLOCKS = 20
NOTE = "Lowering the open gripper over the cube, to line the jaws up with it."


class Prefix(NamedTuple):
    digest: bytes
    tokens: float
    marked: bool


def claude_input_tokens(bodies, *, cache=True, shortest=1024):
    """In tokens at the plain input price, for Messages or Chat Completions requests."""
    written, billed = set(), 0.0
    for body in bodies:
        prefixes = _prefixes(body, "cache_control", frame_tokens=410)
        marks = [n for n, p in enumerate(prefixes) if cache and p.marked and p.tokens >= shortest]
        near = (p for n in marks for p in prefixes[max(0, n - LOOKBACK_BLOCKS + 1) : n + 1])
        read = max((p.tokens for p in near if p.digest in written), default=0)
        cached = prefixes[marks[-1]].tokens if marks else 0
        written |= {prefixes[n].digest for n in marks}
        billed += READ * read + WRITE * (cached - read) + prefixes[-1].tokens - cached
    return round(billed)


def billed_input_tokens(bodies, shortest=1024):
    """The same by OpenAI's rules, for Responses requests, which are also cached at their end."""
    written, billed = set(), 0.0
    for body in bodies:
        prefixes = _prefixes(body, "prompt_cache_breakpoint", frame_tokens=360)
        tokens = prefixes[-1].tokens
        read = max((p.tokens for p in prefixes if p.digest in written), default=0)
        ends = (p for p in prefixes if p.marked or p.tokens == tokens)
        written |= {p.digest for p in ends if p.tokens >= shortest}
        billed += READ * read + (WRITE if tokens >= shortest else 1) * (tokens - read)
    return round(billed)


def sent_input_tokens(bodies):
    """With no cache."""
    return sum(_prefixes(b, "prompt_cache_breakpoint", frame_tokens=360)[-1].tokens for b in bodies)


def _prefixes(body, mark, frame_tokens):
    so_far, tokens, prefixes = hashlib.sha256(), 0, []
    for block in _blocks(body):
        text = json.dumps({key: block[key] for key in block if key != mark}, sort_keys=True)
        so_far.update(text.encode())
        is_frame = "image_url" in block or "source" in block
        tokens += frame_tokens if is_frame else len(block.get("text", text)) / 4
        prefixes.append(Prefix(so_far.digest(), tokens, mark in block))
    return prefixes


def _blocks(body):
    yield {"tools": body.get("tools"), "instructions": body.get("instructions")}
    yield from body.get("system", ())
    for item in body.get("input") or body["messages"]:
        content = item.get("content") or item.get("output") or [item]
        yield from [{"text": content}] if isinstance(content, str) else content


def drive(api, turns, thinking_tokens=0):
    """The bodies of a trial's requests."""
    moves = [
        call("move_joints", targets=RAISED | {"shoulder_pan": n}, note=NOTE)
        for n in range(turns - 1)
    ]
    replies = [replace(says, reasoning="hmm " * thinking_tokens) for says in (*moves, DONE)]
    with tempfile.TemporaryDirectory() as out:
        model = {"name": "claude-opus-5-5", "api": api}
        return [
            seen.body for seen in run(replies, gate="off", model=model, out=out).server.requests
        ]


def main():
    minimums = (512, 1024, 2048, 4096)
    plain = claude_input_tokens(drive("chat", 20), cache=False)
    print(f"| Route | Thinking tokens a turn | {' | '.join(f'Minimum {n}' for n in minimums)} |")
    print("| --- " * (2 + len(minimums)) + "|")
    for route, api in (("Anthropic's API", "messages"), ("OpenRouter", "chat")):
        for thinking in (0, 200):
            bodies = drive(api, 20, thinking)
            shares = (claude_input_tokens(bodies, shortest=n) / plain for n in minimums)
            print(f"| {route} | {thinking} | {' | '.join(f'{share:.2f}' for share in shares)} |")


if __name__ == "__main__":
    main()
