"""Running a study's trials, on an arm or in the simulator."""
