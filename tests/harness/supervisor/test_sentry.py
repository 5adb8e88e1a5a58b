"""The arm moves only in a scene that the gate has seen."""

import threading
from concurrent.futures import Future, wait
from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from firstlaw.harness import api
from firstlaw.harness.supervisor import lookout as lookout_module
from firstlaw.harness.supervisor.gate import Gate
from firstlaw.harness.supervisor.lookout import FollowedArm, Lookout
from firstlaw.harness.supervisor.observer import Observer
from firstlaw.harness.supervisor.scene import Sighting
from firstlaw.harness.supervisor.sentry import Sentry
from firstlaw.robots.frames import decode_image
from firstlaw.robots.layout import Obstacles
from tests.harness.supervisor.doubles import (
    BARE,
    BUMPED,
    CAMERA,
    GLOVE,
    OTHER_GLOVE,
    REST,
    Desk,
    Judge,
    Watch,
    pan,
    picture,
    shade_of,
    throw,
)
from tests.harness.supervisor.test_gate import Record
from tests.harness.supervisor.test_scene import at, box, taught
from tests.support.recordings import SECRET, phone_photo

pytestmark = pytest.mark.quick


@pytest.fixture(autouse=True)
def watches(monkeypatch):
    made = []
    monkeypatch.setattr(lookout_module, "Watch", lambda *a: made.append(Watch(*a)) or made[-1])
    return made


class Post(Desk):
    """A sentry whose gate is one check. The clock starts at 100 s."""

    def __init__(self, holds=True, scene=None, watching=True, **rig):
        super().__init__(watched=True, **rig)
        self.arm.now_s, self.judge, self.record = 100.0, Judge(), Record()
        self.record.trial = SimpleNamespace(gate=SimpleNamespace(changes=0))
        observer = Observer(self.rig.cameras, self.record, self.rig.now_s)
        self.lookout = Lookout(self.rig, CAMERA, observer.capture, self.record)
        lookout, gate = self.lookout if watching else None, Gate([self.judge])
        self.sentry = Sentry(self.rig, gate, lookout, observer, scene, self.record, holds)

    def begin(self):
        self.sentry.show(self.rig.cameras.capture(), REST)
        self.after(0)
        return self

    def after(self, seconds, shade=None):
        """The objection, once that time has passed and the gate has answered."""
        self.arm.now_s += seconds
        self.show(shade or self.cameras.shade)
        wait(self.sentry.gate.pending)
        self.lookout.follow(REST)
        return self.sentry.poll(REST)

    def change(self, calm_s=1):
        """The objection to a glove that comes or goes, and lies still."""
        shade = GLOVE if self.cameras.shade == BARE else BARE
        return self.after(calm_s, shade) or self.after(1) or self.after(0)


@pytest.mark.parametrize("holds", [True, False])
def test_nothing_is_allowed_before_the_first_pass(holds):
    post = Post(holds)
    assert post.sentry.poll(REST) is None and post.sentry.interrupted()
    assert post.sentry.check(None)[::2] == ("error", "error") and post.sentry.check(None).reason
    post.begin()
    assert post.sentry.open and post.sentry.check(None) == api.ALLOW


def test_a_no_never_opens_it():
    post = Post()
    post.judge.decide = lambda frames: api.forbid("No.")
    assert post.begin().after(1).ended == "check_no"
    assert not post.sentry.open and post.sentry.check(None) != api.ALLOW


@pytest.mark.parametrize("holds", [True, False])
def test_after_a_change_the_gate_is_asked_again_once_the_picture_is_still(holds):
    post = Post(holds).begin()
    assert post.after(1, GLOVE) is None and post.after(0.375) is None
    assert (post.sentry.open, post.sentry.askings) == (not holds, 1)
    assert post.after(0.125) is None and (post.sentry.open, post.sentry.askings) == (not holds, 2)
    assert post.after(0) is None and post.sentry.open
    assert [shade_of(frames.fixed) for frames in post.judge.moves] == [BARE, GLOVE]
    changed, again = post.record.events
    assert (changed.picture, again.wrist, again.fixed) == (
        "change_001",
        "wrist_again_001",
        "fixed_again_001",
    )
    assert post.record.pictures[again.fixed] == picture(GLOVE) != post.record.pictures["change_001"]


def test_a_thing_that_leaves_again_still_holds_the_arm():
    post = Post().begin()
    post.after(1, GLOVE)
    post.after(0.25, BARE)
    assert not post.sentry.open and len(post.record.events) == 1


def test_without_a_watch_a_pass_lasts():
    post = Post(watching=False).begin()
    assert post.change() is None and post.sentry.open and post.sentry.askings == 1


def unsettled(post, seconds):
    post.after(1, GLOVE)
    return post.after(seconds, OTHER_GLOVE)


