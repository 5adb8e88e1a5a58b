"""Plans, their schedules, and running them."""
