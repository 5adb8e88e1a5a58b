"""A model behind an OpenAI-compatible server."""

import queue
import re
import threading
import weakref
from dataclasses import replace

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import ModelError, Reply, Request
from firstlaw.harness.models import chat, responses
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.models.failures import Failure, find_failure
from firstlaw.harness.models.patience import Patience, Pause
from firstlaw.harness.models.prices import find_price, read_usage
from firstlaw.harness.models.providers import APIS, EFFORTS, Route, find_route
from firstlaw.harness.models.wire import Settings, decode, encode, hide

MAX_TIMEOUT_S = 86_400
# By then the request has left, and loading the price table delays nothing.
_IN_FLIGHT_AFTER_S = 0.2


def open_model(
    name: str,
    *,
    base_url: str | None = None,
    api: str | None = None,
    effort: str | None = None,
    timeout_s: float = 120,
    budget: Budget | None = None,
) -> "ApiModel":
    """Contacts nothing. Raises InputError for a missing key or a wrong setting."""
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
    return ApiModel(name.strip(), route, api, effort, timeout_s, budget)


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
        self._budget = budget or Budget(float("inf"))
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

    @property
    def priced(self) -> bool:
        """Whether costs are known, and so whether a budget holds. The first use loads the price table."""
        return (
            self._route.provider == "openrouter"
            or find_price(self._route.provider, self._route.model) is not None
        )

    def complete(self, request: Request) -> Reply:
        """Raises ModelError by the deadline, retries included, and OverBudget once the budget is spent."""
        patience = Patience(self._timeout_s, self._pause, self.host)
        outcome: queue.SimpleQueue[Reply | Exception] = queue.SimpleQueue()
        # A name lookup or a blocked socket cannot be interrupted, so the call is made where it can be abandoned.
        threading.Thread(
            target=self._deliver, args=(request, patience, outcome), name="model call", daemon=True
        ).start()
        while (left_s := patience.left_s) > 0:
            try:
                result = outcome.get(timeout=min(left_s, _IN_FLIGHT_AFTER_S))
            except queue.Empty:
                find_price(self._route.provider, self._route.model)
                continue
            if isinstance(result, Exception):
                raise result
            return result
        raise patience.timed_out

    def _deliver(
        self, request: Request, patience: Patience, outcome: "queue.SimpleQueue[Reply | Exception]"
    ) -> None:
        try:
            while (reply := self._attempt(request, patience)) is None:
                pass
            outcome.put(reply)
        except Exception as error:
            outcome.put(error)

    def _attempt(self, request: Request, patience: Patience) -> Reply | None:
        """None means that the model has said nothing, and that another attempt is due."""
        from firstlaw.harness.models.transport import Unreachable

        left_s = patience.before_sending()
        self._budget.check()
        settings = Settings(self._route.model, self.effort, frozenset(self._extras))
        try:
            received = self._transport.post(
                self._wire.PATH, self._content(request, settings), left_s
            )
        except Unreachable as error:
            patience.after_fault(str(error))
            return None
        outcome = self._read(received.status, received.content)
        if isinstance(outcome, Reply):
            return outcome
        problem = outcome.describe(self.host)
        if outcome.rate_limited:
            patience.after_rate_limit(problem, received.retry_after_s)
        elif outcome.passing:
            patience.after_fault(problem, received.retry_after_s)
        elif not self._adapt(outcome, request, settings):
            raise ModelError(problem)
        return None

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

    def _read(self, status: int, content: bytes) -> Reply | Failure:
        body = decode(content, self._secrets)
        if body is None:
            body = {"message": hide(content.decode("utf-8", "replace"), self._secrets)}
        usage = read_usage(body, self._route)
        self._budget.charge(usage.cost_usd)
        reply: Reply | None = self._wire.read(body)
        failure = find_failure(status, body)
        if reply and (failure is None or reply.finish in ("refused", "blocked")):
            return replace(reply, usage=usage)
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
                usage=usage,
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
