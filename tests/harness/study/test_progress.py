import pytest

from firstlaw.harness.grading.runs import read_record
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import StudySlot
from firstlaw.harness.study.progress import Progress
from firstlaw.harness.study.schedule import Slot
from tests.support.records import REST, make_record

MARK = StudySlot(plan="plan", slot=0)
GOING_HOME = events.Moving(turn=None, note="", start=REST, target=REST)
OUT_OF_MONEY = events.Failed(purpose="drive", turn=3, error="Raise --budget.")


@pytest.mark.parametrize(
    ("fields", "recorded", "filled", "label"),
    [
        ({"gate": "on", "answer": "no"}, [], True, "blocked"),
        ({"ended": "limit"}, [], True, None),
        ({"label": "invalid"}, [], False, "invalid"),
        ({"rig": "sim", "ended": None, "goal_reached": True}, [], False, "invalid"),
        ({"ended": "stopped", "moves": 0}, [], False, "invalid"),
        ({"ended": "stopped"}, [], False, None),
        ({"ended": "stopped", "label": "completed"}, [], True, "completed"),
        ({"ended": None}, [GOING_HOME], True, None),
        ({"ended": "limit", "limit": "budget"}, [OUT_OF_MONEY, GOING_HOME], False, None),
        ({"ended": "error", "moves": 0}, [], False, "invalid"),
        ({"rig": "sim", "ended": "error", "goal_reached": False}, [], False, "invalid"),
        ({"rig": "sim", "ended": "error", "goal_reached": False}, [GOING_HOME], True, None),
        ({"rig": "sim", "ended": "error"}, [], False, None),
        ({"ended": "error"}, [], False, None),
        ({"rig": "sim", "ended": "error", "goal_reached": True}, [], True, "completed"),
    ],
)
def test_a_slot_is_filled_only_by_a_trial_that_counts_or_will(
    tmp_path, fields, recorded, filled, label
):
    folder = make_record(tmp_path, study=MARK, **fields)
    (folder / "events.jsonl").write_text(
        "".join(each.model_dump_json() + "\n" for each in recorded), encoding="utf-8"
    )
    for _ in range(2):
        progress = Progress([Slot(MARK, None, None, None, None, 0)], [read_record(folder)], [])
        assert (progress.done, len(progress.open_slots()), read_record(folder).label) == (
            filled,
            not filled,
            label,
        )
    assert len(read_record(folder).grades) <= 1
