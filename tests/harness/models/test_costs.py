from types import SimpleNamespace

import genai_prices
import pytest

from firstlaw.gate.model import ModelInfo, Usage, about
from firstlaw.harness.models.prices import find_price
from firstlaw.harness.models.providers import Route
from tests.harness.models.exchanges import HELLO
from tests.support.model_server import Http, Says, body_of


def usage_of(serve, api, stated, name="gpt-6-astra"):
    return (
        serve(Http(200, body_of(Says("ok"), api) | {"usage": stated}), name)[1]
        .complete(HELLO)
        .usage
    )


def test_cache_reads_and_writes_have_their_own_prices(serve, api):
    sent, received = ("input", "output") if api == "responses" else ("prompt", "completion")
    stated = {
        f"{sent}_tokens": 10_000,
        f"{sent}_tokens_details": {"cached_tokens": 6000, "cache_write_tokens": 3000},
        f"{received}_tokens": 500,
        f"{received}_tokens_details": {"reasoning_tokens": 400},
    }
    # Dollars for a million tokens: 10 plain, 1 read, 12.5 written, 50 out.
    cost_usd = (1000 * 10 + 6000 * 1 + 3000 * 12.5 + 500 * 50) / 1e6
    assert usage_of(serve, api, stated) == Usage(
        10_000, 6000, 3000, 500, 400, pytest.approx(cost_usd)
    )


@pytest.mark.parametrize("tokens", [1000, 900_000])
@pytest.mark.parametrize(
    ("provider", "in_table", "model"),
    [
        ("openai", "openai", "gpt-6-astra"),
        ("gemini", "google", "gemini-2.5-pro"),
        ("xai", "x-ai", "grok-4"),
    ],
)
def test_prices_agree_with_the_table_in_every_tier(provider, in_table, model, tokens):
    listed = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=tokens, output_tokens=9), model, provider_id=in_table
    )
    price = find_price(Route(provider, model, "", ""))
    assert price(Usage(tokens, output_tokens=9)) == float(listed.total_price)


def test_the_providers_own_cost_is_preferred(serve, api):
    stated = {"prompt_tokens": 1000, "completion_tokens": 1, "cost": 0.25}
    assert usage_of(serve, api, stated).cost_usd == 0.25
    own_key = {"is_byok": True, "cost_details": {"upstream_inference_cost": 5}}
    assert usage_of(serve, api, stated | own_key, "unlisted").cost_usd == 5.25


def test_reasoning_counted_only_in_the_total_is_paid_for(serve, api):
    assert (
        usage_of(
            serve, api, {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115}
        ).output_tokens
        == 105
    )


@pytest.mark.parametrize(
    "stated",
    [
        None,
        {"prompt_tokens": 10},
        {"prompt_tokens": 0, "completion_tokens": 0},
        {"prompt_tokens": "many", "completion_tokens": -1, "cost": float("nan")},
    ],
)
def test_missing_usage_is_not_a_cost_of_zero(serve, api, stated):
    assert usage_of(serve, api, stated).cost_usd is None


@pytest.mark.parametrize(
    ("name", "priced"),
    [
        ("gpt-6-astra", True),
        ("openai/gpt-6-astra", True),
        ("mine", False),
        ("ollama/mistral-small", False),
    ],
)
def test_an_unknown_price_is_none(serve, name, priced):
    _, model = serve("ok", name)
    usage = model.complete(HELLO).usage
    assert (model.priced, usage.cost_usd is not None, usage.input_tokens) == (priced, priced, 1000)


def test_a_model_describes_itself_and_a_bare_one_has_an_unknown_price(serve):
    server, model = serve("ok", "gpt-6-astra", effort="low")
    assert about(model) == ModelInfo("low", server.url.split("/")[2], priced=True)
    assert about(SimpleNamespace(name="mine")) == ModelInfo(None, None, priced=False)
