"""A report's tables. Each is counted, exported and worded in one function."""
