"""Readers for recorded frames, whatever wrote them."""
