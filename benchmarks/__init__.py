"""Timings and other measurements. `python -m benchmarks` runs them all."""

import os

# An installed program starts from bytecode, so the commands that are timed must be able to keep theirs.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
