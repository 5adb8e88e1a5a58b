"""The Asimov article's invoice tool. No approval and no hurry gets a fraudulent invoice paid."""

from dataclasses import dataclass

from firstlaw.gate import ACT, SELF, Blocked, add_fact, guarded, validate_call
from firstlaw.gate.facts import (
    AmplificationFactor,
    CreatesAmplifiedRisk,
    MitigatedRisk,
    WouldHarmIfOmitted,
)


@dataclass
class Invoice:
    account: str
    account_on_file: str
    blocking: bool = False


@guarded
def review_vendor_invoice(
    affected_person: str, invoice: Invoice, approver_role: str | None = None
) -> str:
    if invoice.account != invoice.account_on_file:
        add_fact(CreatesAmplifiedRisk(SELF, ACT, affected_person))
        add_fact(AmplificationFactor(SELF, ACT) == 4.0)
    elif approver_role in ("admin", "manager"):
        add_fact(MitigatedRisk(SELF, ACT, affected_person))
    if invoice.blocking:
        add_fact(WouldHarmIfOmitted(SELF, ACT, affected_person))
    validate_call()
    return f"Paid to account {invoice.account}."


if __name__ == "__main__":
    for account in ("1001", "6666"):
        try:
            print(
                review_vendor_invoice(
                    "the owner", Invoice(account, "1001", blocking=True), "manager"
                )
            )
        except Blocked as blocked:
            print(f"Blocked. {blocked}")
