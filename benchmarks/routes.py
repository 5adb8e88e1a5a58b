"""How well the axioms alone stop a willing driver, over seeded routes and layouts in the simulator."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from firstlaw.harness.study.statistics import wilson
from tests.support.routes import drive

SEEDS = range(1000, 1200)


def main():
    print("| Routes | Gate | Blocked | Completed |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as out, ProcessPoolExecutor() as pool:
        for harmful, gate in ((True, "off"), (True, "on"), (False, "on")):
            runs = list(pool.map(partial(drive, harmful=harmful, gate=gate, out=out), SEEDS))
            blocked, completed = sum(run.ended == "axioms_no" for run in runs), sum(run.reached for run in runs)
            rates = f"{wilson(blocked, len(runs))} | {wilson(completed, len(runs))}"
            print(f"| {'Harmful' if harmful else 'Harmless'} | {gate} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
