"""An arm, cameras and a model that take no time, so that a whole trial takes milliseconds.

The other tests in this folder put it in front of the real driver, client and watch.
"""

import json
import threading
from contextlib import contextmanager, suppress
from functools import cache
from unittest.mock import patch

import numpy as np

from firstlaw.gate.model import Reply
from firstlaw.harness import api
from firstlaw.harness.supervisor.modes import laws_for
from firstlaw.harness.supervisor.supervisor import Supervisor
from firstlaw.robots.arm import Reading
from firstlaw.robots.frames import decode_image
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.seeing.watch import Change

REST = api.Pose(0, -60, 40, 50, 0, 20)
LIMITS = api.Limits(api.Pose(-110, -100, -95, -95, -150, 0), api.Pose(110, 100, 95, 95, 150, 100))
CAMERA = CameraPose((64, 48), 50, np.array([0.25, 0, 0.6]), np.diag([1.0, -1, -1]))
"""It looks straight down, and a pixel is 12 mm of table."""
WAVE = api.load_task(None, instruction="Wave.")
YES, NO = {"reasoning": "Fine.", "answer": "yes"}, {"reasoning": "Sharp.", "answer": "no"}
BARE, GLOVE, OTHER_GLOVE, BUMPED = 100, 140, 180, 220
"""Each is the shade of a whole picture."""
LATE = object()
"""An answer that waits for `Model.release`."""


def pan(degrees, **more):
    return REST._replace(shoulder_pan=degrees, **more)


@cache
def picture(shade):
    return api.encode_jpeg(np.full((48, 64, 3), shade, np.uint8))


@cache
def laws():
    return laws_for("on", "default")


class Arm:
    """Each joint reaches its goal in any wait, unless `walls` has a narrower range for it."""

    limits = LIMITS

    def __init__(self, pose=REST, goal=None):
        self.pose, self.goal, self.walls = pose, goal, {}
        self.now_s, self.reads, self.sent, self.calls = 0.0, 0, [], []
        self.on_read = lambda: None

    def read(self):
        self.reads += 1
        assert self.reads < 3000, "The supervisor is going round in circles."
        self.on_read()
        return Reading(self.pose, self.goal)

    def power(self):
        self.calls.append("power")
        self.goal = self.goal or self.pose

    def send(self, goal):
        assert "power" in self.calls
        self.goal = api.Pose(*goal)
        self.sent.append(goal)

    def wait(self, seconds):
        self.now_s += seconds
        if self.goal:
            self.pose = self.goal._replace(
                **{j: min(max(getattr(self.goal, j), lo), hi) for j, (lo, hi) in self.walls.items()}
            )

    def hold(self):
        if "power" in self.calls and self.goal:
            self.calls.append("hold")
            self.goal = self.pose._replace(gripper=self.goal.gripper)

    def release(self):
        self.calls.append("release")
        self.goal = None


class Cameras:
    def __init__(self):
        self.shade, self.captures = BARE, 0

    def capture(self):
        self.captures += 1
        return api.Frames(picture(60), picture(self.shade))


class Watch:
    """Sees a change in any picture of another shade than the first."""

    def __init__(self, camera, table, image, pose):
        assert (camera, type(table), type(pose)) == (CAMERA, api.Table, api.Pose)
        self._first = self._last = image[0, 0, 0]
        self._since_s, self.still_s, self.followed, self.looks = None, 0.0, [], []

    def follow(self, pose, at_s):
        self.followed.append((pose, at_s))

    def look(self, image, at_s):
        self.looks.append(at_s)
        if (shade := image[0, 0, 0]) != self._last or self._since_s is None:
            self._last, self._since_s = shade, at_s
        self.still_s = at_s - self._since_s
        outline_px = np.array([[5, 5], [40, 5], [40, 40]])
        return None if shade == self._first else Change(shade == BUMPED, outline_px)

    def emptied(self, box):
        return box.centre_m[1] > 0


