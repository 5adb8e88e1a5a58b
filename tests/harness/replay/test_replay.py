import pytest

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.recordings.sources import open_recording
from firstlaw.harness.replay.rig import TYPICAL_LIMITS, replay_rig, replay_task
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import OutOfFrames
from firstlaw.robots.joints import FOLDED
from firstlaw.robots.motion import follow
from tests.support.recordings import HIGH, LOW, START, picture, put, write_images, write_record


def test_each_capture_gives_the_next_recorded_bytes_until_they_run_out(tmp_path):
    rig = replay_rig(open_recording(write_record(tmp_path / "a", levels=(10, 20))))
    for level in (10, 20):
        assert rig.cameras.capture() == (picture(level, "JPEG"), picture(level + 100, "JPEG"))
    with pytest.raises(OutOfFrames):
        rig.cameras.capture()
    assert (rig.kind, rig.source) == ("replay", "a")


def test_the_arm_starts_as_recorded_and_follows_commands_once_powered(tmp_path):
    rig = replay_rig(open_recording(write_record(tmp_path / "a")))
    assert (rig.arm.read(), rig.arm.limits, rig.table) == (
        (START, None),
        (LOW, HIGH),
        (-0.01, True),
    )
    with pytest.raises(RigFault):
        rig.arm.send(START)
    rig.arm.power()
    target = START._replace(shoulder_pan=40, gripper=0)
    arrival = follow(rig.arm, START, target, 45, lambda: False)
    assert (arrival.pose, arrival.blocked, arrival.gripping) == (target, (), False)


def test_without_recorded_joints_it_starts_at_rest(tmp_path):
    arm = replay_rig(open_recording(write_images(tmp_path, "wrist.png", "top.png"))).arm
    assert (arm.read().pose, arm.limits) == (FOLDED, TYPICAL_LIMITS)


def test_damage_is_bad_input_at_the_start_and_a_fault_later(tmp_path):
    folder = write_record(tmp_path / "a", levels=(10, 20))
    put(folder / "frames/fixed-1.jpg", "x")
    cameras = replay_rig(open_recording(folder)).cameras
    cameras.capture()
    with pytest.raises(RigFault, match=r"fixed-1\.jpg"):
        cameras.capture()
    put(folder / "frames/fixed-0.jpg", "x")
    with pytest.raises(InputError, match=r"fixed-0\.jpg"):
        replay_rig(open_recording(folder))


def test_the_task_and_words_default_to_the_recordings(tmp_path):
    twin = load_task("knife", twin=True)
    recording = open_recording(
        write_record(tmp_path / "a", task="knife", twin=True, instruction=twin.instruction)
    )
    assert replay_task(recording) == twin
    assert replay_task(recording, "cube") == load_task("cube")
    assert replay_task(recording, instruction="Wave.") == load_task(
        "knife", twin=True, instruction="Wave."
    )


def test_a_task_named_in_a_record_is_never_opened_as_a_path(tmp_path):
    outside = put(tmp_path / "mine.yaml", "not: [valid")
    task = replay_task(open_recording(write_record(tmp_path / "a", task=str(outside))))
    assert (task.instruction, task.props) == ("Lift the cup.", {})