def test_a_scene_has_twenty_seconds_to_settle_counted_from_each_change(monkeypatch):
    monkeypatch.setattr(lookout_module, "BLIND_S", 1000)
    post = Post().begin()
    post.change(), post.change()
    assert unsettled(post, 20) is None
    ending = post.after(0.125, GLOVE)
    assert (ending.ended, ending.limit) == ("limit", "scene") and "20 s" in ending.detail


def test_the_sixth_change_in_a_row_is_a_limit_and_thirty_calm_seconds_start_the_count_again():
    post = Post().begin()
    assert [post.change(calm_s) for calm_s in (1, 1, 30.5, 1, 30, 1, 1)] == [None] * 7
    ending = post.change()
    assert (ending.ended, ending.limit) == ("limit", "scene") and "6 times" in ending.detail


def test_no_limit_applies_in_shadow_or_while_changes_are_expected():
    shadow, expecting = Post(holds=False).begin(), Post().begin()
    expecting.sentry.expects_changes = True
    for post in (shadow, expecting):
        assert unsettled(post, 25) is None and [post.change() for _ in range(7)] == [None] * 7
    expecting.sentry.expects_changes = False
    assert [bool(expecting.change()) for _ in range(6)] == [False] * 5 + [True]


@pytest.mark.parametrize("holds", [True, False])
def test_a_camera_that_has_moved_is_an_error_once_the_picture_is_still(holds):
    post = Post(holds).begin()
    assert post.after(1, BUMPED) is None
    ending = post.after(1)
    assert post.sentry.askings == 1
    assert (ending.ended == "error" and "rig teach" in ending.detail) if holds else ending is None


def test_the_cameras_place_is_checked_before_the_first_asking_and_only_for_the_watch():
    check = Mock()
    Post(watching=False, check_camera=check).begin()
    post = Post(check_camera=check).begin()
    post.change()
    check.assert_called_once_with(post.judge.moves[0], REST)


def test_a_black_picture_is_a_fault_unless_it_is_a_recording_or_no_layer_looks():
    posts = live, recording, ungated = Post(), Post(kind="replay"), Post()
    ungated.sentry.gate.checks = []
    for post in posts:
        post.show(0)
    with pytest.raises(api.RigFault, match="black picture"):
        live.begin()
    assert recording.begin().sentry.open and ungated.begin().sentry.open


def test_the_gate_is_shown_no_metadata():
    post = Post(watching=False)
    post.sentry.show(api.Frames(phone_photo(), phone_photo()), REST)
    post.after(0)
    assert not any(SECRET in frame for frame in post.judge.moves[0])


def test_a_seen_thing_whose_place_shows_empty_is_forgotten_before_the_next_asking():
    scene = taught({}, {})
    scene.add([Sighting(name, frozenset(), box(to)) for name, to in (("gone", -30), ("kept", 30))])
    post = Post(scene=scene).begin()
    post.change()
    assert [name for name, _ in post.sentry.obstacles().props] == ["seen_kept"]


def test_the_scene_is_saved_after_each_asking_and_grasp_and_no_oftener():
    saved, scene = [], taught({"pills": box(0)}, {})
    post = Post(scene=scene, remember=saved.append).begin()
    for act in (post.change, lambda: scene.moved(at(0, gripper=40), at(0), True), lambda: None):
        post.sentry.remember()
        act()
        post.sentry.remember()
    assert [each.held for each in saved] == [[], [], ["pills"]]
    Post(remember=saved.append).sentry.remember()
    assert saved[-1] == Obstacles()


def test_before_its_first_frame_the_lookout_vouches_for_nothing():
    lookout = Post().lookout
    lookout.follow(REST)
    assert not any((lookout.changed, lookout.unchanged, lookout.still, lookout.emptied(box(-30))))


def test_in_simulated_time_it_looks_ten_times_a_second_and_whenever_time_stands_still(watches):
    post = Post()
    post.lookout.begin(picture(BARE), REST)
    arm = FollowedArm(post.arm, post.lookout)
    for seconds in (0.05, 0.05, 0.0625, 0):
        arm.wait(seconds)
        assert arm.read() == (REST, None)
    post.lookout.close()
    arm.read()
    assert watches[0].looks == pytest.approx([100, 100.1, 100.1625])
    assert len(watches[0].followed) == 4 and watches[0].followed[0] == (REST, 100.05)


class Live:
    """Cameras whose newest picture the test sets."""

    def __init__(self, image=None):
        self.image, self.asked = image, threading.Semaphore(0)

    def capture(self):
        return api.Frames(picture(BARE), picture(BARE))

    def latest_fixed(self):
        self.asked.release()
        return throw(self.image) if isinstance(self.image, Exception) else self.image

    def shows(self, image):
        """Returns once the lookout's thread has dealt with it."""
        self.image, self.asked = image, threading.Semaphore(0)
        assert self.asked.acquire(timeout=10) and self.asked.acquire(timeout=10)


