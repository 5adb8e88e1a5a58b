"""Recordings as a rig, and putting them to the gate again."""
