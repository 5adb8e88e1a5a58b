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
from firstlaw.harness.models.prices import find_price, flat_price, read_usage
from firstlaw.harness.models.providers import APIS, EFFORTS, find_route
from firstlaw.harness.models.retries import Retries, SharedPause
from firstlaw.harness.models.transport import Received, Transport, Unreachable
from firstlaw.harness.models.wire import Dialect, encode, hide

MAX_TIMEOUT_S = 86_400
# Only for estimates, where OpenRouter will state the cost of a model that the table lacks.
_HIGH_PRICE = (15, 75)


class ApiModel:
    """A Model that any number of threads may share."""

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        api: str | None = None,
        effort: str | None = None,
        timeout_s: float = 120,
        budget: Budget | None = None,
        price: tuple[float, float] | None = None,
    ) -> None:
        """Contacts nothing. Raises InputError for a missing key or price, or a wrong setting.

        `price` is the dollars for a million input and output tokens, if the table lacks them.
        """
        route = self._route = find_route(name, base_url)
        _check_settings(api, effort, timeout_s)
        if effort and route.provider == "anthropic":
            raise InputError(
                "Anthropic's compatible endpoint ignores the effort, so the record would be wrong. "
                "Leave out --effort, or reach the model through openrouter/."
            )
        self.name = name.strip()
        self.api = api or ("responses" if route.provider == "openai" else "chat")
        self.effort = effort
        self.host = route.host
        self.base_url = hide(route.url, route.secrets)
        self._price = find_price(route, price)
        self.priced = self._price is not None or route.provider == "openrouter"
        if budget and not (self.priced or route.loopback or route.self_hosted):
            raise InputError(
                f"The price of `{self.name}` at {self.host} is unknown, so no budget can be kept. "
                "Give --price IN,OUT in dollars a million tokens, or --price 0,0 if it is free."
            )
        self._timeout_s = timeout_s
        self._budget = budget or Budget(math.inf)
        self._estimator = Estimator(
            self._price or flat_price(*_HIGH_PRICE if self.priced else (0, 0))
        )
        self._wire = responses if self.api == "responses" else chat
        self._extras = set(self._wire.EXTRAS)
        if _has_breakpoints(route.model) and (route.provider == "openai" or api == "responses"):
            self._extras.add("prompt_cache_breakpoint")
        self._stale_thinking = weakref.WeakValueDictionary[int, Reply]()
        self._pause = SharedPause()
        self._transport = Transport(route)
        weakref.finalize(self, self._transport.close).atexit = False

    def __repr__(self) -> str:
        return f"<model {self.name} at {self.host}, {self.api} API>"

    def complete(self, request: Request) -> Reply:
        """Raises ModelError by the deadline, retries included, or OverBudget.

        The deadline does not run while the call waits for its share of the budget.
        """
        retries = Retries(self._timeout_s, self._pause, self.host)
        used: list[Usage] = []
        try:
            while (reply := self._attempt(request, retries, used)) is None:
                pass
        except ModelError as error:
            error.usage = sum(used, FREE)
            raise
        return replace(reply, usage=sum(used, FREE))

    def _attempt(self, request: Request, retries: Retries, used: list[Usage]) -> Reply | None:
        """None means that the model has said nothing, and that another attempt is due."""
        retries.before_sending()
        content = self._content(request)
        try:
            received = self._post(request, content, retries, used)
        except Unreachable as error:
            retries.after_fault(str(error))
            return None
        outcome = self._read(received)
        if isinstance(outcome, Reply):
            return outcome
        problem = outcome.describe(self.host)
        if outcome.rate_limited:
            retries.after_rate_limit(problem, received.retry_after_s)
        elif outcome.temporary:
            retries.after_fault(problem, received.retry_after_s)
        else:
            self._adapt(outcome, request)
            if self._content(request) == content:
                raise ModelError(problem)
        return None

    def _post(
        self, request: Request, content: bytes, retries: Retries, used: list[Usage]
    ) -> Received:
        """Send once, within the budget. What that cost is added to `used`, however it ends."""
        left_s = max(retries.left_s, 0.001)
        reserved_usd = self._budget.reserve(lambda: self._estimator.estimate_usd(request))
        retries.deadline = time.monotonic() + left_s
        usage = Usage()
        try:
            received = self._transport.post(self._wire.PATH, content, left_s)
            usage = read_usage(received.body, self._price)
            if usage == Usage() and not may_be_billed(received.status, received.body):
                usage = FREE
            else:
                self._estimator.learn(usage.cost_usd)
            return received
        except ModelError as error:
            usage = error.usage
            raise
        finally:
            used.append(usage)
            self._budget.charge(usage.cost_usd, reserved_usd)

    def _content(self, request: Request) -> bytes:
        messages = tuple(
            replace(item, raw=self._wire.without_thinking(item.raw))
            if isinstance(item, Reply) and id(item) in self._stale_thinking
            else item
            for item in request.messages
        )
        dialect = Dialect(self._route.model, self.effort, frozenset(self._extras))
        body = self._wire.write(replace(request, messages=messages), dialect)
        if self.effort and self._route.provider == "openrouter":
            body["provider"] = {"require_parameters": True}  # Or it may drop the effort silently.
        return encode(body)

    def _read(self, received: Received) -> Reply | Failure:
        status, body, _ = received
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
            said = failure.said or "The provider's filter answered."
            return Reply(said, finish="blocked", raw=body)
        if reply and (reply.text or reply.calls):
            # It had begun to answer, perhaps with a no, so it is not asked again.
            raise ModelError(failure.describe(self.host))
        return failure

    def _adapt(self, failure: Failure, request: Request) -> None:
        """Leave out from now on what the server rejected, if it is optional."""
        self._extras -= failure.rejected_extras
        if failure.rejects_old_thinking:
            # Claude ties its thinking to all before it, which changes when old frames are dropped.
            self._stale_thinking.update(
                {id(item): item for item in request.messages if isinstance(item, Reply)}
            )


open_model = ApiModel


def _check_settings(api: str | None, effort: str | None, timeout_s: float) -> None:
    for option, value, choices in (("api", api, APIS), ("effort", effort, EFFORTS)):
        if value is not None and value not in choices:
            raise InputError(f"`{value}` is not an {option}. Choose from: {', '.join(choices)}.")
    if not 0 < timeout_s <= MAX_TIMEOUT_S:
        raise InputError(
            f"The timeout is {timeout_s} s. Give one above 0 and up to {MAX_TIMEOUT_S:,}."
        )


def _has_breakpoints(model: str) -> bool:
    version = re.match(r"gpt-(\d)(?:\.(\d{1,2}))?(?![\d.])", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)
