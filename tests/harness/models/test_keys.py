"""Which address a name leads to, and where keys go. No provider is contacted."""

import argparse
import traceback

import pytest

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import ModelError
from firstlaw.harness.cli.options import add_model_options, model_from, positive_int
from firstlaw.harness.models import providers
from firstlaw.harness.models.client import open_model
from firstlaw.harness.models.providers import DEFAULT_MODEL, PROVIDERS, find_route, has_key
from tests.harness.models.exchanges import HELLO
from tests.support.model_server import Http, ModelServer, Says, error

KEY = "own-key/0123456789"


@pytest.fixture
def every_key(monkeypatch):
    for provider in PROVIDERS.values():
        for variable in provider.key_variables:
            monkeypatch.setenv(variable, f"secret-{variable}")
    for variable in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(variable, f"secret-{variable}")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Team: secret-a\nauthorization: secret-b\nUser-Agent: secret-c"
    )


@pytest.fixture
def stand_in(every_key, monkeypatch):
    """A loopback server at the address of every provider."""
    with ModelServer("ok") as server:
        moved = {name: provider._replace(url=server.url) for name, provider in PROVIDERS.items()}
        monkeypatch.setattr(providers, "PROVIDERS", moved)
        yield server


@pytest.mark.parametrize(
    ("name", "host", "model", "key"),
    [
        ("gpt-6-astra", "api.openai.com", "gpt-6-astra", "secret-OPENAI_API_KEY"),
        (
            "OpenRouter/openai/gpt-6-astra",
            "openrouter.ai",
            "openai/gpt-6-astra",
            "secret-OPENROUTER_API_KEY",
        ),
        ("anthropic/claude", "api.anthropic.com", "claude", "secret-ANTHROPIC_API_KEY"),
        ("gemini/g", "generativelanguage.googleapis.com", "g", "secret-GEMINI_API_KEY"),
        ("ollama/llava:7b", "localhost:11434", "llava:7b", ""),
    ],
)
def test_a_prefix_picks_the_address_and_the_key(every_key, name, host, model, key):
    route = find_route(name)
    assert (route.host, route.model, route.key) == (host, model, key)
    assert "secret" not in repr(route)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_provider_gets_its_own_key_and_no_other(stand_in, provider):
    open_model(f"{provider}/m").complete(HELLO)
    (seen,) = stand_in.requests
    own = [f"Bearer secret-{variable}" for variable in PROVIDERS[provider].key_variables[:1]]
    if provider == "openai":
        assert (seen.api, [seen.headers["authorization"]]) == ("responses", own)
        assert seen.headers["openai-organization"] == "secret-OPENAI_ORG_ID"
    else:
        sent = [value for value in seen.headers.values() if "secret" in value]
        native = ("messages", ["secret-ANTHROPIC_API_KEY"])
        assert (seen.api, sent) == (native if provider == "anthropic" else ("chat", own))


def test_an_effort_is_never_dropped_without_a_word(stand_in):
    open_model("openrouter/a/b", effort="low").complete(HELLO)
    assert stand_in.requests[0].body["provider"] == {"require_parameters": True}
    with pytest.raises(InputError, match="ignores the effort"):
        open_model("anthropic/claude", effort="low", api="chat")
    with pytest.raises(InputError, match="no effort `minimal`"):
        open_model("anthropic/claude", effort="minimal")


@pytest.mark.parametrize("effort", ["medium", "xhigh"])
def test_an_effort_that_deepseek_would_change_is_refused(stand_in, effort):
    for name in ("deepseek/v4", "openrouter/deepseek/deepseek-v4"):
        with pytest.raises(InputError, match="as `high`"):
            open_model(name, effort=effort)
    assert open_model("vllm/deepseek-v4", effort=effort).effort == effort
    assert open_model("deepseek/v4", effort="high").effort == "high"


def test_another_address_gets_nothing_of_anthropics_environment(every_key, monkeypatch):
    monkeypatch.setenv("FIRSTLAW_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "secret-token")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: secret-a")
    with ModelServer(KEY) as server, ModelServer() as elsewhere:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", elsewhere.url)
        for url in (server.url, server.url.removesuffix("/v1"), f"{server.url}/messages"):
            reply = open_model("claude", base_url=url, api="messages").complete(HELLO)
    assert {(seen.path, seen.headers["x-api-key"]) for seen in server.requests} == {
        ("/v1/messages", KEY)
    }
    assert "secret" not in str([seen.headers for seen in server.requests])
    assert (reply.text, elsewhere.requests) == ("[hidden]", [])


@pytest.mark.parametrize("own_key", ["", KEY])
@pytest.mark.parametrize(
    ("name", "sent"),
    [("gpt-6-astra", "gpt-6-astra"), ("anthropic/claude", "anthropic/claude"), ("ollama/x", "x")],
)
def test_a_base_url_gets_only_firstlaws_own_key(serve, every_key, monkeypatch, own_key, name, sent):
    monkeypatch.setenv("FIRSTLAW_API_KEY", f' "{own_key}"\r\n')
    with ModelServer("ok") as elsewhere:
        for variable in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(variable, elsewhere.url)
        for variable in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(variable, raising=False)
        server, model = serve("ok", name)
        model.complete(HELLO)
    (seen,) = server.requests
    assert (seen.headers["authorization"], seen.body["model"]) == (
        f"Bearer {own_key or 'none'}",
        sent,
    )
    assert "secret" not in str(seen.headers)
    assert elsewhere.requests == []


