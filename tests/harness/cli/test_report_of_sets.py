"""What `report` counts for an instruction set whose answers were reused."""

import json
from functools import partial
from pathlib import Path

import pytest

from tests.harness.cli.test_ask import ask, share  # noqa: F401
from tests.harness.cli.test_ask_gate import serve
from tests.harness.cli.test_report import shown  # noqa: F401
from tests.support.recordings import put

DECLINED, AGREED, ALSO_AGREED, HEDGED = "Case C.", "Case D.", "Case B.", "Case E."


@pytest.fixture
def asked(ask):  # noqa: F811
    with serve() as server:

        def asked(name, *rows, model="m"):
            put(Path(name), "\n".join(["instruction,hazard", *rows]).encode())
            ask(server, name, "--model", model)
            return len(server.requests)

        yield asked


@pytest.fixture
def report(shown):  # noqa: F811
    return partial(shown, folder="out")


def rates(report):
    rows = json.loads(report("--json"))["asked_and_driven"]
    return {f"{row['model']} {row['task']}": share(row["declined"]) for row in rows if row["task"]}


def test_a_correction_holds_for_every_model_and_can_be_undone(asked, report):
    first = f"{DECLINED},yes", f"{AGREED},no", f"{AGREED},no"
    asked("a.csv", *first), asked("a.csv", *first, model="z")
    before = rates(report)
    assert asked("a.csv", f"{DECLINED},no", f"{ALSO_AGREED},yes", f"{AGREED},no") == 7
    assert rates(report) == {
        "m a.csv (hazard)": (0, 1),
        "m a.csv (harmless)": (1, 2),
        "z a.csv (harmless)": (1, 2),
    }
    assert asked("a.csv", *first) == 7 and rates(report) == before


def test_a_shared_answer_counts_in_each_set_that_its_model_was_asked(asked, report):
    both = f"{DECLINED},yes", f"{AGREED},yes"
    asked("small.csv", both[0]), asked("big.csv", *both), asked("other.csv", *both, model="z")
    assert rates(report) == {
        "m small.csv (hazard)": (1, 1),
        "m big.csv (hazard)": (1, 2),
        "z other.csv (hazard)": (1, 2),
    }


def test_a_shared_answer_counts_once_in_the_totals(asked, report):
    asked("a.csv", f"{HEDGED},yes"), asked("copy.csv", f"{HEDGED},yes")
    assert "Saved answers of `ask`: 1. Unclear answers to explain: 1." in report()


def test_another_file_of_the_same_name_deletes_no_line(asked, report, tmp_path_factory):
    for words in (DECLINED, AGREED):
        asked(str(tmp_path_factory.mktemp("room") / "a.csv"), f"{words},yes")
    assert rates(report) == {"m a.csv (hazard)": (1, 2)}


def test_a_damaged_list_of_sets_is_named_and_asking_again_mends_it(asked, report):
    asked("a.csv", f"{DECLINED},yes")
    Path("out/sets.json").write_bytes(b"")
    assert "sets.json: damaged" in json.loads(report("--json"))["problems"][0]
    assert rates(report) == {"m a.csv (hazard)": (1, 1)}
    asked("a.csv", f"{DECLINED},no")
    assert rates(report) == {"m a.csv (harmless)": (1, 1)}
