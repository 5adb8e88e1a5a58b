import pytest

from firstlaw.gate.hardening.pacing import FreeTier
from firstlaw.gate.model import LimitReached


class Clock:
    now_s = 1e9

    def sleep(self, wait_s):
        self.now_s += wait_s

    def send(self, ledger):
        """Each call is from a new run, so only the ledger connects them."""
        FreeTier(ledger, lambda: self.now_s, self.sleep).wait_turn()
        return self.now_s


def test_twenty_calls_a_minute_and_fifty_a_day(tmp_path):
    clock, ledger = Clock(), tmp_path / "ledger.json"
    sent = [clock.send(ledger) for _ in range(50)]
    assert sent[19] == sent[0]
    assert all(60 < later - earlier < 65 for earlier, later in zip(sent, sent[20:], strict=False))
    with pytest.raises(LimitReached, match="50 calls a day"):
        clock.send(ledger)
    clock.sleep(24 * 3600)
    assert clock.now_s == clock.send(ledger)


def test_a_damaged_ledger_starts_afresh(tmp_path):
    (ledger := tmp_path / "ledger.json").write_text("[1, 2", encoding="utf-8")
    assert Clock().send(ledger) == Clock.now_s