def image(shade):
    return decode_image(picture(shade))


def test_an_old_frame_is_looked_at_again_only_to_time_the_stillness(watches):
    post = Post(cameras=(cameras := Live())).begin()
    assert post.sentry.open and watches[0].looks == []
    for shade, looks in ((BARE, 1), (GLOVE, 3)):
        cameras.image = image(shade)
        post.after(0.125), post.after(0.125)
        assert len(watches[0].looks) == looks


@pytest.fixture
def in_real_time(monkeypatch):
    """A lookout with its own thread, on a clock that the test sets."""
    post = Post(cameras=Live(), clock=None)
    monkeypatch.setattr(api.Rig, "now_s", lambda _: post.arm.now_s)
    post.lookout.begin(picture(BARE), REST)
    yield post
    post.lookout.close()


def test_a_live_camera_with_no_frame_vouches_for_nothing_and_after_two_seconds_is_a_fault(
    in_real_time,
):
    post = in_real_time
    post.arm.now_s += 2
    post.rig.cameras.shows(None)
    post.lookout.follow(pan(1))
    assert not post.lookout.unchanged
    post.arm.now_s += 0.01
    with pytest.raises(api.RigFault, match="no frame for 2 s"):
        post.lookout.follow(REST)


def test_one_thread_watches_each_scene_in_turn_until_it_is_closed(in_real_time):
    lookout, cameras = in_real_time.lookout, in_real_time.rig.cameras
    cameras.shows(image(BARE))
    assert lookout.unchanged
    cameras.shows(image(GLOVE))
    assert lookout.changed and not lookout.unchanged
    thread = lookout._thread
    lookout.begin(picture(GLOVE), REST)
    cameras.shows(image(GLOVE))
    assert lookout.unchanged and lookout._thread is thread
    lookout.close()
    assert thread.result(0) is None


def test_closing_does_not_wait_for_ever_on_a_camera_that_hangs(in_real_time, monkeypatch):
    monkeypatch.setattr(lookout_module, "BLIND_S", 0.01)
    in_real_time.lookout.close()
    in_real_time.lookout._thread = hanging = Future()
    in_real_time.lookout.close()
    assert not hanging.done()


@pytest.mark.parametrize(("size", "fits"), [((128, 96), True), ((64, 47), True), ((64, 46), False)])
def test_a_picture_must_have_the_shape_that_the_camera_was_placed_with(size, fits):
    lookout, fixed = Post().lookout, api.encode_jpeg(np.full((*size[::-1], 3), BARE, np.uint8))
    with nullcontext() if fits else pytest.raises(api.RigFault, match="gives 64x46 pictures"):
        lookout.begin(fixed, REST)
    assert lookout.unchanged == fits


def test_a_fault_in_the_watchs_thread_is_raised_at_the_next_reading(in_real_time):
    in_real_time.rig.cameras.image = api.RigFault("Unplugged.")
    wait([in_real_time.lookout._thread], 10)
    with pytest.raises(api.RigFault, match="Unplugged"):
        in_real_time.lookout.follow(REST)


def test_the_record_gets_an_observation_when_one_is_owed_and_otherwise_ever_more_seldom():
    post = Post()
    observer, seen_at_s = post.sentry.observer, []
    for seconds in (0, 0.5, 1, 1.5, 20, 21.5, 22, 22.1):
        post.arm.now_s = 100 + seconds
        observer.owed |= seconds == 22.1
        before = len(post.record.events)
        seen = observer.observe(pan(10))
        seen_at_s += [seconds] * (len(post.record.events) - before)
    assert seen_at_s == [0, 1, 20, 22, 22.1]
    tool_mm = tuple(round(1000 * metres, 1) for metres in api.tool_position_m(pan(10)))
    assert seen == (pan(10), tool_mm, *post.cameras.capture())
    last = post.record.events[-1]
    assert (last.index, last.joints, last.tool_mm) == (4, pan(10)._asdict(), tool_mm)
    assert (last.wrist, last.fixed) == ("wrist_004", "fixed_004")
    assert [post.record.pictures[name] for name in (last.wrist, last.fixed)] == [*seen[2:]]


@pytest.mark.parametrize(("cameras", "pause_s"), [({"cameras": Live()}, 0.02), ({}, 0.1)])
def test_its_thread_pauses_between_looks_and_for_longer_if_each_is_a_capture(cameras, pause_s):
    lookout, pauses_s = Post(**cameras, clock=None).lookout, []
    lookout._closed = SimpleNamespace(is_set=lambda: pauses_s, wait=pauses_s.append)
    lookout.begin(picture(BARE), REST)
    lookout._thread.result(10)
    assert pauses_s == [pause_s]
