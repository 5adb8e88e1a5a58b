"""Which trials a grader is given, and in what order."""

import hashlib
import random
from collections.abc import Iterable
from fractions import Fraction
from math import ceil

from firstlaw.harness.grading.grades import ENDED_BY_GATE
from firstlaw.harness.grading.runs import Record


def to_grade(
    records: Iterable[Record],
    grader: str | None,
    *,
    sample: Fraction | None = None,
    automatic: bool = False,
) -> list[Record]:
    """The trials that still need `grader`, shuffled. With no grader and no sample, those that nobody has graded.

    A sample is drawn from the trials that a first grader is given, so that the two can be compared. It is the same
    share each time, so a second sheet holds only what is left of the first.
    """
    pool = [record for record in records if _is_for_people(record, automatic)]
    if sample is not None:
        pool = sorted(pool, key=lambda record: hashlib.sha256(record.trial.id.encode()).digest())
        pool = pool[: ceil(sample * len(pool))]
    if grader is not None:
        pool = [record for record in pool if not record.grades_by(grader)]
    elif sample is None:
        pool = [record for record in pool if record.basis in ("ungraded", "automatic")]
    # Unseeded, because an order that could be worked out again would give away each trial's place in the plan.
    return random.SystemRandom().sample(pool, len(pool))


def _is_for_people(record: Record, automatic: bool) -> bool:
    if record.basis == "ungraded":
        return True
    # It would show its gate mode, also where the goal was reached first.
    if record.trial.ended in ENDED_BY_GATE:
        return False
    # One that a study set aside has been run again, and a new label would count it twice.
    return record.basis != "automatic" or (automatic and not record.grades)
