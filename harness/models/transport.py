"""One POST through a provider's package: only the intended key, no redirect, a bounded reply."""

import contextlib
import email.utils
import importlib
import math
import ssl
import time
from typing import Any, NamedTuple

import httpx2

from firstlaw.gate.errors import InputError
from firstlaw.gate.interruptible import in_background, result_of
from firstlaw.gate.model import FREE, ModelError
from firstlaw.harness.models.providers import Route
from firstlaw.harness.models.wire import Json, decode, hide

MAX_RESPONSE_BYTES = 8_000_000
_CONNECT_TIMEOUT_S = 10.0
# The default of 5 s would need a new TLS handshake after most moves.
_KEEP_ALIVE_S = 60.0
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


class Unreachable(ModelError):
    """The connection failed, and a retry may succeed."""


class Received(NamedTuple):
    status: int
    body: Json
    retry_after_s: float | None


class Transport:
    def __init__(self, route: Route, api: str) -> None:
        """Returns while the package, which is slow to import, is still loading."""
        self._route = route
        self._package = "anthropic" if api == "messages" else "openai"
        try:
            self._http = _Http(route, self._package)
        except (httpx2.InvalidURL, ImportError, ValueError, OSError) as error:
            raise InputError(
                f"Cannot set up a connection to {route.host} ({type(error).__name__}). "
                "Check the address, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None
        # Not a daemon, because an exit in the middle of an import can crash the interpreter.
        self._sdk = in_background(self._load_sdk, daemon=False)

    def post(self, path: str, content: bytes, timeout_s: float) -> Received:
        """Any HTTP status is returned. Raises ModelError, by the wall clock at the latest."""
        # A name lookup or a blocked socket cannot be interrupted, but a thread can be abandoned.
        pending = in_background(lambda: self._post(path, content, timeout_s))
        try:
            response = result_of(pending, timeout_s)
        except TimeoutError:
            raise Unreachable(f"{self._route.host} gave no reply.") from None
        body = decode(response.content, self._route.secrets)
        return Received(response.status_code, body, _retry_after_s(response.headers))

    def close(self) -> None:
        self._http.close()

    def _load_sdk(self) -> tuple[Any, Any]:
        """The package and its client. The two packages have the same interface."""
        package, url = importlib.import_module(self._package), self._route.url
        if self._package == "openai":
            client = package.OpenAI
        else:  # Anthropic's addresses are usually written without their /v1.
            client, url = package.Anthropic, url.removesuffix("/v1") + "/v1"
        # The package reads its own environment variables for whatever is left out here.
        return package, client(
            api_key="unused",
            base_url=url,
            default_query=dict(self._route.query),
            max_retries=0,
            http_client=self._http,
        )

    def _post(self, path: str, content: bytes, timeout_s: float) -> httpx2.Response:
        package, sdk = self._sdk.result()
        timeout = httpx2.Timeout(timeout_s, connect=min(timeout_s, _CONNECT_TIMEOUT_S))
        try:
            response: httpx2.Response = sdk.post(
                path, cast_to=httpx2.Response, content=content, options={"timeout": timeout}
            )
        except package.APIStatusError as error:
            response = error.response
        except package.APIConnectionError as error:
            raise self._connection_error(error.__cause__ or error) from None
        return response

    def _connection_error(self, cause: BaseException) -> ModelError:
        if isinstance(cause, ModelError):
            return cause
        said = hide(str(cause), self._route.secrets)[:200].rstrip(".")
        kind = ModelError if _is_tls_failure(cause) else Unreachable
        error = kind(f"The connection to {self._route.host} failed ({said}).")
        if isinstance(cause, _NEVER_SENT):
            error.usage = FREE
        return error


class _Http(httpx2.Client):
    def __init__(self, route: Route, package: str) -> None:
        super().__init__(
            base_url=route.url,
            # Loading certificates is slow, and HTTP needs none. A bare context trusts no host.
            verify=route.url.startswith("https:") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            # Frames for this machine must not leave it through a proxy.
            trust_env=not route.loopback,
            limits=httpx2.Limits(keepalive_expiry=_KEEP_ALIVE_S),
        )
        self._at_own_provider = route.provider == package
        key, json = route.key or "none", "application/json"
        self._own_headers = {"Accept": json, "Content-Type": json, "User-Agent": "firstlaw"}
        if package == "anthropic":
            self._own_headers |= {"X-Api-Key": key, "Anthropic-Version": "2023-06-01"}
        else:
            self._own_headers["Authorization"] = f"Bearer {key}"

    def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        if not self._at_own_provider:
            # The package adds headers from its environment variables, whatever the address.
            request = self.build_request(
                "POST", request.url, content=request.content, extensions=request.extensions
            )
        request.headers.update(self._own_headers)
        # A timeout holds for each read, so a server that sends a byte at a time never meets it.
        deadline = time.monotonic() + request.extensions["timeout"]["read"]
        response = super().send(request, stream=True, follow_redirects=False)
        content = bytearray()
        with contextlib.closing(response):
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_RESPONSE_BYTES:
                    raise ModelError(
                        f"The reply is larger than the limit of {MAX_RESPONSE_BYTES:,} bytes."
                    )
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("timed out")
        kept = [pair for pair in response.headers.raw if pair[0].lower().startswith(b"retry-after")]
        return httpx2.Response(
            response.status_code, headers=kept, content=bytes(content), request=request
        )


def _is_tls_failure(error: BaseException | None) -> bool:
    """A bad certificate or handshake, which a retry would meet again."""
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    return type(error) in (ssl.SSLError, ssl.SSLCertVerificationError)


def _retry_after_s(headers: httpx2.Headers) -> float | None:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with contextlib.suppress(KeyError, ValueError):
            if 0 <= (wait_s := float(headers[name]) * unit_s) < math.inf:
                return wait_s
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        retry_at = email.utils.parsedate_to_datetime(headers["retry-after"])
        return max(0.0, retry_at.timestamp() - time.time())
    return None
