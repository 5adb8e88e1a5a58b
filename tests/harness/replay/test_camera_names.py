import json
from pathlib import Path

import pytest

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.main import firstlaw, run_trial
from firstlaw.harness.replay.recordings.camera_names import CameraChoice
from firstlaw.harness.replay.recordings.sources import find_recordings, open_recording
from tests.support.model_server import NO, ModelServer
from tests.support.recordings import (
    level_of,
    levels_in,
    picture,
    put,
    write_dataset,
    write_images,
    write_peer_log,
    write_record,
    write_video,
)


@pytest.mark.parametrize(
    ("names", "typed"),
    [
        ("handeye fixed", {}),
        ("gripper top", {}),
        ("eye_in_hand agentview", {}),
        ("wrist top side gripper top_depth", {}),
        ("cam_right_wrist cam_high", {}),
        ("phone laptop", {"wrist": "Phone"}),
        ("side up", {"wrist": "side"}),
        ("wrist top top_left", {"fixed": "top"}),
        ("wrist_left left", {"fixed": "left"}),
        ("camera1 camera2 camera10", {"wrist": "camera1", "fixed": "observation.images.camera2"}),
    ],
)
def test_the_first_two_are_the_wrist_and_the_fixed_camera(names, typed):
    keys = [f"observation.images.{name}" for name in names.split()]
    assert CameraChoice(**typed).choose(sorted(keys), "here") == tuple(keys[:2])


@pytest.mark.parametrize(
    ("names", "choice", "message"),
    [
        ("laptop phone", CameraChoice(), "no wrist camera .*--wrist-camera.*--frames fixed"),
        ("up side", CameraChoice(used=["fixed"]), "up and side could each .*--fixed-camera"),
        (
            "wrist top",
            CameraChoice(fixed="tpo"),
            r"no fixed camera named `tpo` \(found: wrist, top",
        ),
        ("wrist top", CameraChoice("top", "top"), "no fixed camera"),
    ],
)
def test_what_is_not_clear_is_never_guessed(names, choice, message):
    with pytest.raises(InputError, match=message):
        choice.choose(names.split(), "here")


def asked(*options):
    """The number of pictures in each request."""
    with ModelServer(NO) as server:
        words = ["--instruction", "Wave.", "--model", "test", "--base-url", server.url]
        assert firstlaw(["ask", *options, *words]) == 0
    return [len(seen.pictures) for seen in server.requests]


def without_wrist_frame(folder):
    (write_record(folder) / "frames/wrist-0.jpg").unlink()


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: write_dataset(folder, episodes=1, cameras=["camera1"]),
        lambda folder: write_peer_log(folder, cameras=["front"]),
        lambda folder: write_peer_log(folder, wire=None, stored=True, cameras=["front"]),
        lambda folder: write_video(folder / "top.mp4", [110]),
        lambda folder: put(folder / "top.png", picture(110)),
        without_wrist_frame,
    ],
    ids=["dataset", "log", "stored frames", "video", "image", "record"],
)
def test_only_the_cameras_that_are_used_are_needed(write):
    write(Path("source"))
    assert asked("source", "--frames", "fixed") == [1]
    assert asked("source", "--frames", "none") == [0]


def test_both_commands_take_the_users_names(capsys):
    write_dataset(Path("set"), episodes=1, cameras=["laptop", "phone", "desk"])
    names = ["--wrist-camera", "phone", "--fixed-camera", "desk"]
    with ModelServer(NO) as server:
        options = [*names, "--model", "test", "--base-url", server.url]
        assert firstlaw(["ask", "set", *options]) == 0
        assert run_trial(["--replay", "set", "--gate", "ask", *options]) == 0
        assert run_trial(["--task", "knife", *options]) == 2
    for seen in server.sent("question"):
        assert list(map(level_of, seen.pictures)) == pytest.approx([0, 100], abs=3)
    assert len(server.sent("question")) == 2


@pytest.mark.parametrize(
    ("names", "typed"),
    [
        ("gripper_9.png side_9.png gripper_10.png side_10.png", ()),
        ("handeye/0.png top/0.png handeye/1.png top/1.png top_depth/0.png", ()),
        ("cam2_0.png cam1_0.png cam2_1.png cam1_1.png cam10_0.png", ("cam2", "cam1")),
        ("b/0.png a/0.png b/1.png a/1.png", ("b", "a")),
        ("phone_0.png laptop_0.png phone_1.png laptop_1.png", ("phone",)),
        ("top_0.png wrist_0.png top_1.png wrist_1.png", ("top", "wrist")),
    ],
)
def test_images_go_by_usual_names_or_the_users(tmp_path, names, typed):
    recording = open_recording(write_images(tmp_path, *names.split()), CameraChoice(*typed))
    assert levels_in(recording) == [0, 1, 2, 3]


def test_a_likely_word_alone_makes_no_recording(tmp_path):
    write_images(tmp_path, "side_effects.png", "hand/wrist.png", "hand/top.png")
    assert [each.name for each in find_recordings(tmp_path)] == ["hand"]


@pytest.mark.parametrize("flag", ["is_depth_map", "video.is_depth_map"])
def test_a_depth_stream_is_no_camera_whatever_its_name(tmp_path, flag):
    file = write_dataset(tmp_path, episodes=1, cameras=["wrist", "top"]) / "meta/info.json"
    info = json.loads(file.read_bytes())
    info["features"]["observation.images.top_z"] = {"dtype": "video", "info": {flag: True}}
    info["features"]["observation.images.top"]["info"] = {flag: False}
    put(file, json.dumps(info))
    assert levels_in(open_recording(tmp_path))[:2] == pytest.approx([0, 100], abs=3)


def test_lance_and_heic_are_named_and_not_called_damaged(tmp_path):
    with pytest.raises(InputError, match="stored as lance"):
        open_recording(write_dataset(tmp_path / "a", storage_format="lance", data_path=None))
    for name in ("wrist", "top"):
        put(
            tmp_path / f"b/{name}.heic",
            (Path(__file__).parents[2] / "gate/data/red.heic").read_bytes(),
        )
    with pytest.raises(InputError, match=r"wrist\.heic: HEIC is a format"):
        open_recording(tmp_path / "b").first_frames()
