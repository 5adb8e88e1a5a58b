"""Arms, cameras, motion and geometry. Knows no model."""
