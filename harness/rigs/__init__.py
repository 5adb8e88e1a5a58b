"""A real, simulated or replayed rig, and setting up a real one."""
