"""Emulated servos as the motors of the simulated arm, with its weight, loads and contacts.

The numbers are those that Rhoban/bam identified for the 7.4 V STS3215. They are used at 12 V too.
"""

import copy
import math

import mujoco
import numpy as np

from firstlaw.robots.geometry import joint_angles_rad, pose_from_angles
from firstlaw.robots.joints import Pose
from tests.support.servo_bus_servo import OVERLOAD

DUTY_PER_GAIN_RAD = 0.166
MAX_DUTY = 0.97
OVERLOADED_DUTY = 0.2
TORQUE_NM_PER_A, RESISTANCE_OHM = 1.2116, 2.6762
DAMPING_NM_S = 0.0591 + TORQUE_NM_PER_A**2 / RESISTANCE_OHM
FRICTION_NM = 0.0524
ARMATURE_KG_M2 = 0.0284

_ARM = slice(6)


class ArmPhysics:
    """Takes over the simulator's actuators. The simulator's own `arm` must then be left alone."""

    def __init__(self, simulator, servos):
        self._simulator, self._servos = simulator, servos
        self.model, self.data = model, _ = simulator._model, simulator._data
        self._limp_friction_nm = model.dof_frictionloss[0]
        model.opt.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)
        model.dof_damping[_ARM], model.dof_armature[_ARM] = DAMPING_NM_S, ARMATURE_KG_M2
        model.actuator_biasprm[_ARM], model.actuator_dynprm[_ARM, 0] = 0, 1e-6
        self._step_s, self._now_s = float(model.opt.timestep), servos[0].now_s
        self._zero_rad, one_rad = (self._angles_rad([tick] * 6) for tick in (0, 1))
        self._rad_per_tick = one_rad - self._zero_rad
        self._setpoints = [servo.tick for servo in servos]
        """Where each servo's controller aims. It nears the goal no faster than the speed cap."""
        self._tuning = self._orders = None
        self.in_hand = False
        self.after_step = None
        """Called after every step of the physics, to measure what happens between packets."""

    def place(self, pose):
        """Put the arm in a pose, at rest."""
        with self._simulator._lock:
            self.data.qpos[_ARM], self.data.qvel[_ARM] = joint_angles_rad(pose), 0
            mujoco.mj_forward(self.model, self.data)
        self._measure()
        self._setpoints = [servo.tick for servo in self._servos]

    @property
    def pose(self):
        return pose_from_angles(self.data.qpos[_ARM])

    def advance(self, now_s):
        steps = math.floor((now_s - self._now_s) / self._step_s + 1e-6)
        self._now_s += steps * self._step_s
        if steps and not self.in_hand:
            self._tune()
            self._take_orders()
            self._run(steps)
            self._measure()
            for servo, setpoint in zip(self._servos, self._setpoints, strict=True):
                servo.strain(steps * self._step_s, self._duty(servo, setpoint))
        for servo in self._servos:
            servo.now_s = now_s

    def travel_to_come_deg(self, seconds=0.5):
        """How far any joint would get from here with no further packet. Runs on a copy."""
        self._take_orders()
        data, setpoints, most_rad = copy.copy(self.data), self._setpoints, 0
        for _ in range(round(seconds / self._step_s)):
            setpoints = self._aim(data, setpoints)
            mujoco.mj_step(self.model, data)
            most_rad = max(most_rad, np.abs(data.qpos[_ARM] - self.data.qpos[_ARM]).max())
        return math.degrees(most_rad)

    def _run(self, steps):
        while steps:
            before, self._setpoints = self._setpoints, self._aim(self.data, self._setpoints)
            run = steps if self._setpoints == before and not self.after_step else 1
            self._simulator.arm.wait(run * self._step_s)
            steps -= run
            if self.after_step:
                self.after_step()

    def _aim(self, data, setpoints):
        """Move each setpoint on by one step."""
        setpoints = [
            min(max(goal, at - stride), at + stride)
            for at, (goal, stride) in zip(setpoints, self._orders, strict=True)
        ]
        data.ctrl[_ARM] = self._zero_rad + self._rad_per_tick * setpoints
        return setpoints

    def _take_orders(self):
        self._orders = [
            (s.clamped_goal(), s.word(46) * self._step_s or math.inf) if s.torque else (0, 0)
            for s in self._servos
        ]

    def _tune(self):
        tuning = [
            (s.torque, s.memory[21], s.voltage_v, s.word(48), s.error_bits & OVERLOAD)
            for s in self._servos
        ]
        if tuning == self._tuning:
            return
        self._tuning, model = tuning, self.model
        for n, (torque, gain, voltage_v, limit, overloaded) in enumerate(tuning):
            full_nm = torque * voltage_v * TORQUE_NM_PER_A / RESISTANCE_OHM
            stiffness = DUTY_PER_GAIN_RAD * gain * full_nm
            most_nm = min(OVERLOADED_DUTY if overloaded else MAX_DUTY, limit / 1000) * full_nm
            model.actuator_gainprm[n, 0], model.actuator_biasprm[n, 1] = stiffness, -stiffness
            model.actuator_forcerange[n] = -most_nm, most_nm
            model.dof_frictionloss[n] = FRICTION_NM if torque else self._limp_friction_nm
            self.data.act[n] = self._zero_rad[n] + self._rad_per_tick[n] * self._setpoints[n]

    def _measure(self):
        ticks = ((self.data.qpos[_ARM] - self._zero_rad) / self._rad_per_tick).tolist()
        for n, (servo, tick) in enumerate(zip(self._servos, ticks, strict=True)):
            servo.tick = tick
            if not servo.torque:
                self._setpoints[n] = tick

    def _angles_rad(self, ticks):
        values = (servo.to_value(tick) for servo, tick in zip(self._servos, ticks, strict=True))
        return np.array(joint_angles_rad(Pose(*values)))

    @staticmethod
    def _duty(servo, setpoint):
        error_rad = abs(setpoint - servo.tick) * math.tau / 4096
        return DUTY_PER_GAIN_RAD * servo.memory[21] * error_rad
