"""Decides whether an act may go ahead. Knows no robot; its model is passed in."""
