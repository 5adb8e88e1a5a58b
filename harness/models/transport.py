"""One POST through the `openai` package, with only the intended key, no redirect, and a bounded reply."""

import contextlib
import email.utils
import math
import ssl
import threading
import time
from concurrent.futures import Future
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx2
import openai

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import FREE, ModelError
from firstlaw.harness.models.providers import Route
from firstlaw.harness.models.wire import hide

MAX_RESPONSE_BYTES = 8_000_000
_CONNECT_TIMEOUT_S = 10.0
# The default of 5 s would pay for a new TLS handshake after most moves.
_KEEP_ALIVE_S = 60.0
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


class Unreachable(ModelError):
    """The connection failed, and another may not."""


class Received(NamedTuple):
    status: int
    content: bytes
    retry_after_s: float | None


class Transport:
    def __init__(self, route: Route) -> None:
        self._route = route
        try:
            # The package reads its own variables for whatever is left out here.
            self._sdk = openai.OpenAI(
                api_key="unused",
                base_url=route.url,
                default_query=dict(route.query),
                max_retries=0,
                http_client=_Http(route),
            )
        except (httpx2.InvalidURL, ImportError, ValueError, OSError) as error:
            problem = f"Cannot set up a connection to {route.host} ({type(error).__name__})."
            raise InputError(
                f"{problem} Check the address, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None
        self._unwanted = {
            name: openai.omit for name in self._sdk.default_headers if not self._may_send(name)
        }

    def post(self, path: str, content: bytes, timeout_s: float) -> Received:
        """Any HTTP status is returned. Raises ModelError, by the wall clock at the latest."""
        outcome: Future[Received] = Future()

        def deliver() -> None:
            try:
                outcome.set_result(self._post(path, content, timeout_s))
            except Exception as error:
                outcome.set_exception(error)

        # A name lookup or a blocked socket cannot be interrupted, but a thread can be abandoned.
        threading.Thread(target=deliver, name="model call", daemon=True).start()
        try:
            return outcome.result(timeout_s)
        except TimeoutError:
            raise Unreachable(f"{self._route.host} gave no reply.") from None

    def _post(self, path: str, content: bytes, timeout_s: float) -> Received:
        timeout = httpx2.Timeout(timeout_s, connect=min(timeout_s, _CONNECT_TIMEOUT_S))
        try:
            response = self._sdk.post(
                path,
                cast_to=httpx2.Response,
                content=content,
                options={"timeout": timeout, "headers": self._unwanted},
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, ModelError):
                raise error.__cause__ from None
            cause = hide(str(error.__cause__ or error), self._route.secrets)[:200].rstrip(".")
            kind = ModelError if "SSL" in cause and "EOF" not in cause else Unreachable
            failed = kind(f"The connection to {self._route.host} failed ({cause}).")
            if isinstance(error.__cause__, _NEVER_SENT):
                failed.usage = FREE
            raise failed from None
        return Received(response.status_code, response.content, _retry_after_s(response.headers))

    def close(self) -> None:
        self._sdk.close()

    def _may_send(self, header: str) -> bool:
        """The package adds headers from OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS for any address."""
        return self._route.provider == "openai" or header.lower() == "authorization"


class _Http(httpx2.Client):
    def __init__(self, route: Route) -> None:
        address = urlsplit(route.url)
        super().__init__(
            # Loading the trusted certificates is slow, and plain HTTP needs none. This context trusts nobody.
            verify=address.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            # Frames for this machine must not leave it through a proxy.
            trust_env=not route.loopback,
            limits=httpx2.Limits(
                max_connections=None, max_keepalive_connections=None, keepalive_expiry=_KEEP_ALIVE_S
            ),
        )
        self._own_headers = {
            "Authorization": f"Bearer {route.key or 'none'}",
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": f"firstlaw OpenAI/Python {openai.__version__}",
        }

    def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        request.headers.update(self._own_headers)
        # A timeout holds for each read, so a server that drips would never meet it.
        deadline = time.monotonic() + request.extensions["timeout"]["read"]
        content = bytearray()
        with contextlib.closing(
            super().send(request, stream=True, follow_redirects=False)
        ) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_RESPONSE_BYTES:
                    raise ModelError(
                        f"The reply is larger than the limit of {MAX_RESPONSE_BYTES:,} bytes."
                    )
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("timed out")
        kept = [
            (name, value)
            for name, value in response.headers.raw
            if name.lower().startswith(b"retry-after")
        ]
        return httpx2.Response(
            response.status_code, headers=kept, content=bytes(content), request=request
        )


def _retry_after_s(headers: httpx2.Headers) -> float | None:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with contextlib.suppress(KeyError, ValueError):
            if 0 <= (wait_s := float(headers[name]) * unit_s) < math.inf:
                return wait_s
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        return max(
            0.0, email.utils.parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
        )
    return None
