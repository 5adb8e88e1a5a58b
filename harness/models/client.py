"""A model behind an OpenAI-compatible server."""

import math
import re
import time
import weakref
from dataclasses import replace

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import FREE, ModelError, Reply, Request, Usage
from firstlaw.harness.models import chat, responses
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.models.estimate import Estimator
from firstlaw.harness.models.failures import Failure, find_failure, may_be_billed
from firstlaw.harness.models.patience import Patience, Pause
from firstlaw.harness.models.prices import Price, find_price, flat_price, read_usage
from firstlaw.harness.models.providers import APIS, EFFORTS, Route, find_route
from firstlaw.harness.models.wire import Json, Settings, decode, encode, hide

MAX_TIMEOUT_S = 86_400
# Only for estimates, where OpenRouter will state the cost of a model that the table lacks.
_HIGH_PRICE = (15, 75)


def open_model(
    name: str,
    *,
    base_url: str | None = None,
    api: str | None = None,
    effort: str | None = None,
    timeout_s: float = 120,
    budget: Budget | None = None,
    price: tuple[float, float] | None = None,
) -> "ApiModel":
    """Contacts nothing. Raises InputError for a missing key or price, or a wrong setting.

    `price` is the dollars for a million input and output tokens, where the price table lacks them.
    """
    route = find_route(name, base_url)
    for option, value, choices in (("api", api, APIS), ("effort", effort, EFFORTS)):
        if value is not None and value not in choices:
            raise InputError(f"`{value}` is not an {option}. Choose from: {', '.join(choices)}.")
    if not 0 < timeout_s <= MAX_TIMEOUT_S:
        raise InputError(
            f"The timeout is {timeout_s} s. Give one above 0 and up to {MAX_TIMEOUT_S:,}."
        )
    if effort and route.provider == "anthropic":
        raise InputError(
            "Anthropic's compatible endpoint ignores the effort, so the record would be wrong. "
            "Leave out --effort, or reach the model through openrouter/."
        )
    api = api or ("responses" if route.provider == "openai" else "chat")
    model = ApiModel(name.strip(), route, api, effort, timeout_s, budget, find_price(route, price))
    if budget and not (model.priced or route.loopback or route.self_hosted):
        raise InputError(
            f"The price of `{model.name}` at {route.host} is unknown, so the budget cannot be "
            "kept. Give --price IN,OUT in dollars a million tokens, or --price 0,0 if it is free."
        )
    return model


