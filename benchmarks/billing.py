"""What OpenAI's documented cache rules would bill for a series of requests. An estimate.

Text is 4 characters a token and a 640x480 frame 360. A request writes the cache up to each
breakpoint, explicit or at its end, and reads the longest prefix of 1,024 tokens or more that an
earlier one wrote.
"""

import hashlib
import json

FRAME_TOKENS = 360
SHORTEST_PREFIX = 1024
READ, WRITE = 0.1, 1.25


def billed_input_tokens(bodies):
    """In tokens at the plain input price."""
    written, billed = set(), 0.0
    for body in bodies:
        prefix, tokens, ends = hashlib.sha256(), 0, []
        for block, marked in _blocks(body):
            text = json.dumps(block, sort_keys=True)
            prefix.update(text.encode())
            tokens += FRAME_TOKENS if "image_url" in block else len(block.get("text", text)) / 4
            ends.append((prefix.digest(), tokens, marked))
        read = max((length for key, length, _ in ends if key in written), default=0)
        written |= {
            key for key, n, marked in ends if n >= SHORTEST_PREFIX and (marked or n == tokens)
        }
        billed += READ * read + (WRITE if tokens >= SHORTEST_PREFIX else 1) * (tokens - read)
    return round(billed)


def _blocks(body):
    yield {"tools": body.get("tools"), "instructions": body.get("instructions")}, False
    for item in body["input"]:
        content = item.get("content") or item.get("output") or [item]
        for block in [{"text": content}] if isinstance(content, str) else content:
            yield block, block.pop("prompt_cache_breakpoint", None) is not None
