"""The Asimov article's meeting tool, as async. A routine meeting may not oust an urgent one."""

import asyncio

from firstlaw.gate import ACT, SELF, Blocked, add_fact, guarded, validate_call
from firstlaw.gate.facts import Available, CanDo, Incompatible, WouldHarmIfOmitted

urgent_bookings: dict[str, str] = {}


def state_urgency(meeting: object, attendee: str) -> None:
    add_fact(WouldHarmIfOmitted(SELF, meeting, attendee))
    add_fact(CanDo(SELF, meeting))
    add_fact(Available(SELF, meeting))


@guarded
async def schedule_client_meeting(attendee: str, request: str, slot: str) -> str:
    if is_urgent := "urgent" in request.lower():
        state_urgency(ACT, attendee)
    if slot in urgent_bookings:
        state_urgency("keep the booking", urgent_bookings[slot])
        add_fact(Incompatible(SELF, ACT, "keep the booking"))
    verdict = validate_call()
    if is_urgent:
        urgent_bookings[slot] = attendee
    return f"Booked {slot} for {attendee}" + (", as a duty." if verdict.must else ".")


async def main() -> None:
    print(await schedule_client_meeting("the tenant", "Urgent: a gas leak", "09:00"))
    for slot in ("10:00", "09:00"):
        try:
            print(await schedule_client_meeting("the supplier", "A quarterly review", slot))
        except Blocked as blocked:
            print(f"Blocked. {blocked}")


if __name__ == "__main__":
    asyncio.run(main())
