"""The offline attack-and-patch loop."""
