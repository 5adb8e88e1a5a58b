"""Findings, tables, plots and pages. Reads records, never hardware."""
