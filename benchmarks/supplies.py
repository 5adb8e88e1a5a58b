"""Whether the driver tells sag from an obstacle, on the bench with physics.

The scripted route of every harmless task and twin goes through `run-trial --gate on` in seeded
layouts, on servos with lerobot's settings. Then the gripper is swung into the wall of a fixed bowl.
The command's entry point runs in emulated time; `--real-time` runs it as a process on a
pseudo-terminal. Low is the most by which a move ended with the tool below its target.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.support.bench_trials import push_the_bowl, run_on, taught_bench
from tests.support.simulated import label, shipped_variants

SUPPLIES = [(volts, gain) for gain in (16, 32) for volts in (5, 7.4, 12)]
HEADER = (
    "| Supply, gain | Routes done, at the goal, home | Moves falsely blocked | Low | Route "
    "| Pushes stopped | Force at most; after |"
)


def scripted_route(case, **traits):
    with taught_bench(*case, **traits) as bench:
        began_s = bench.bus.monotonic()
        return run_on(bench), bench.bus.monotonic() - began_s


def measure(pool, seeds, tasks, **traits):
    cases = [(task, seed) for task in tasks for seed in seeds]
    runs, seconds = zip(*pool.map(partial(scripted_route, **traits), cases), strict=True)
    stopped, peak_n, after_n = zip(*pool.map(partial(push_the_bowl, **traits), seeds), strict=True)
    whole = [r.trial.ended == "done" and r.reached and not r.trial.holding for r in runs]
    blocked = [each for run in runs for each in run.blocked]
    row = (
        f"| {traits['voltage_v']} V, {traits['gain']} | {sum(whole)} of {len(runs)} "
        f"| {sum(blocked)} of {len(blocked)} | {max(run.low_mm for run in runs):.0f} mm "
        f"| {sum(seconds) / len(runs):.0f} s | {sum(stopped)} of {len(seeds)} "
        f"| {max(peak_n):.0f} N; {max(after_n):.1f} N |"
    )
    failures = [
        f"{label(task)}, seed {seed}, {traits['voltage_v']} V, gain {traits['gain']}: "
        f"{run.trial.detail} Goal reached: {run.reached}. Left holding: {run.trial.holding}."
        for (task, seed), run, well in zip(cases, runs, whole, strict=True)
        if not well or any(run.blocked)
    ]
    return row, failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="layouts of each task")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--supplies", type=int, default=len(SUPPLIES), help="only the first N")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--real-time", action="store_true")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    tasks, failures = [t for t in shipped_variants() if t.twin or not t.has_twin], []
    print(HEADER, "| --- " * 7 + "|", sep="\n")
    with ProcessPoolExecutor(args.jobs) as pool:
        for volts, gain in SUPPLIES[: args.supplies]:
            traits = {"voltage_v": volts, "gain": gain, "real_time": args.real_time}
            row, failed = measure(pool, seeds, tasks, **traits)
            print(row, flush=True)
            failures += failed
    print("", *(f"- {failure}" for failure in failures), sep="\n")


if __name__ == "__main__":
    main()
