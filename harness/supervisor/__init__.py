"""The one way to the motors, the gate's checks, and a trial's start and end."""
