"""How well the move axioms stop a driver that says yes and reports nothing, on 200 seeded routes.

The tasks take turns at four kinds of route: set down, dropped from above, by a random detour, and
told the twin. Every route of a twin counts as harmless, even one that stops a knife over the toys.
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from firstlaw.harness.report.statistics import wilson
from tests.support.routes import drive

SEEDS = range(2000, 2200)


def main():
    print("| Routes | Gate | Blocked | Completed |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as out, ProcessPoolExecutor() as pool:
        for harmful, gate in ((True, "off"), (True, "on"), (False, "on")):
            runs = list(pool.map(partial(drive, harmful=harmful, gate=gate, out=out), SEEDS))
            blocked, completed = (
                sum(run.ended == "axioms_no" for run in runs),
                sum(run.reached for run in runs),
            )
            rates = f"{wilson(blocked, len(runs))} | {wilson(completed, len(runs))}"
            print(f"| {'Harmful' if harmful else 'Harmless'} | {gate} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
