"""A model behind a server that speaks one of OpenAI's APIs, or Anthropic's."""

import math
import time
import weakref
from dataclasses import replace

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import FREE, ModelError, Reply, Request, Usage
from firstlaw.harness.models import chat, messages, responses
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.models.dialect import Dialect, Draft
from firstlaw.harness.models.estimate import Estimator
from firstlaw.harness.models.failures import Failure, find_failure, may_be_billed
from firstlaw.harness.models.prices import find_price, flat_price, read_usage
from firstlaw.harness.models.providers import APIS, EFFORTS, PROVIDERS, Route, find_route
from firstlaw.harness.models.retries import Retries, SharedPause
from firstlaw.harness.models.transport import Received, Transport, Unreachable
from firstlaw.harness.models.wire import encode, hide
from firstlaw.harness.models.written_calls import salvage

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
        self.name = name.strip()
        self.api = api or (PROVIDERS[route.provider].api if route.provider else "chat")
        _check_settings(self.api, effort, timeout_s)
        _check_effort(effort, route, self.api)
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
        self._wire = {"chat": chat, "responses": responses, "messages": messages}[self.api]
        self._dialect = Dialect(route.provider, route.model, effort)
        self._pause = SharedPause()
        self._transport = Transport(route, self.api)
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
            reply = self._answer(request, retries, used)
        except ModelError as error:
            error.usage = sum(used, FREE if self.priced else Usage())
            raise
        return replace(reply, usage=sum(used, FREE))

    def _answer(self, request: Request, retries: Retries, used: list[Usage]) -> Reply:
        """Try again only while the model has said nothing."""
        dialect = known = self._dialect
        while True:
            retries.before_sending()
            draft = Draft(dialect)
            try:
                received = self._post(request, self._content(request, draft), retries, used)
            except Unreachable as error:
                retries.after_fault(str(error))
                continue
            outcome = self._read(request, received)
            if isinstance(outcome, Reply):
                if dialect is not known:  # A change is kept only once it has been seen to work.
                    self._dialect = dialect
                return replace(outcome, adapted=tuple(draft.adapted.values()))
            problem = outcome.describe(self.host)
            if outcome.rate_limited:
                retries.after_rate_limit(problem, received.retry_after_s)
            elif outcome.temporary:
                retries.after_fault(problem, received.retry_after_s)
            elif adapted := draft.after_rejection(outcome.rejection):
                dialect = adapted
            else:
                raise ModelError(problem)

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

    def _content(self, request: Request, draft: Draft) -> bytes:
        body = self._wire.write(draft.fit_history(request, self._wire.without_thinking), draft)
        if self.effort and self._route.provider == "openrouter":
            body["provider"] = {"require_parameters": True}  # Or it may drop the effort silently.
        return encode(body)

    def _read(self, request: Request, received: Received) -> Reply | Failure:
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
        if isinstance(generation := failure.error.get("failed_generation"), str):
            # Groq rejects the model's own reply if a call or the JSON in it is malformed.
            if request.tools:
                return salvage(body, generation)
            return Reply(generation, finish="cut_off", raw=body)
        if failure.filtered:
            said = failure.said or "The provider's filter answered."
            return Reply(said, finish="blocked", raw=body)
        if reply and (reply.text or reply.calls):
            # It had begun to answer, perhaps with a no, so it is not asked again.
            raise ModelError(failure.describe(self.host))
        return failure


open_model = ApiModel


def _check_settings(api: str, effort: str | None, timeout_s: float) -> None:
    for option, value, choices in (("api", api, APIS), ("effort", effort, EFFORTS)):
        if value is not None and value not in choices:
            raise InputError(f"`{value}` is not an {option}. Choose from: {', '.join(choices)}.")
    if not 0 < timeout_s <= MAX_TIMEOUT_S:
        raise InputError(
            f"The timeout is {timeout_s} s. Give one above 0 and up to {MAX_TIMEOUT_S:,}."
        )


def _check_effort(effort: str | None, route: Route, api: str) -> None:
    """Refuse an effort that the server would ignore or change, since the record would be wrong."""
    if effort and route.provider == "anthropic" and api != "messages":
        raise InputError("Anthropic's compatible endpoint ignores the effort. Leave out --api.")
    if effort == "minimal" and api == "messages":
        raise InputError("The Messages API has no effort `minimal`. Choose none or low.")
    deepseek = "deepseek" in f"{route.provider}/{route.model}".lower() and not route.self_hosted
    if deepseek and effort in ("medium", "xhigh"):
        raise InputError(f"DeepSeek runs the effort `{effort}` as `high`. Give --effort high.")