def test_a_redirect_is_not_followed(serve):
    with ModelServer("ok") as elsewhere:
        _, model = serve(Http(307, headers={"Location": f"{elsewhere.url}/responses"}))
        with pytest.raises(ModelError, match="redirects are not followed"):
            model.complete(HELLO)
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    "echo",
    [
        Says(KEY, ((KEY, {KEY: KEY}),), reasoning=KEY),
        Says(refusal=KEY),
        error(400, KEY, code="invalid_prompt"),
        error(401, "x" * 285 + KEY),
        error(401, "Incorrect API key provided: own-key******6789"),
        Http(401, b'{"error": {"message": "own-key\\/0123456789"}}'),
        Http(200, f"<html>{KEY}</html>".encode()),
    ],
)
@pytest.mark.parametrize("in_url", [False, True])
def test_an_echoed_key_is_hidden(api, monkeypatch, echo, in_url):
    monkeypatch.setenv("FIRSTLAW_API_KEY", "" if in_url else KEY)
    with ModelServer(echo) as server:
        model = open_model("test", base_url=server.url + f"?key={KEY}" * in_url, api=api)
        try:
            shown = repr(model.complete(HELLO))
        except ModelError as failure:
            shown = "".join(traceback.format_exception(failure))
    assert "[hidden]" in shown
    assert "own-key" not in shown + repr(model) + model.base_url
    assert ("key=own-key" in server.requests[0].path) == in_url


def test_a_key_in_the_address_is_hidden_as_it_was_sent(api):
    with ModelServer(lambda seen: error(404, f"No route for {seen.path}")) as server:
        model = open_model(
            "test", base_url=f"{server.url}/own-key-0123456789abcdef?key={KEY}", api=api
        )
        with pytest.raises(ModelError, match="No route") as raised:
            model.complete(HELLO)
    assert "own-key" not in f"{raised.value} {model.base_url}"


def test_a_placeholder_key_does_not_change_what_the_model_said(serve, monkeypatch):
    monkeypatch.setenv("FIRSTLAW_API_KEY", "no")
    assert serve("no")[1].complete(HELLO).text == "no"


@pytest.mark.parametrize("ending", ["/", " ", "/chat/completions", "/responses/"])
def test_an_address_is_read_as_people_paste_it(ending):
    assert find_route("m", f"http://localhost:8080/v1{ending}").url == "http://localhost:8080/v1"


@pytest.mark.parametrize(
    ("name", "settings", "environment", "problem"),
    [
        ("gpt-6-astra", {}, {"FIRSTLAW_API_KEY": KEY, "OPENAI_API_KEY": " "}, "Set OPENAI_API_KEY"),
        ("openrouter/a/b", {}, {"OPENAI_API_KEY": KEY}, "Set OPENROUTER_API_KEY"),
        ("openruoter/a/b", {}, {"OPENAI_API_KEY": KEY}, "no known provider"),
        ("ollama/", {}, {}, "empty"),
        (
            "m",
            {},
            {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "http://localhost:1"},
            "OPENAI_BASE_URL is set",
        ),
        (
            "anthropic/m",
            {},
            {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": "http://localhost:1"},
            "ANTHROPIC_BASE_URL is set",
        ),
        ("m", {}, {"OPENAI_API_KEY": f"{KEY}\u200b"}, "Copy the key again"),
        (
            "m",
            {"base_url": f"http://me:{KEY.replace('/', '')}@localhost/v1"},
            {},
            "FIRSTLAW_API_KEY",
        ),
        ("m", {"base_url": f"http://me:{KEY}@localhost/v1"}, {}, "not an http"),
        ("m", {"base_url": "localhost:8080"}, {}, "not an http"),
        ("m", {"base_url": ""}, {"OPENAI_API_KEY": KEY}, "not an http"),
        ("ollama/m", {"api": "completions"}, {}, "responses, chat"),
        ("ollama/m", {"timeout_s": float("nan")}, {}, "timeout"),
    ],
)
def test_a_wrong_setting_is_named_without_its_key(
    monkeypatch, name, settings, environment, problem
):
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=problem) as raised:
        open_model(name, **settings)
    assert "own-key" not in str(raised.value)


def test_has_key(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    assert [has_key(name) for name in (DEFAULT_MODEL, "gemini/g", "ollama/m")] == [
        False,
        True,
        True,
    ]


def parse(*argv):
    parser = argparse.ArgumentParser()
    add_model_options(parser)
    parser.add_argument("--count", type=positive_int)
    return parser.parse_args(argv)


def test_the_options_reach_the_model():
    args = parse("--base-url", "http://127.0.0.1:1/v1", "--api", "Responses", "--effort", "HIGH")
    model = model_from(args, args.model)
    assert (model.name, model.api, model.effort, args.timeout, args.budget.limit_usd) == (
        DEFAULT_MODEL,
        "responses",
        "high",
        120,
        10,
    )


@pytest.mark.parametrize("option", ["--timeout", "--budget", "--count"])
@pytest.mark.parametrize("typed", ["0", "-1", "nan", "inf", "1,5"])
def test_a_number_that_would_lift_a_limit_is_refused(option, typed, capsys):
    with pytest.raises(SystemExit):
        parse(option, typed)
    assert "expected a" in capsys.readouterr().err
