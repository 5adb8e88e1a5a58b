"""Plans, grades, sheets, statistics and pages. Reads records, never hardware."""
