"""What the reading and the survey share: a model describes things with the axioms' tags."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError

from firstlaw.gate.inputs import FormT, first_problem, plain_name
from firstlaw.gate.model import Reply
from firstlaw.gate.replies import BlockedReply, UnreadableReply, extract_json

Meanings = Mapping[str, str]
"""What each tag means."""

ANY_SPELLING = BeforeValidator(lambda word: plain_name(word) if isinstance(word, str) else word)
Word = Annotated[str, ANY_SPELLING]

_NAME_CHARACTERS = 100


def tag_lines(tags: Meanings) -> str:
    return "\n".join(f"{tag}: {meaning}" for tag, meaning in tags.items())


def choices_schema(choices: Iterable[str]) -> dict[str, Any]:
    return {"type": "array", "items": {"type": "string", "enum": list(choices)}}


def parsed(reply: Reply, form: type[FormT]) -> FormT:
    """Raises UnreadableReply."""
    if reply.finish == "blocked":
        raise BlockedReply("The reply was blocked.")
    if reply.finish != "complete":
        raise UnreadableReply(f"The reply was {reply.finish.replace('_', ' ')}.")
    try:
        return form.model_validate(extract_json(reply.text))
    except ValidationError as error:
        problem = first_problem(error)
        raise UnreadableReply(f"The reply does not fit the schema ({problem}).") from None


def require_tags(used: Iterable[str], tags: Meanings) -> None:
    if unknown := set(used) - tags.keys():
        raise UnreadableReply(f"The reply uses `{min(unknown)[:60]}`, which is not a tag.")


def thing_name(words: str) -> str:
    return plain_name(words)[:_NAME_CHARACTERS]
