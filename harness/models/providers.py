"""Where a model's name leads, and which key may go there."""

import ipaddress
import os
import re
from typing import NamedTuple
from urllib.parse import parse_qsl, quote_plus, urlsplit

from firstlaw.gate.errors import InputError

DEFAULT_MODEL = "gpt-6-astra"
OWN_KEY_VARIABLE = "FIRSTLAW_API_KEY"
APIS = ("responses", "chat", "messages")
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

# Shorter keys are placeholders such as `none`, and hiding those would change what a model said.
_SHORTEST_SECRET = 8
_SECRET_IN_PATH = re.compile("[^/]{20,}")


class Provider(NamedTuple):
    url: str
    key_variables: tuple[str, ...] = ()
    """Empty for a server on the user's own machine."""
    api: str = "chat"
    url_variable: str | None = None
    """The variable by which the provider's own package is sent to another address."""


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1", ("OPENAI_API_KEY",), "responses", "OPENAI_BASE_URL"
    ),
    "openrouter": Provider("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
    "anthropic": Provider(
        "https://api.anthropic.com/v1", ("ANTHROPIC_API_KEY",), "messages", "ANTHROPIC_BASE_URL"
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "xai": Provider("https://api.x.ai/v1", ("XAI_API_KEY",)),
    "groq": Provider("https://api.groq.com/openai/v1", ("GROQ_API_KEY",)),
    "mistral": Provider("https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
    "deepseek": Provider("https://api.deepseek.com/v1", ("DEEPSEEK_API_KEY",)),
    "ollama": Provider("http://localhost:11434/v1"),
    "vllm": Provider("http://localhost:8000/v1"),
    "llamacpp": Provider("http://localhost:8080/v1"),
}


class Route(NamedTuple):
    provider: str | None
    """None for a server that is known only by its address."""
    model: str
    """The name that the server knows."""
    url: str
    key: str
    query: tuple[tuple[str, str], ...] = ()

    def __repr__(self) -> str:
        return f"Route({self.model} at {self.host})"

    @property
    def host(self) -> str:
        """The part of the address that is safe to show."""
        return urlsplit(self.url).netloc

    @property
    def loopback(self) -> bool:
        name = urlsplit(self.url).hostname or ""
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            return name == "localhost"
        return address.is_loopback or address.is_unspecified

    @property
    def self_hosted(self) -> bool:
        """Whether the model's prefix names a server that users run themselves, which is free."""
        return self.provider is not None and not PROVIDERS[self.provider].key_variables

    @property
    def secrets(self) -> tuple[str, ...]:
        """The key, and whatever in the address may be one, longest first."""
        in_query = [value for name, value in self.query if name != "api-version"]
        in_path = _SECRET_IN_PATH.findall(urlsplit(self.url).path)
        found = (text for text in (self.key, *in_query, *in_path) if len(text) >= _SHORTEST_SECRET)
        forms = {form for text in found for form in (text, quote_plus(text))}
        return tuple(sorted(forms, key=len, reverse=True))


def has_key(name: str) -> bool:
    """Whether the provider of this model has its key, or needs none."""
    variables = PROVIDERS[_split(name)[0] or "openai"].key_variables
    return not variables or any(os.environ.get(variable, "").strip() for variable in variables)


def find_route(name: str, base_url: str | None = None) -> Route:
    """Raises InputError. Contacts nothing."""
    provider, model = _split(name)
    if not model:
        raise InputError(f"The model's name is empty. Give one, such as --model {DEFAULT_MODEL}.")
    if base_url is not None:
        return _own_server(name.strip(), base_url)
    if provider is None and "/" in model:
        prefixes = ", ".join(f"{known}/" for known in PROVIDERS)
        raise InputError(
            f"The model `{name}` names no known provider. "
            f"Start it with one of {prefixes} or give --base-url."
        )
    provider = provider or "openai"
    url, variables, _, url_variable = PROVIDERS[provider]
    if not has_key(name):
        raise InputError(
            f"The model `{name}` needs a key. "
            f"Set {variables[0]}, or give --base-url for your own server."
        )
    redirected_to = os.environ.get(url_variable, "").strip().rstrip("/") if url_variable else ""
    if redirected_to not in ("", url, url.removesuffix("/v1")):
        raise InputError(
            f"{url_variable} is set, so {variables[0]} may belong to that address. "
            f"Unset it, or give that address as --base-url and its key as {OWN_KEY_VARIABLE}."
        )
    return Route(provider, model, url, next(filter(None, map(_read_key, variables)), ""))


def _split(name: str) -> tuple[str | None, str]:
    prefix, slash, rest = name.strip().partition("/")
    return (prefix.lower(), rest) if slash and prefix.lower() in PROVIDERS else (None, name.strip())


def _own_server(name: str, base_url: str) -> Route:
    url, query = _read_url(base_url)
    (prefix, model), key = _split(name), _read_key(OWN_KEY_VARIABLE)
    if prefix and not PROVIDERS[prefix].key_variables:
        return Route(prefix, model, url, key, query)
    # Gateways have their own names such as `anthropic/claude-opus-5-5`, so that prefix stays.
    hosted = {at.url: known for known, at in PROVIDERS.items() if at.key_variables}
    provider = hosted.get(url)
    return Route(provider, model if prefix == provider else name, url, key, query)


def _read_url(typed: str) -> tuple[str, tuple[tuple[str, str], ...]]:
    """No message repeats the address, which may hold a key."""
    try:
        parts = urlsplit(typed.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or " " in typed.strip() or not typed.strip().isprintable():
        raise InputError(
            "--base-url is not an http or https address. Write it like http://localhost:8080/v1."
        )
    if "@" in parts.netloc:
        raise InputError(
            "--base-url holds a user name or password. "
            f"Remove it, and put the key in {OWN_KEY_VARIABLE}."
        )
    path = re.sub(r"(/chat/completions|/responses|/messages)?/*$", "", parts.path, count=1)
    return f"{parts.scheme}://{parts.netloc}{path}", tuple(parse_qsl(parts.query))


def _read_key(variable: str) -> str:
    # `set KEY="..."` on Windows, and env files, keep the quotes.
    key = os.environ.get(variable, "").strip().strip("\"'")
    if not re.fullmatch(r"[ -~]*", key):
        raise InputError(
            f"{variable} holds a line break or a character that no key has. Copy the key again."
        )
    return key