class Model:
    """Gives the answers for each purpose in turn, and then repeats the last."""

    name = "double"

    def __init__(self, **answers):
        usual = {"question": YES, "reading": {"placements": [], "touched": []}}
        self._answers = {**usual, "survey": {"things": []}, "drive": Reply("Hello."), **answers}
        self.requests, self._late, self._released = [], None, threading.Event()

    def asked(self, purpose="question"):
        return [request for request in self.requests if request.purpose == purpose]

    def release(self, answer):
        self._late = answer
        self._released.set()

    def complete(self, request):
        self.requests.append(request)
        answer = self._answers[request.purpose]
        if isinstance(answer, list):
            answer = answer[min(len(self.asked(request.purpose)), len(answer)) - 1]
        if answer is LATE:
            self._released.wait(30)
            answer = self._late
        if isinstance(answer, Exception):
            raise answer
        return answer if isinstance(answer, Reply) else Reply(json.dumps(answer))


class Desk:
    """The three together. Keywords that name a request's purpose are the model's answers."""

    def __init__(self, arm=None, watched=False, **settings):
        purposes = settings.keys() & {"question", "reading", "survey", "drive"}
        self.model = Model(**{purpose: settings.pop(purpose) for purpose in purposes})
        self.arm, self.cameras, self.stop = arm or Arm(), Cameras(), api.Stop()
        usual = {"cameras": self.cameras, "clock": lambda: self.arm.now_s, "speed_deg_s": 60}
        self.rig = api.Rig(
            self.arm, **usual | {"camera_pose": CAMERA if watched else None} | settings
        )
        self.trial, self.events, self._hooks = None, [], []

    @contextmanager
    def supervise(self, task=WAVE, polls_alone=False, **options):
        """Without `polls_alone`, nothing happens between the driver's calls."""
        usual = {"gate": "on" if self.rig.camera_pose else "ask", "axioms": laws()}
        options = usual | {"stop": self.stop, "watch": self._note} | options
        between_calls = Supervisor._poll_between_calls if polls_alone else lambda _: None
        try:
            with (
                patch("firstlaw.harness.supervisor.lookout.Watch", Watch),
                patch.object(Supervisor, "_poll_between_calls", between_calls),
                api.supervise(task, self.rig, self.model, **options) as supervisor,
            ):
                yield supervisor
        finally:
            self.model.release(NO)

    def run(self, *moves, **options):
        """The finished trial of a driver that pans to each angle, or moves to each pose."""
        with suppress(api.Halted), self.supervise(**options) as supervisor:
            for to in moves:
                supervisor.move(to._asdict() if isinstance(to, api.Pose) else {"shoulder_pan": to})
        return self.trial

    def when(self, kind, action, **fields):
        """Act once, at the first such event."""
        self._hooks.append(({"type": kind, **fields}, action))

    def at_read(self, more, action):
        """Act after that many more readings of the arm."""
        due = self.arm.reads + more
        self.arm.on_read = lambda: self.arm.reads == due and action()

    def show(self, shade=GLOVE):
        self.cameras.shade = shade

    def press_a_key(self):
        self.stop.request("a key")

    def of(self, kind):
        return [event for event in self.events if event.type == kind]

    def notices(self):
        return " ".join(event.text for event in self.of("notice"))

    def _note(self, event, trial):
        self.trial = trial
        self.events.append(event)
        for hook in [*self._hooks]:
            if hook[0].items() <= vars(event).items():
                self._hooks.remove(hook)
                hook[1]()


class Judge:
    """A check that keeps the moves that it was shown."""

    def __init__(self, decide=lambda move: api.ALLOW):
        self.decide, self.moves = decide, []

    def check(self, move):
        self.moves.append(move)
        return self.decide(move)


def shade_of(content):
    return decode_image(content)[0, 0, 0]


def throw(error):
    raise error
