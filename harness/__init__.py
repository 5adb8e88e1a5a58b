"""Wires a model, a gate and a rig into a trial."""
