"""firstlaw as a lerobot robot, `--robot.type=firstlaw`. Only `robot` imports lerobot."""
