"""Clients for hosted and local models, with their keys, prices and budgets."""
