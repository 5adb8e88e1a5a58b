"""A simulated SO-101: physics and rendering."""
