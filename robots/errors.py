"""The ways in which a rig goes wrong."""


class RigFault(Exception):
    """Hardware failed. The message is one or two sentences that name the part and the cure."""


class WentLimp(RigFault):
    """An arm that should be holding has no servo under torque any more."""


class CalibrationError(ValueError):
    """A calibration or a taught layout cannot be trusted. The message names the file and cure."""
