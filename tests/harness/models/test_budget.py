"""A budget holds however many threads share it, and an unknown cost is never shown as known."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Message, ModelError, OverBudget, Request
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.models.client import open_model
from tests.harness.models.exchanges import HELLO
from tests.support.model_server import SILENCE, Http, ModelServer, Says, error

ASTRA = "gpt-6-astra"
"""$10 for a million input tokens, and $50 for a million output tokens."""
REMOTE = "https://models.invalid/v1"
"""Only ever opened, which contacts nothing."""


@pytest.fixture
def api():
    return "chat"


def answered(model, count, request=HELLO):
    def attempt(_):
        try:
            return bool(model.complete(request))
        except OverBudget:
            return False

    with ThreadPoolExecutor(32) as pool:
        return sum(pool.map(attempt, range(count)))


@pytest.mark.parametrize("limit_usd", [0.01, 3, 10])
@pytest.mark.parametrize(
    ("tokens", "words"),
    [((100_000, 1000), "Hi"), ((1000, 20_800), "Hi"), ((100_000, 1000), "word " * 80_000)],
    ids=["dearer than it looks", "long reply", "long question"],
)
def test_32_threads_pass_the_budget_by_less_than_one_call(serve, limit_usd, tokens, words):
    budget = Budget(limit_usd)
    server, model = serve(Says("ok", tokens=tokens, delay_s=0.02), ASTRA, budget=budget)
    count = answered(model, 32, Request("hello", (Message((words,)),)))
    assert budget.spent_usd == pytest.approx(1.05 * count)
    assert limit_usd <= budget.spent_usd < limit_usd + 1.05
    assert (len(server.requests), budget.cost_usd) == (count, budget.spent_usd)


@pytest.mark.parametrize("seed", range(3))
def test_cheap_replies_that_arrive_first_do_not_let_dear_ones_through(serve, seed):
    lengths = random.Random(seed)

    def think(_):
        tokens = int(lengths.lognormvariate(7, 1))
        return Says("ok", tokens=(1000, tokens), delay_s=tokens / 300_000)

    budget = Budget(2)
    answered(serve(think, ASTRA, budget=budget)[1], 64)
    assert 2 <= budget.spent_usd < 3


@pytest.mark.parametrize(
    ("settings", "limit_usd", "threads"),
    [
        ({"name": ASTRA}, 10, 4),
        ({"name": "dear", "price": (20, 200)}, 10, 4),
        ({"name": ASTRA}, 100, 32),
        ({"name": "ollama/free"}, 0.01, 32),
    ],
)
def test_first_requests_start_together_where_the_budget_allows(serve, settings, limit_usd, threads):
    together = threading.Barrier(threads, timeout=30)
    _, model = serve(lambda _: str(together.wait()), budget=Budget(limit_usd), **settings)
    request = Request("hello", (Message(("word " * 1000, b"wrist", b"fixed")),))
    assert answered(model, threads, request) == threads


def test_after_a_few_cheap_replies_32_start_together_under_the_default_budget(serve):
    together = threading.Barrier(32, timeout=30)
    _, model = serve(["ok"] * 7 + [lambda _: str(together.wait())], ASTRA, budget=Budget(10))
    assert (answered(model, 7), answered(model, 32)) == (7, 32)


def test_waiting_for_the_budget_does_not_use_up_the_timeout(serve):
    budget = Budget(1)
    _, model = serve("ok", ASTRA, budget=budget, timeout_s=0.5)
    model.complete(HELLO)
    reserved_usd = budget.reserve(lambda: 5)
    threading.Timer(0.6, budget.charge, (0, reserved_usd)).start()
    assert model.complete(HELLO).text == "ok"


def test_models_share_a_budget(serve):
    budget = Budget(0.02)
    server, model = serve(Says(finish="length"), ASTRA, budget=budget)
    for spender in (model, serve(Says(refusal="No."), ASTRA, budget=budget)[1]):
        spender.complete(HELLO)
    with pytest.raises(OverBudget, match=r"\$0\.02 is spent") as raised:
        model.complete(HELLO)
    assert (len(server.requests), budget.describe()) == (1, "$0.03 spent")
    assert raised.value.usage.cost_usd == 0


@pytest.mark.parametrize(
    "failure", [SILENCE, Http(0), error(504), error(200, code=502), Http(200, b"<html>")]
)
def test_a_failure_that_may_be_billed_has_an_unknown_cost_that_counts(serve, failure):
    budget = Budget(1)
    server, model = serve(failure, ASTRA, budget=budget, timeout_s=0.3)
    with pytest.raises(ModelError) as raised:
        model.complete(HELLO)
    assert (raised.value.usage.cost_usd, budget.describe()) == (None, "cost unknown")
    with pytest.raises(OverBudget, match="may be spent"):
        model.complete(HELLO)
    assert len(server.requests) <= 1


@pytest.mark.parametrize("failure", [error(401), error(429), error(503), error(200, code=400)])
def test_a_request_that_was_turned_away_costs_nothing(serve, failure):
    budget = Budget(1)
    with pytest.raises(ModelError) as raised:
        serve(failure, ASTRA, budget=budget)[1].complete(HELLO)
    assert (raised.value.usage.cost_usd, budget.left_usd, budget.cost_usd) == (0, 1, 0)


def test_a_request_that_never_left_costs_nothing(serve):
    with ModelServer() as server:
        model = open_model(ASTRA, base_url=server.url, budget=Budget(1))
    with pytest.raises(ModelError, match="connection") as raised:
        model.complete(HELLO)
    assert raised.value.usage.cost_usd == 0


def test_a_reply_after_a_lost_one_has_an_unknown_cost(serve):
    budget = Budget(10)
    reply = serve([Http(0), "ok"], ASTRA, budget=budget)[1].complete(HELLO)
    assert (reply.usage.cost_usd, budget.describe()) == (None, "at least $0.01 spent")


def test_a_server_that_counts_no_tokens_still_meets_the_budget(serve):
    _, model = serve(Says("ok", tokens=None), "mine", price=(10, 50), budget=Budget(3))
    assert answered(model, 32) < 5


def test_a_remote_model_without_a_price_is_refused_under_a_budget():
    with pytest.raises(InputError, match="--price IN,OUT"):
        open_model("mine", base_url=REMOTE, budget=Budget(10))


@pytest.mark.parametrize(
    "settings",
    [
        {"budget": None},
        {"price": (0, 0)},
        {"name": ASTRA},
        {"name": "vllm/mine"},
        {"base_url": "http://[::1]:8000/v1"},
        {"base_url": "http://localhost:8000/v1"},
    ],
)
def test_no_price_is_asked_for_where_none_is_needed(settings):
    settings = {"name": "mine", "base_url": REMOTE, "budget": Budget(10)} | settings
    assert open_model(**settings).name == settings["name"]


@pytest.mark.parametrize("name", ["mine", ASTRA, "vllm/mine"])
def test_a_given_price_is_charged(serve, name):
    assert serve("ok", name, price=(2, 30))[1].complete(HELLO).usage.cost_usd == 0.005


@pytest.mark.parametrize("price", [(-1, 1), (1, float("nan"))])
def test_a_price_that_would_lift_the_budget_is_refused(price):
    with pytest.raises(InputError, match="0 or more"):
        open_model("vllm/mine", price=price)
