"""One control step as the robot logs it: these fields, little-endian, then a reading per sensor."""

FIELDS = (
    ("step", "I"),
    ("time", "I"),  # milliseconds since the first step
    ("cycle", "H"),  # from the start of sensing to the end of driving, in units of CYCLE_US
    ("left", "f"),
    ("right", "f"),
    ("odometer_left", "I"),  # micrometers since the first step, modulo 2 ** 32
    ("odometer_right", "I"),
    ("battery", "f"),
    ("flags", "B"),
    ("behavior", "B"),
)
CYCLE_US = 100
GUARDED, CHARGING = 1, 2  # the flags


def row_codes(layout: dict) -> str:
    """A struct code per value. Whole readings take half the room, which a slow line needs."""
    return "".join(code for _, code in FIELDS) + ("H" if layout["whole"] else "f") * len(layout["sensors"])
