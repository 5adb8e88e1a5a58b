"""What to reserve for a call, whose cost is known only when it has ended."""

import threading

from firstlaw.gate.model import CallResult, Message, Reply, Request, Usage
from firstlaw.harness.models.prices import Price

# Both are on the high side: English has 4 bytes a token, and a 640x480 frame is about 400 tokens.
_BYTES_A_TOKEN = 2
_TOKENS_A_PICTURE = 2500
_LONG_REPLY = Usage(output_tokens=32_000)
# The first four requests of a trial must start together under the default budget of $10.
_LONG_REPLY_CAP_USD = 2.5


class Estimator:
    """Assumes a very long reply at first, and trusts the costs seen so far more with each one."""

    def __init__(self, price: Price) -> None:
        self._price = price
        self._long_reply_usd = min(price(_LONG_REPLY), _LONG_REPLY_CAP_USD)
        self._answers = 0
        self._highest_cost_usd = 0.0
        self._lock = threading.Lock()

    def estimate_usd(self, request: Request) -> float:
        tokens = _tokens(f"{request.system}{request.tools}{request.schema}")
        tokens += sum(map(_item_tokens, request.messages))
        input_usd = self._price(Usage(input_tokens=tokens))
        return max(input_usd, self._highest_cost_usd) + self._long_reply_usd / (1 + self._answers)

    def learn(self, cost_usd: float | None) -> None:
        with self._lock:
            self._answers += 1
            self._highest_cost_usd = max(self._highest_cost_usd, cost_usd or 0.0)


def _item_tokens(item: Message | Reply | CallResult) -> int:
    if isinstance(item, Reply):
        return item.usage.output_tokens
    return sum(map(_tokens, item.parts)) if isinstance(item, Message) else _tokens(item.text)


def _tokens(part: str | bytes) -> int:
    if isinstance(part, bytes):
        return _TOKENS_A_PICTURE
    return len(part.encode("utf-8", "replace")) // _BYTES_A_TOKEN
