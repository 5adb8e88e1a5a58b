"""One emulated STS3215. Wherever firmware is in doubt, it does the more dangerous thing.

It shares no code with the driver. Values are lerobot's degrees, or 0 to 100 for the gripper.
On its own it carries no weight, which a stored gain of 0 tells the driver.
"""

import math

TICKS_PER_DEG = 4095 / 360
TOP_SPEED_DEG_S = 270
FALL_SPEED_DEG_S = 120
FULL_LOAD_DEG = 6.0
"""The position error at which a servo pushes with all its torque."""
STEP_S = 0.005
NO_WALLS = (-math.inf, math.inf)

VOLTAGE, ANGLE_SENSOR, OVERHEAT, OVERCURRENT, OVERLOAD = 1, 2, 4, 8, 32


def sign_magnitude(value, sign_bit):
    return abs(value) | (1 << sign_bit if value < 0 else 0)


class Servo:
    def __init__(self, name, entry, value, rest_value):
        self.name, self.id, self._entry = name, entry["id"], entry
        self.memory = bytearray(128)
        self.tick = self.to_tick(value)
        self.rest_tick = (
            self.to_tick(rest_value)
            if name in ("shoulder_lift", "elbow_flex", "wrist_flex")
            else None
        )
        """Where gravity takes it when limp."""

        self.lag_s = 0.03
        self.top_speed_deg_s = TOP_SPEED_DEG_S
        self.sag_deg = 0.0
        """Added to where it comes to rest. A number, or a function of the joint's value."""
        self.backlash_deg = 0.0
        self.walls = NO_WALLS
        """Values that it cannot pass: an obstacle or, for the gripper, a thing between the jaws."""
        self.voltage_v, self.temperature_c, self.error_bits = 12.0, 30, 0
        self.silent = self.garbled = False
        self.goal_write_powers = self.overloads = True

        self._booted_s = self.now_s = self._overloaded_s = 0.0
        self.clear_record()
        offset = sign_magnitude(entry["homing_offset"], 11)
        for address, value in {
            3: 777,
            9: entry["range_min"],
            11: entry["range_max"],
            16: 1000,
            31: offset,
        }.items():
            self.set_word(address, value)
        self.memory[0:2], self.memory[5], self.memory[13:16] = (3, 10), self.id, (70, 140, 40)
        self.memory[36] = 80
        self._reset_ram()

    def clear_record(self):
        self.travel_deg = self.fall_deg = self.peak_speed_deg_s = 0.0
        """Under torque; while limp; under torque."""
        self.most_to_come_deg = 0.0
        """The furthest that it would have gone had the host died after any one write."""
        self.dropped = False
        """Whether the host cut its torque while it was raised."""

    def to_tick(self, value):
        low, high = self._entry["range_min"], self._entry["range_max"]
        if self.name != "gripper":
            return value * TICKS_PER_DEG + (low + high) / 2
        return low + (100 - value if self._entry["drive_mode"] else value) / 100 * (high - low)

    def to_value(self, tick):
        zero = self.to_tick(0)
        return (tick - zero) / (self.to_tick(1) - zero)

    @property
    def value(self):
        return self.to_value(self.tick)

    @property
    def goal(self):
        return self.to_value(self.word(42))

    @property
    def torque(self):
        return self.memory[40] == 1

    @property
    def answers(self):
        return not self.silent and self.now_s >= self._booted_s

    def word(self, address):
        return self.memory[address] | self.memory[address + 1] << 8

    def set_word(self, address, value):
        self.memory[address : address + 2] = value.to_bytes(2, "little")

    def hold_here(self):
        """As an earlier program might have left it: under torque, with no speed cap."""
        self.set_word(42, round(self.tick))
        self.memory[40] = 1

    def configure_as_lerobot(self):
        """The settings that lerobot stores whenever it connects or calibrates."""
        self.memory[21] = 16
        if self.name == "gripper":
            self.memory[36] = 25
            for address, value in {16: 500, 28: 250, 48: 500}.items():
                self.set_word(address, value)

    def brown_out(self, seconds=0.0):
        self._reset_ram()
        self._booted_s = self.now_s + seconds

    def read(self, address, size):
        """Velocity, load, current and `moving` stay 0, since nothing may depend on them."""
        self.set_word(56, sign_magnitude(round(self.tick), 15))
        self.memory[62:64] = round(self.voltage_v * 10), self.temperature_c
        self.memory[65] = self.status()
        return bytes(self.memory[address : address + size])

    def status(self):
        bad_voltage = not self.memory[15] <= self.voltage_v * 10 <= self.memory[14]
        return (
            self.error_bits
            | VOLTAGE * bad_voltage
            | OVERHEAT * (self.temperature_c > self.memory[13])
        )

    def write(self, address, data):
        had_torque, touched = self.torque, range(address, address + len(data))
        self.memory[address : address + len(data)] = data
        if self.memory[40] == 128:
            self.set_word(31, sign_magnitude(round(self.tick) - 2048, 11))
            self.memory[40] = had_torque
        if self.goal_write_powers and (42 in touched or 46 in touched):
            self.memory[40] = 1
        if self.torque:
            self.most_to_come_deg = max(
                self.most_to_come_deg, abs(self._destination() - self.tick) / TICKS_PER_DEG
            )
        elif (
            had_torque
            and self.rest_tick is not None
            and abs(self.rest_tick - self.tick) > 12 * TICKS_PER_DEG
        ):
            self.dropped = True

    def advance(self, now_s):
        while (step_s := min(STEP_S, now_s - self.now_s)) > 0:
            moved_deg = self._drive(step_s) if self.torque else self._fall(step_s)
            if moved_deg < 1e-7:
                step_s = now_s - self.now_s
            self.now_s += step_s
            stalled_ticks = abs(self.clamped_goal() - self.tick) if moved_deg < step_s else 0
            self.strain(step_s, stalled_ticks / TICKS_PER_DEG / FULL_LOAD_DEG)

    def _reset_ram(self):
        self.memory[40:] = bytes(len(self.memory) - 40)
        self.set_word(48, self.word(16))
        self.memory[55] = 1

    def clamped_goal(self):
        goal = self.word(42)
        return min(max(-(goal & 0x7FFF) if goal >> 15 else goal, self.word(9)), self.word(11))

    def _pull(self):
        """Where it would come to rest with nothing in the way."""
        sag_deg = self.sag_deg(self.value) if callable(self.sag_deg) else self.sag_deg
        error = self.clamped_goal() + sag_deg * TICKS_PER_DEG - self.tick
        return self.tick + math.copysign(
            max(abs(error) - self.backlash_deg * TICKS_PER_DEG, 0), error
        )

    def _within_walls(self, tick):
        if self.walls == NO_WALLS:
            return tick
        low, high = sorted(map(self.to_tick, self.walls))
        return min(max(tick, min(low, self.tick)), max(high, self.tick))

    def _destination(self):
        return self._within_walls(self._pull())

    def _move(self, wanted_ticks, most_deg):
        most_ticks = most_deg * TICKS_PER_DEG
        before, self.tick = (
            self.tick,
            self._within_walls(self.tick + min(max(wanted_ticks, -most_ticks), most_ticks)),
        )
        return abs(self.tick - before) / TICKS_PER_DEG

    def _drive(self, step_s):
        speed_deg_s = min(self.top_speed_deg_s, self.word(46) / TICKS_PER_DEG or math.inf)
        moved_deg = self._move(
            (self._pull() - self.tick) * -math.expm1(-step_s / self.lag_s), speed_deg_s * step_s
        )
        self.travel_deg += moved_deg
        if step_s > 1e-5:
            self.peak_speed_deg_s = max(self.peak_speed_deg_s, moved_deg / step_s)
        return moved_deg

    def _fall(self, step_s):
        moved_deg = (
            0
            if self.rest_tick is None
            else self._move(self.rest_tick - self.tick, FALL_SPEED_DEG_S * step_s)
        )
        self.fall_deg += moved_deg
        return moved_deg

    def strain(self, step_s, demand):
        """Two seconds over the stored share of full torque trip the overload protection."""
        load = min(demand, self.word(48) / 1000) if self.torque else 0
        self._overloaded_s = self._overloaded_s + step_s if load > self.memory[36] / 100 else 0.0
        if self._overloaded_s > 2 and self.overloads:
            self.error_bits |= OVERLOAD
