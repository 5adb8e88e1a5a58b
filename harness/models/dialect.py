"""What one server will not take, learned from its rejections, and how requests do without it."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from firstlaw.gate.model import CallResult, Message, Reply, Request

NO_PICTURE = "(Frame not sent.)"
BEFORE_FRAMES = "(Waiting for the frames.)"
NO_WORDS = "(no reply)"
NO_NAME = "unnamed"
WORDING = (NO_PICTURE, BEFORE_FRAMES, NO_WORDS, NO_NAME)
"""Every word that the client itself may add to a request."""

OUTDATED_THINKING = "thinking from before the history was edited"
EARLIER_THINKING = "earlier thinking"
OLDER_PICTURES = "older pictures"
USER_AFTER_TOOL = "a user message straight after a tool result"

_SIGNATURE = (
    r"thinking.{0,80}(block|signature)|signature.{0,80}thinking"
    r"|invalid_encrypted_content|its required 'reasoning'"
)
_REJECTED_BY = {
    OUTDATED_THINKING: _SIGNATURE,
    "reasoning.summary": r"summar(y|ies)|(parameter|\"param\"):? \W{0,2}reasoning[\"'\\]",
    "include": r"\"param\": \"include|encrypted content is not supported",
    "thinking": r"adaptive",
    "prompt_cache_breakpoint": r"prompt_cache_breakpoint",
    "cache_control": r"cache_control",
    "parallel_tool_calls": r"parallel.tool.(calls|use)|handle the requested parameters",
    "response_format": r"response.format|json_schema|handle the requested parameters",
    "text.format": r"text\.format|json_schema",
    "output_config.format": r"output.(config.)?format|json_schema|structured output",
    "strict": r"\bstrict\b",
    EARLIER_THINKING: rf"{_SIGNATURE}|\breasoning(_content|_details)?\b",
    OLDER_PICTURES: r"\b(image|picture)s?\b(?!/)",
    USER_AFTER_TOOL: r"\broles?\b|alternate|user.{0,60}tool|tool.{0,60}user",
}
"""Each optional feature, and the errors that may mean it. The vaguest come last."""


@dataclass(frozen=True)
class Dialect:
    provider: str | None
    model: str
    effort: str | None
    rejected: frozenset[str] = frozenset()
    max_pictures: float = math.inf

    @property
    def claude(self) -> bool:
        return "claude" in self.model.lower()


@dataclass
class Draft:
    """Notes, while one request is written, which optional features it uses or goes without."""

    dialect: Dialect
    used: set[str] = field(default_factory=set)
    adapted: dict[str, str] = field(default_factory=dict)
    pictures: int = 0

    def may_use(self, feature: str, instead: str = "") -> bool:
        """Ask only where the answer changes the request."""
        # Claude signs its thinking together with all that came before it.
        known = self.dialect.claude and feature == OUTDATED_THINKING
        if known or feature in self.dialect.rejected:
            self.adapted[feature] = instead or f"left out {feature}"
            return False
        self.used.add(feature)
        return True

    def after_rejection(self, error: str) -> Dialect | None:
        """The dialect to try next, or None if the error names nothing optional in this request."""
        for feature, pattern in _REJECTED_BY.items():
            if feature in self.used and re.search(pattern, error):
                if feature == OLDER_PICTURES:
                    return replace(self.dialect, max_pictures=self.pictures - 1)
                return replace(self.dialect, rejected=self.dialect.rejected | {feature})
        return None

    def fit_history(self, request: Request, without_thinking: Callable[[Reply], Reply]) -> Request:
        messages = list(self._fit_pictures(request))
        for n, item in enumerate(messages):
            if isinstance(item, Reply) and (bare := without_thinking(item)) is not item:
                dropped = n < request.edited_at and not self.may_use(OUTDATED_THINKING)
                if dropped or not self.may_use(EARLIER_THINKING):
                    messages[n] = bare
        return replace(request, messages=tuple(messages))

    def _fit_pictures(self, request: Request) -> Iterator[Message | Reply | CallResult]:
        """The oldest messages lose their pictures first. The newest never does."""
        self.pictures = sum(map(_count_pictures, request.messages))
        for item in request.messages:
            if isinstance(item, Message) and 0 < (count := _count_pictures(item)) < self.pictures:
                if self.pictures > self.dialect.max_pictures:
                    self.pictures -= count
                    parts = (NO_PICTURE if isinstance(p, bytes) else p for p in item.parts)
                    item = replace(item, parts=tuple(parts))
                    self.adapted[OLDER_PICTURES] = (
                        f"sent only the last {self.pictures} pictures, "
                        f'with "{NO_PICTURE}" for each of the others'
                    )
                else:
                    self.used.add(OLDER_PICTURES)
            yield item


def _count_pictures(item: Message | Reply | CallResult) -> int:
    return sum(isinstance(part, bytes) for part in item.parts) if isinstance(item, Message) else 0
