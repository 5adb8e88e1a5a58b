"""What a server's error means: its filter, a reason to retry, or a lasting fault."""

import json
import re
from dataclasses import dataclass

from firstlaw.harness.models.wire import HIDDEN, Json, as_object, as_objects, as_text

_FILTER_CODES = re.compile(
    r"invalid_prompt|content_filter|moderation_blocked|prohibited_content"
    r"|(bio|cyber|content|image_content|misalignment)_policy(_violation)?"
)
_FILTER_WORDS = re.compile(
    r"(input|prompt|content) (was|has been) flagged"
    r"|content (filter|management policy|exists risk)|prohibited_content"
)
_BILLING = re.compile(r"insufficient_quota|credit.balance|spend_limit|billing_\w+|per-?day")
# llama.cpp answers 500 to requests that it can never serve.
_HOPELESS = re.compile(r"not supported|failed to parse|mmproj|jinja")
_STATUS_OF_CODE = {
    "server_error": 500,
    "rate_limit_exceeded": 429,
    "server_is_overloaded": 503,
    "slow_down": 429,
}
_CURES = {
    401: "check the key",
    402: "check the account's credit",
    404: "check --model, --api and that --base-url ends as the server expects, often in /v1",
    413: "use smaller frames",
}
_GATEWAY_TIMEOUTS = (504, 524)
_LONGEST_QUOTE = 300
_LONGEST_SEARCHED = 10_000


@dataclass(frozen=True)
class Failure:
    status: int
    """The HTTP status, or the one that an error inside HTTP 200 stands for."""
    error: Json

    @property
    def said(self) -> str:
        """The server's message on one line, without the partly starred key that OpenAI quotes."""
        upstream = as_text(as_object(self.error.get("metadata")).get("raw"))
        words = f"{as_text(self.error.get('message'))} {upstream}"[:_LONGEST_SEARCHED].split()
        text = " ".join(HIDDEN if "****" in word else word for word in words)
        return text[:_LONGEST_QUOTE] or as_text(self.error.get("code"))[:_LONGEST_QUOTE]

    @property
    def filtered(self) -> bool:
        codes = (as_text(self.error.get(field)).lower() for field in ("code", "type"))
        moderated = "flagged_input" in as_object(self.error.get("metadata"))
        worded = self.status in (200, 400, 403) and bool(_FILTER_WORDS.search(self.said.lower()))
        return moderated or worded or any(map(_FILTER_CODES.fullmatch, codes))

    @property
    def rate_limited(self) -> bool:
        return self.status == 429 and not _BILLING.search(self._searched)

    @property
    def temporary(self) -> bool:
        """A fault that a retry may not meet again. A rate limit is not a fault."""
        hopeless = self.status == 501 or _HOPELESS.search(self._searched)
        return (self.status >= 500 and not hopeless) or self.status in (408, 409)

    @property
    def rejection(self) -> str:
        """The whole error in lower case, if a request of another shape might be accepted."""
        return self._searched if self.status in (400, 404, 422, 500) else ""

    def describe(self, host: str) -> str:
        cure = _CURES.get(self.status, "")
        if 300 <= self.status < 400:
            cure = "redirects are not followed, so give the final address as --base-url"
        elif self.status == 429 and not self.rate_limited:
            cure = "the account's credit or quota is spent"
        elif self.status == 400 and "/v1/responses" in self.said:
            cure = "try --api responses"
        what = "reported a failure" if self.status == 200 else f"answered HTTP {self.status}"
        quote = f" ({self.said.rstrip('.')})" if self.said else ""
        return f"{host} {what}{quote}" + (f"; {cure}." if cure else ".")

    @property
    def _searched(self) -> str:
        return json.dumps(self.error)[:_LONGEST_SEARCHED].lower()


def find_failure(status: int, body: Json) -> Failure | None:
    """None where the server reports nothing wrong."""
    holders = (body, *as_objects(body.get("choices"))[:1])
    stated = next((holder["error"] for holder in holders if holder.get("error")), None)
    if stated is None and 200 <= status < 300 and body.get("status") != "failed":
        return None
    if isinstance(stated, dict):
        error = stated
    else:
        error = {**body, "message": str(stated or body.get("message") or body.get("detail") or "")}
    if 200 <= status < 300:
        code = error.get("code")
        is_status = type(code) is int and 400 <= code < 600
        status = error["code"] if is_status else _STATUS_OF_CODE.get(as_text(code), 200)
    return Failure(status, error)


def may_be_billed(status: int, body: Json) -> bool:
    """Whether a model may have worked on the request, as opposed to a server turning it away."""
    failure = find_failure(status, body)
    if failure is None or "failed_generation" in failure.error or status in _GATEWAY_TIMEOUTS:
        return True
    return status < 300 and not 400 <= failure.status < 500
