"""The ways in which a move does not go ahead."""

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import LimitReached, ModelError, OverBudget
from firstlaw.harness.records.schema import Ended, Limit, Trial
from firstlaw.robots.errors import RigFault, WentLimp
from firstlaw.robots.frames import OutOfFrames


class BadMove(Exception):
    """Nothing was sent to the motors, and the trial goes on. The message says what to correct."""


class Halted(Exception):
    """The trial is over. The arm holds or rests, and `trial` is the finished record."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(f"{trial.ended}: {trial.detail}")
        self.trial = trial


class Ending(Exception):
    """Why the trial must end. The supervisor turns it into `Halted` once the arm is safe."""

    limp = False
    """The arm lost its torque, so it must not be said to hold."""
    hold = False
    """The driver wants the arm left where it is."""

    def __init__(self, ended: Ended, detail: str, limit: Limit | None = None) -> None:
        super().__init__(detail)
        self.ended: Ended = ended
        self.limit: Limit | None = limit
        self.detail = " ".join(detail.split())[:600]

    @property
    def may_go_home(self) -> bool:
        """Nothing went wrong around the arm."""
        return self.ended in ("done", "gave_up", "no_call", "provider_block", "limit")


def ending_of(error: BaseException) -> Ending:
    match error:
        case Ending():
            return error
        case OutOfFrames():
            return Ending("limit", "The recording has no more frames.", "frames")
        case LimitReached():
            return Ending(
                "limit", str(error), "budget" if isinstance(error, OverBudget) else "quota"
            )
        case KeyboardInterrupt():
            return Ending("stopped", "Stopped by Ctrl-C.")
        case WentLimp():
            ending = Ending("error", str(error))
            ending.limp = True
            return ending
        case RigFault() | ModelError() | InputError():
            return Ending("error", str(error))
        case OSError():
            cause = error.strerror or error
            return Ending("error", f"The record could not be written ({cause}); check the disk.")
    return Ending("error", f"Unexpected {type(error).__name__}: {error}")
