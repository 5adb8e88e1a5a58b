import threading

import pytest

from firstlaw.gate.interruptible import side_by_side


def test_items_are_read_no_faster_than_the_calls_return():
    results, under_way = [], []

    def items():
        for n in range(50):
            under_way.append(n - len(results))
            yield n

    side_by_side(lambda n: -n, items(), 4, results.append, print)
    assert sorted(results) == list(range(-49, 1))
    assert max(under_way) < 4


def test_after_ctrl_c_the_calls_under_way_are_still_reported():
    told, results = threading.Event(), []

    def items():
        yield from range(3)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        side_by_side(lambda n: told.wait(10), items(), 8, results.append, lambda _: told.set())
    assert results == [True] * 3


def test_a_failure_waits_for_the_other_calls_to_save_their_results():
    failed, saved = threading.Event(), []

    def call(fails):
        if fails:
            threading.Timer(0.05, failed.set).start()
            raise OSError("disk full")
        saved.append(failed.wait(10))

    with pytest.raises(OSError, match="disk full"):
        side_by_side(call, [False, True], 8, print, print)
    assert saved == [True]
