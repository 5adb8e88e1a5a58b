"""Who proposes moves. A driver uses only the supervisor's public methods."""
