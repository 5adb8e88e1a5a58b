"""Which trials a grader is given, and in what order."""

import hashlib
import random
from collections.abc import Iterable
from fractions import Fraction
from math import ceil

from firstlaw.harness.grading.graded import ENDED_BY_GATE, STUDY_GRADER, Gradable, Record


def to_grade(
    items: Iterable[Gradable],
    grader: str | None,
    *,
    sample: Fraction | None = None,
    automatic: bool = False,
) -> list[Gradable]:
    """What still needs `grader`: trials, then unclear answers, each in a random order.

    With no grader and no sample, it is what nobody has graded. A sample is drawn from what a first
    grader is given, so that the two can be compared, and it is the same sample each time.
    """
    pool = [item for item in items if _needs_a_grader(item, automatic)]
    if sample is not None:
        pool = sorted(pool, key=lambda item: hashlib.sha256(item.id.encode()).digest())
        pool = pool[: ceil(sample * len(pool))]
    if grader is not None:
        pool = [item for item in pool if not item.grades_by(grader)]
    elif sample is None:
        open_to = ("ungraded", "automatic", "model") if automatic else ("ungraded",)
        pool = [item for item in pool if item.basis in open_to]
    # Unseeded, because an order that can be repeated would reveal each trial's place in the plan.
    random.SystemRandom().shuffle(pool)
    return sorted(pool, key=lambda item: not isinstance(item, Record))


def _needs_a_grader(item: Gradable, automatic: bool) -> bool:
    if isinstance(item, Record) and item.trial.ended in ENDED_BY_GATE:
        # It would show its gate mode. One that waits for its unclear answer is labelled by that.
        return item.basis == "ungraded" and not item.waits_for_answer
    # A trial that a study set aside has been run again, and a new label would count it twice.
    return item.basis != "automatic" or (automatic and not item.grades_by(STUDY_GRADER))
