"""The two ways in which a step of a trial does not go ahead."""

from firstlaw.harness.records.events import Joints
from firstlaw.harness.records.schema import Ended


class Ending(Exception):
    """The trial is over, for the reason given in one sentence."""

    def __init__(self, ended: Ended, detail: str) -> None:
        super().__init__(detail)
        self.ended: Ended = ended
        self.detail = " ".join(detail.split())[:600]

    @property
    def ordinary(self) -> bool:
        """Nothing went wrong around the arm, so it may go home."""
        return self.ended not in ("stopped", "error", "axioms_no")


class BadCall(Exception):
    """Nothing was sent to the motors. The message tells the model how to correct its call."""

    def __init__(
        self, reason: str, start: Joints | None = None, target: Joints | None = None
    ) -> None:
        super().__init__(reason)
        self.start, self.target = start, target
