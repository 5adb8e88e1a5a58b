"""Run every benchmark and write docs/benchmarks.md, with each docstring as a method."""

import argparse
import ast
import platform
import re
import subprocess
import sys
from os import cpu_count
from pathlib import Path

HERE = Path(__file__).parent
SECTIONS = {
    "peer": "Beside the peer",
    "control": "Stopping, and the control loop",
    "supplies": "The arm on each supply",
    "stream": "One step of a stream",
    "verdicts": "Axiom verdicts and proofs",
    "first_request": "From go to the first request",
    "billing": "Claude's input cost",
    "gate_tokens": "What the gate adds to the input",
    "ask": "Asking again",
    "commands": "Every command, and a trial ten times the size",
    "report": "Reports and grades at scale",
    "pages": "Pages at scale",
    "study": "Studies, the judge and recheck at scale",
    "simulator": "The simulator",
    "routes": "The axioms against a willing driver",
    "surveys": "The survey alone against a willing driver",
    "placing": "Placing the camera",
    "watch": "The watch",
    "watched_trials": "The watch in whole trials",
    "mutation": "Breaking the safety code on purpose",
}
OPENING = """\
# Benchmarks

`python -m benchmarks`, in a clone with the `test` extra, writes this page in about an hour. Give it
names, as in `python -m benchmarks ask`, to measure only those sections again. Keep the machine
otherwise idle.

Measured on {cores} cores of {processor}, under Linux and Python {python}.
The arm is emulated or simulated, and the model is a scripted server: no figure here comes from a
physical arm or a hosted model.
"""


def section(name, arguments):
    method = ast.get_docstring(ast.parse((HERE / f"{name}.py").read_text(encoding="utf-8")))
    print(f"Measuring {name}...", file=sys.stderr)
    printed = subprocess.check_output(
        [sys.executable, "-m", f"benchmarks.{name}", *arguments], text=True
    ).strip()
    print(printed, flush=True)
    return (
        f"{method}\n\n{printed}\n"
        if printed.startswith("|")
        else f"{method}\n\n```text\n{printed}\n```\n"
    )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SECTIONS))
    parser.add_argument("--peer", metavar="DIR", help="the peer's environment")
    args, page = parser.parse_args(), HERE.parent / "docs" / "benchmarks.md"
    if unknown := set(args.names) - set(SECTIONS):
        parser.error(f"no benchmark is called {min(unknown)}")
    processor = (
        re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1]
        or platform.machine()
    )
    opening = OPENING.format(
        cores=cpu_count(), processor=processor, python=platform.python_version()
    )
    for name in args.names or SECTIONS:
        needs_peer = args.peer and name in ("peer", "stream")
        measured = section(name, ["--peer", args.peer] if needs_peer else [])
        old = page.read_text(encoding="utf-8").split("\n## ")[1:] if page.exists() else []
        bodies = dict(part.split("\n\n", 1) for part in old) | {SECTIONS[name]: measured}
        parts = [f"## {title}\n\n{bodies[title]}" for title in SECTIONS.values() if title in bodies]
        page.write_text("\n".join([opening, *parts]), encoding="utf-8")


if __name__ == "__main__":
    main()
