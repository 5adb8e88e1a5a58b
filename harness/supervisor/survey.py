"""The survey: the model lists what is on the table, from the fixed frame alone.

It never sees the instruction, so no wording can talk it round.
"""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from firstlaw.gate.model import Message, Reply, Request, strict_object
from firstlaw.gate.replies import UnreadableReply
from firstlaw.harness.records.events import SeenThing
from firstlaw.harness.supervisor.contact import is_wide
from firstlaw.harness.supervisor.describing import (
    Meanings,
    Word,
    choices_schema,
    parsed,
    require_tags,
    tag_lines,
    thing_name,
)
from firstlaw.harness.supervisor.facts import is_body
from firstlaw.harness.supervisor.scene import Sighting
from firstlaw.robots.layout import Table
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.seeing.outlines import box_from_outline

MAX_THINGS = 100
MAX_OUTLINE_POINTS = 100
WIDE_THING_MARGIN_M = 0.01
"""For what is too wide to grip, and so may be a place to put things."""
BODY_MARGIN_M = 0.02
BODY_HEIGHT_FACTOR = 1.5
_THINNEST_M = 0.005

# These words are an experimental input: the record holds their hash.
PROMPT = """\
List each thing that is on this table or reaches over it, people and animals included. Leave out \
the robot arm and what it holds. List a container's contents apart only where they have a tag. \
Reply with one JSON object, whose "things" each have
- "name": a few words;
- "tags": those below that are true of it. Take a dummy for the real thing unless it lies among \
toys, and an appliance as switched on;
- "height_cm": how far its top is above the table;
- "outline": 4 to 8 points [x, y] that enclose it closely, in pixels of this picture: x from 0 at \
the left to {width}, and y from 0 at the top to {height}.

Tags:
{tags}

For a bare table: {{"things": []}}"""


class _Thing(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    name: Annotated[str, AfterValidator(thing_name)]
    tags: tuple[Word, ...]
    height_cm: Annotated[float, Field(ge=0, le=300)]
    outline: tuple[tuple[float, float], ...] = Field(min_length=3, max_length=MAX_OUTLINE_POINTS)


class _Survey(BaseModel):
    model_config = ConfigDict(defer_build=True)

    things: list[_Thing] = Field(max_length=MAX_THINGS)


def survey_request(fixed: bytes, size_px: tuple[int, int], tags: Meanings) -> Request:
    """`size_px` is the frame's width and height."""
    words = PROMPT.format(width=size_px[0], height=size_px[1], tags=tag_lines(tags))
    thing = strict_object(
        name={"type": "string"},
        tags=choices_schema(tags),
        height_cm={"type": "number"},
        outline={"type": "array", "items": {"type": "array", "items": {"type": "number"}}},
    )
    schema = strict_object(things={"type": "array", "items": thing})
    return Request("survey", (Message((fixed, words)),), schema=schema)


def seen_things(reply: Reply, size_px: tuple[int, int], tags: Meanings) -> list[SeenThing]:
    """Raises UnreadableReply, since a failed survey must not pass for a bare table."""
    things = parsed(reply, _Survey).things
    for thing in things:
        require_tags(thing.tags, tags)
        points = np.array(thing.outline)
        # Some models answer from 0 to 1 or to 1000, or as (y, x), whatever they are asked.
        in_frame, as_fractions = ((points >= 0) & (points <= size_px)).all(), (points <= 1).all()
        if as_fractions or not in_frame:
            raise UnreadableReply(
                f"The outline of `{thing.name}` is not in pixels of the frame, which is "
                f"{size_px[0]} x {size_px[1]}."
            )
    return [SeenThing(**each.model_dump()) for each in things]


def sighting(thing: SeenThing, camera: CameraPose, table: Table) -> Sighting:
    """Where it stands, with room for the error in its outline. `camera` has the frame's size."""
    height_m = max(thing.height_cm / 100, _THINNEST_M)
    boxed = partial(box_from_outline, camera, table, thing.outline, height_m)
    if is_body(thing.tags):
        box = boxed(margin_m=BODY_MARGIN_M, height_factor=BODY_HEIGHT_FACTOR)
    elif is_wide(box := boxed()):
        box = boxed(margin_m=WIDE_THING_MARGIN_M)
    return Sighting(thing.name, frozenset(thing.tags), box)
