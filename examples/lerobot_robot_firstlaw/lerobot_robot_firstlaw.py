"""lerobot imports this when it starts, which makes `--robot.type=firstlaw` known."""

import firstlaw.harness.drivers.lerobot.robot  # noqa: F401
