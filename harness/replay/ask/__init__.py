"""Putting the gate's question again on many recordings."""
