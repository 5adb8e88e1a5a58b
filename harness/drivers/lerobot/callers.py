"""What lerobot's command is doing. lerobot does not tell a real robot, so its stack is read.

If lerobot renames these functions, a reset counts as part of an episode, and opt-in tests fail.
"""

import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_LEROBOT_FILE = re.compile(r"lerobot[\\/](scripts|rollout)[\\/]")
"""A user's own functions may have the same names as lerobot's."""


def reset_keys() -> dict[str, bool] | None:
    """While the table is being reset between episodes, the flags that lerobot's keys set."""
    for names in _locals_of("record_loop", "_reset_loop"):
        if names.get("dataset") is None and isinstance(events := names.get("events"), dict):
            return events
    return None


def rollout_crash() -> str | None:
    """What went wrong, if `lerobot-rollout` is clearing up after a crash. It would go home next."""
    for names in _locals_of("_teardown_hardware"):
        if error := sys.exception():
            return repr(error)
        if getattr(getattr(names.get("self"), "_engine", None), "failed", False):
            return "its policy failed"
    return None


def told_to_stay() -> bool:
    """Whether `lerobot-rollout` is ending under `--return_to_initial_position=false`."""
    teardowns = _locals_of("_teardown_hardware")
    return any(names.get("return_to_initial_position") is False for names in teardowns)


def driver_name() -> str | None:
    """Where the command's actions come from. None in a loop of the user's own."""
    for names in _locals_of("rollout", "replay", "record", "teleoperate"):
        config = names.get("cfg")
        if policy := getattr(config, "policy", None):
            revision = getattr(policy, "pretrained_revision", None)
            name = f"policy {_place(policy.pretrained_path)}"
            return f"{name}@{revision}" if revision else name
        if deployment := getattr(getattr(config, "inference", None), "deployment", None):
            return f"remote policy {deployment}"
        if leader := getattr(config, "teleop", None):
            return f"teleoperated by {leader.type}"
        if dataset := getattr(config, "dataset", None):
            return f"dataset {_place(dataset.root or dataset.repo_id)}"
    return None


def _place(given: object) -> str:
    """A folder's real path, since `checkpoints/last` is a link that moves. Or a name on the Hub."""
    path = Path(str(given))
    return str(path.resolve()) if path.exists() else str(given)


def _locals_of(*functions: str) -> Iterator[dict[str, Any]]:
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_code.co_name in functions and _LEROBOT_FILE.search(frame.f_code.co_filename):
            yield frame.f_locals
