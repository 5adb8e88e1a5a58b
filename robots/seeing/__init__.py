"""What the fixed camera shows, in the arm's base frame. OpenCV and NumPy, with no learned model."""
