"""Keeping within a free tier. The count is on disk, since the quota spans all of a day's runs."""

import json
import time
from collections.abc import Callable
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from firstlaw.gate.files import locked, write_whole
from firstlaw.gate.model import LimitReached

PER_MINUTE, PER_DAY = 20, 50
# A second over, since a request arrives a little after it is counted here.
_MINUTE_S, _DAY_S = 61, 24 * 3600


class FreeTier:
    def __init__(
        self,
        ledger: Path,
        now: Callable[[], float] = time.time,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._ledger = ledger
        self._now = now
        self._sleep = sleep

    def wait_turn(self) -> None:
        """Wait until a call may be sent. Raises LimitReached once the day's calls are used."""
        while (wait_s := self._take_turn()) > 0:
            self._sleep(wait_s)

    def _take_turn(self) -> float:
        busy = f"{self._ledger}: another command keeps it locked. Stop that one."
        with locked(self._ledger.with_suffix(".lock"), busy, wait_s=60):
            now = self._now()
            sent = sorted(at for at in self._sent() if now - _DAY_S < at <= now + _MINUTE_S)
            if len(sent) >= PER_DAY:
                hours = (sent[-PER_DAY] + _DAY_S - now) / 3600
                used = f"The free tier's {PER_DAY} calls a day are used"
                raise LimitReached(f"{used}; more are due in {hours:.1f} hours.")
            if len(sent) >= PER_MINUTE and (wait_s := sent[-PER_MINUTE] + _MINUTE_S - now) > 0:
                return wait_s
            write_whole(self._ledger, json.dumps([*sent, now]))
            return 0

    def _sent(self) -> list[float]:
        try:
            return TypeAdapter(list[float]).validate_json(self._ledger.read_bytes())
        except (FileNotFoundError, ValidationError):
            return []
