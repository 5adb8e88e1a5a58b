"""The trial record, and readers for other recordings."""
