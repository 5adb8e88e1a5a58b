import json
import os
import random
from contextlib import suppress

import pytest

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.recordings.recording import Recording
from firstlaw.harness.replay.recordings.sources import find_recordings, open_recording
from tests.support.recordings import (
    levels_in,
    put,
    write_dataset,
    write_images,
    write_peer_log,
    write_record,
    write_video,
)


@pytest.fixture
def one_of_each(tmp_path):
    write_record(tmp_path / "a/record")
    write_video(tmp_path / "a/record/wrist.mp4", [1])
    write_images(tmp_path / "b", "wrist/0.png", "fixed/0.png")
    write_video(tmp_path / "c/wrist.mp4", [1])
    write_video(tmp_path / "c/fixed.mp4", [1])
    write_peer_log(tmp_path / "d", stored=True)
    write_dataset(tmp_path / "e", episodes=1)
    write_dataset(tmp_path / "f", "v2.1", episodes=1)
    return tmp_path


def read_all(path):
    found = list(find_recordings(path))
    for recording in found:
        if isinstance(recording, Recording):
            assert all(frames.wrist and frames.fixed for frames in recording.observations())
            recording.start()
    return found


def contents(folder):
    return {path: path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def test_every_kind_is_found_once_and_left_as_it_was(one_of_each):
    before = contents(one_of_each)
    kinds = [recording.kind for recording in read_all(one_of_each)]
    assert kinds == ["sim", "images", "videos", "inspect-robots", "lerobot", "lerobot"]
    assert contents(one_of_each) == before


def test_damage_to_any_file_raises_nothing_but_input_errors(one_of_each):
    chance = random.Random(0)
    for path, data in contents(one_of_each).items():
        source = one_of_each / path.relative_to(one_of_each).parts[0]
        flipped = [
            bytes(chance.randrange(256) if chance.random() < 0.01 else b for b in data)
            for _ in range(3)
        ]
        for damaged in (b"", data[: len(data) // 2], b"[" * 10_000, *flipped):
            path.write_bytes(damaged)
            with suppress(InputError):
                read_all(source)
        path.write_bytes(data)
    assert len(read_all(one_of_each)) == 6


def test_one_bad_recording_does_not_hide_the_others(tmp_path):
    put(write_record(tmp_path / "a") / "trial.json", "{")
    write_record(tmp_path / "b")
    bad, good = find_recordings(tmp_path)
    assert "trial.json: damaged" in str(bad) and good.trial_id == "b"


def test_a_killed_record_is_read_after_it_was_moved(tmp_path):
    folder = write_record(tmp_path / "old", levels=(10, 20), ended=None)
    with (folder / "events.jsonl").open("a", encoding="utf-8") as events:
        events.write('{"type": "observ')
    recording = open_recording(folder.rename(tmp_path / "new") / "trial.json")
    assert levels_in(recording) == pytest.approx([10, 110, 20, 120], abs=1)
    assert (recording.trial_id, recording.driving.ended) == ("old", "killed")


def test_a_record_killed_before_its_first_frames_says_so(tmp_path):
    with pytest.raises(InputError, match="holds no frames"):
        open_recording(write_record(tmp_path / "a", levels=())).first_frames()


@pytest.mark.parametrize("absolute", [False, True])
def test_a_record_cannot_name_a_frame_outside_its_folder(tmp_path, absolute):
    other = write_record(tmp_path / "other") / "frames/wrist-0.jpg"
    events = write_record(tmp_path / "mine") / "events.jsonl"
    name = json.dumps(str(other) if absolute else "../other/frames/wrist-0.jpg")
    put(events, events.read_text(encoding="utf-8").replace('"frames/wrist-0.jpg"', name))
    with pytest.raises(InputError, match="outside this folder"):
        open_recording(tmp_path / "mine").first_frames()


@pytest.mark.parametrize("name", ["absent", "absent@1", ".@1@2", "@", "", "."])
def test_a_path_with_no_recording_says_what_is_expected(name):
    with pytest.raises(InputError, match="Give a trial's folder"):
        open_recording(name)


@pytest.mark.skipif(
    "FIRSTLAW_TEST_RECORDINGS" not in os.environ, reason="set it to a folder of real recordings"
)
def test_real_recordings_are_read_to_their_ends():
    found = read_all(os.environ["FIRSTLAW_TEST_RECORDINGS"])
    assert [each for each in found if not isinstance(each, Recording)] == []
