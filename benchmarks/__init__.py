"""Timings and other measurements. `python -m benchmarks` runs them all."""

import os

# An installed program starts from bytecode, so the timed commands must be able to cache theirs.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
