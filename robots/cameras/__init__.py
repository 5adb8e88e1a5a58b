"""Real cameras and their video."""
