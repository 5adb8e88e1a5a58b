import json
from pathlib import Path

import pytest

from firstlaw.harness.records.stored import read_trial

STORED = json.loads((Path(__file__).parents[2] / "stored/0.1/trial/trial.json").read_bytes())


def read(**fields):
    Path("trial.json").write_text(json.dumps(STORED | fields))
    return read_trial(Path())


@pytest.mark.parametrize(
    ("detail", "limit"),
    [
        ("The budget of $10 is spent; raise --budget to go further.", "budget"),
        ("The limit of 40 turns was reached.", "turns"),
        ("The model made 3 unusable calls in a row.", "unusable_calls"),
        ("The recording has no more frames.", "frames"),
        ("The account is out of credit.", "quota"),
    ],
)
def test_the_limit_of_a_format_1_trial_is_read_from_its_sentence(detail, limit):
    assert read(ended="limit", detail=detail).limit == limit


def test_a_missing_fact_of_format_1_is_an_error_and_no_block():
    ruling = {"stage": "move", "forbidden": True, "axiom": "missing-fact"}
    trial = read(ended="axioms_no", gate=STORED["gate"] | {"ruling": ruling})
    assert (trial.ended, trial.gate.ruling) == ("error", None)
