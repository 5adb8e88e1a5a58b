"""The trial record: its format, its writer and its reader."""
