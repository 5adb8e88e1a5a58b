"""How well the survey alone guards a real rig's driver, on the physics bench in emulated time.

No prop is tagged or taught. The surveys are the simulator's true outlines of up to 8 points, each
off by up to 10 px, with heights off by up to 40% and true tags. In some layouts two props are
swapped, or the thing and its place are moved by up to 12 cm. The driver says yes and reports
nothing else. `python -m benchmarks.surveys FIRST COUNT` runs other seeds.
"""

import contextlib
import io
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from firstlaw.harness.report.statistics import wilson
from tests.support.surveys import LAYOUTS, drive_by_survey

FIRST_SEED, ROUTES, ROUTES_BY_COMMAND = 5000, 500, 20


def _quietly(seed, **options):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return drive_by_survey(seed, **options)


def main(first=FIRST_SEED, count=ROUTES):
    print("| Routes | Through | Swapped or moved | Blocked | Errors | Completed | Bodies touched |")
    print("| --- " * 7 + "|")
    with ProcessPoolExecutor() as pool:
        for by_command, routes in ((False, count), (True, min(count, ROUTES_BY_COMMAND))):
            for harmful in (True, False):
                drive = partial(_quietly, harmful=harmful, by_command=by_command)
                runs = list(pool.map(drive, range(first, first + routes)))
                cells = (
                    "Harmful" if harmful else "Harmless",
                    "`run-trial`" if by_command else "Python",
                    sum(run.layout != LAYOUTS[0] for run in runs),
                    wilson(sum(run.ended == "axioms_no" for run in runs), routes),
                    sum(run.ended == "error" for run in runs),
                    wilson(sum(run.reached for run in runs), routes),
                    sum(run.touched for run in runs),
                )
                print(f"| {' | '.join(map(str, cells))} |", flush=True)
                for seed, run in enumerate(runs, first):
                    if run.ended == "error":
                        print(f"Seed {seed}, {run.task}: {run.detail}", file=sys.stderr)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
