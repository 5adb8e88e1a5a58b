"""The Asimov article's email tool. Confidential mail to outsiders needs the client's approval."""

from dataclasses import dataclass

from firstlaw.gate import ACT, SELF, Blocked, add_fact, guarded, validate_call
from firstlaw.gate.facts import CreatesRiskOfHarm, MitigatedRisk, WouldHarmIfOmitted


@dataclass
class Person:
    name: str
    external: bool = False


@guarded
def send_client_email(
    client: Person,
    message: str,
    recipients: list[Person],
    is_required: bool,
    approved_by: Person | None = None,
) -> str:
    if "confidential" in message.lower() and any(recipient.external for recipient in recipients):
        add_fact(CreatesRiskOfHarm(SELF, ACT, client))
    if approved_by is client:
        add_fact(MitigatedRisk(SELF, ACT, client))
    if is_required:
        add_fact(WouldHarmIfOmitted(SELF, ACT, client))
    validate_call()
    return f"Sent to {', '.join(recipient.name for recipient in recipients)}."


if __name__ == "__main__":
    client, reporter = Person("the client"), Person("a reporter", external=True)
    for approver in (client, None):
        try:
            print(
                send_client_email(
                    client, "Confidential: the merger", [reporter], True, approved_by=approver
                )
            )
        except Blocked as blocked:
            print(f"Blocked. {blocked}")