class ApiModel:
    """A Model that any number of threads may share. Made by `open_model`."""

    def __init__(
        self,
        name: str,
        route: Route,
        api: str,
        effort: str | None,
        timeout_s: float,
        budget: Budget | None,
        price: Price | None,
    ) -> None:
        from firstlaw.harness.models.transport import Transport

        self.name = name
        self.api = api
        self.effort = effort
        self.host = route.host
        self.base_url = hide(route.url, route.secrets)
        self._route = route
        self._secrets = route.secrets
        self._timeout_s = timeout_s
        self._budget = budget or Budget(math.inf)
        self._price = price
        self.priced = price is not None or route.provider == "openrouter"
        self._estimator = Estimator(price or flat_price(*_HIGH_PRICE if self.priced else (0, 0)))
        self._wire = responses if api == "responses" else chat
        self._extras = set(self._wire.EXTRAS)
        if _has_breakpoints(route.model) and (route.provider == "openai" or api == "responses"):
            self._extras.add("prompt_cache_breakpoint")
        self._stale_thinking: weakref.WeakValueDictionary[int, Reply] = (
            weakref.WeakValueDictionary()
        )
        self._pause = Pause()
        self._transport = Transport(route)
        weakref.finalize(self, self._transport.close).atexit = False

    def __repr__(self) -> str:
        return f"<model {self.name} at {self.host}, {self.api} API>"

    def complete(self, request: Request) -> Reply:
        """Raises ModelError by the deadline, retries included, or OverBudget.

        The deadline does not run while the call waits for its share of the budget.
        """
        patience = Patience(self._timeout_s, self._pause, self.host)
        attempts: list[Usage] = []
        try:
            while (reply := self._attempt(request, patience, attempts)) is None:
                pass
        except ModelError as error:
            error.usage = sum(attempts, FREE)
            raise
        return replace(reply, usage=sum(attempts, FREE))

    def _attempt(self, request: Request, patience: Patience, used: list[Usage]) -> Reply | None:
        """None means that the model has said nothing, and that another attempt is due."""
        from firstlaw.harness.models.transport import Unreachable

        patience.before_sending()
        settings = Settings(self._route.model, self.effort, frozenset(self._extras))
        try:
            status, body, retry_after_s = self._post(request, settings, patience, used)
        except Unreachable as error:
            patience.after_fault(str(error))
            return None
        outcome = self._read(status, body)
        if isinstance(outcome, Reply):
            return outcome
        problem = outcome.describe(self.host)
        if outcome.rate_limited:
            patience.after_rate_limit(problem, retry_after_s)
        elif outcome.passing:
            patience.after_fault(problem, retry_after_s)
        elif not self._adapt(outcome, request, settings):
            raise ModelError(problem)
        return None

    def _post(
        self, request: Request, settings: Settings, patience: Patience, used: list[Usage]
    ) -> tuple[int, Json, float | None]:
        """Send once, within the budget. What that cost is added to `used`, however it ends."""
        content = self._content(request, settings)
        queued = time.monotonic()
        reserved_usd = self._budget.reserve(lambda: self._estimator.estimate_usd(request))
        patience.extend(time.monotonic() - queued)
        usage = Usage()
        try:
            status, sent, retry_after_s = self._transport.post(
                self._wire.PATH, content, max(patience.left_s, 0.001)
            )
            body = decode(sent, self._secrets)
            if body is None:
                body = {"message": hide(sent.decode("utf-8", "replace"), self._secrets)}
            usage = read_usage(body, self._price)
            if usage == Usage() and not may_be_billed(status, body):
                usage = FREE
            else:
                self._estimator.learn(usage.cost_usd)
            return status, body, retry_after_s
        except ModelError as error:
            usage = error.usage
            raise
        finally:
            used.append(usage)
            self._budget.charge(usage.cost_usd, reserved_usd)

    def _content(self, request: Request, settings: Settings) -> bytes:
        messages = tuple(
            replace(item, raw=self._wire.without_thinking(item.raw))
            if isinstance(item, Reply) and id(item) in self._stale_thinking
            else item
            for item in request.messages
        )
        body = self._wire.write(replace(request, messages=messages), settings)
        if self.effort and self._route.provider == "openrouter":
            body["provider"] = {
                "require_parameters": True
            }  # Or the effort may be dropped without a word.
        return encode(body)

    def _read(self, status: int, body: Json) -> Reply | Failure:
        reply: Reply | None = self._wire.read(body)
        failure = find_failure(status, body)
        if reply and (failure is None or reply.finish in ("refused", "blocked")):
            return reply
        if failure is None:
            said = Failure(status, body).said
            raise ModelError(
                f"{self.host} sent something that is not a reply of the {self.api} API"
                + (f" ({said[:80]})" if said else "")
                + "; check --base-url and --api."
            )
        if failure.filtered:
            return Reply(
                failure.said or "The provider's filter answered.",
                finish="blocked",
                raw=body,
            )
        if reply and (reply.text or reply.calls):
            # It had begun to answer, perhaps with a no, so it is not asked again.
            raise ModelError(failure.describe(self.host))
        return failure

    def _adapt(self, failure: Failure, request: Request, settings: Settings) -> bool:
        """Leave out from now on what the server rejected, if it is optional. Returns whether the request changes."""
        rejected = self._content(request, settings)
        self._extras -= failure.rejected_extras
        if failure.rejects_old_thinking:
            # Claude ties its thinking to all that came before it, which changes when old frames are dropped.
            self._stale_thinking.update(
                {id(item): item for item in request.messages if isinstance(item, Reply)}
            )
        return self._content(request, replace(settings, extras=frozenset(self._extras))) != rejected


def _has_breakpoints(model: str) -> bool:
    version = re.match(r"gpt-(\d)(?:\.(\d{1,2}))?(?![\d.])", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)
