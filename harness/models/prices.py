"""What a call used and cost. Prices come from the table inside genai-prices; nothing is fetched."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import genai_prices

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Usage
from firstlaw.harness.models.providers import PROVIDERS, Route
from firstlaw.harness.models.wire import Json, as_object

Price = Callable[[Usage], float]
"""From tokens to dollars."""

_NAMES_IN_TABLE = {"gemini": "google", "xai": "x-ai"}
_LARGEST_FIGURE = 1e12


def read_usage(body: Json, price: Price | None) -> Usage:
    """The cost is the provider's own figure, or else needs both token counts and a price."""
    stated = as_object(body.get("usage"))
    usage, counted = _tokens(stated)
    cost_usd = _figure(stated, "cost")
    if cost_usd is not None and stated.get("is_byok"):
        # OpenRouter states only its fee where the user's own key paid the provider.
        cost_usd += _figure(as_object(stated.get("cost_details")), "upstream_inference_cost") or 0.0
    if cost_usd is None and counted and price:
        cost_usd = price(usage)
    return replace(usage, cost_usd=cost_usd)


def find_price(route: Route, given: tuple[float, float] | None = None) -> Price | None:
    """The table holds for a provider's own address. Anywhere else, a given price comes first."""
    listed = None if route.self_hosted else _listed_price(route.provider, route.model)
    own = None if given is None else flat_price(*given)
    return (listed or own) if route.provider else (own or listed)


def flat_price(input_usd: float, output_usd: float) -> Price:
    """From the dollars for a million tokens. Raises InputError."""
    if not all(0 <= usd < math.inf for usd in (input_usd, output_usd)):
        raise InputError(f"The price is {input_usd},{output_usd}. Give two numbers of 0 or more.")
    return lambda usage: (usage.input_tokens * input_usd + usage.output_tokens * output_usd) / 1e6


def _listed_price(provider: str | None, model: str) -> Price | None:
    """At an unknown address, a well-known name has its maker's list price."""
    if provider is None and model.partition("/")[0] in PROVIDERS:
        provider, _, model = model.partition("/")
    try:
        probe = genai_prices.calc_price(
            genai_prices.Usage(input_tokens=1, output_tokens=1),
            model,
            provider_id=provider and _NAMES_IN_TABLE.get(provider, provider),
        )
    except LookupError:
        return None

    def price(usage: Usage) -> float:
        tokens = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        return float(probe.model.calc_price(tokens, probe.provider).total_price)

    # The table also lists models for which it has no figures.
    return price if probe.total_price or model.endswith(":free") else None


def _tokens(stated: Json) -> tuple[Usage, bool]:
    sent = _figure(stated, "input_tokens", "prompt_tokens")
    received = _figure(stated, "output_tokens", "completion_tokens")
    details: dict[str, Any] = dict(stated)
    if "prompt_tokens" not in stated and "input_tokens_details" not in stated and sent is not None:
        # Anthropic counts what it read from its cache, or wrote to it, apart from the input.
        details["cached_tokens"] = _figure(stated, "cache_read_input_tokens") or 0
        details["cache_write_tokens"] = _figure(stated, "cache_creation_input_tokens") or 0
        sent += details["cached_tokens"] + details["cache_write_tokens"]
    for side in ("input", "prompt", "output", "completion"):
        details |= as_object(stated.get(f"{side}_tokens_details"))
    input_tokens = int(sent or 0)
    cached = int(_figure(details, "cached_tokens", "prompt_cache_hit_tokens") or 0)
    cached = min(cached, input_tokens)
    written = min(int(_figure(details, "cache_write_tokens") or 0), input_tokens - cached)
    # Some servers count hidden reasoning, which is billed, only in the total.
    beyond_input = (_figure(stated, "total_tokens") or 0) - sent if sent else 0
    output_tokens = int(max(received or 0, beyond_input))
    reasoning = int(_figure(details, "reasoning_tokens", "thinking_tokens") or 0)
    usage = Usage(input_tokens, cached, written, output_tokens, reasoning)
    # No request is empty, so 0 input tokens means that nothing was counted.
    return usage, bool(sent) and received is not None


def _figure(stated: Json, *names: str) -> float | None:
    numbers = (value for value in map(stated.get, names) if type(value) in (int, float))
    return next((float(n) for n in numbers if n is not None and 0 <= n < _LARGEST_FIGURE), None)
