"""A real SO-101 on a serial port."""
