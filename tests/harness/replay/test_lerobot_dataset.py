import json

import arro3.core
import numpy as np
import pytest

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.recordings import parquet, video
from firstlaw.harness.replay.recordings.sources import find_recordings, open_recording
from tests.support.recordings import (
    episode_levels,
    levels_in,
    picture,
    put,
    write_dataset,
    write_parquet,
    write_video,
)


def expected(episode):
    pairs = zip(episode_levels(episode, "wrist"), episode_levels(episode, "front"), strict=True)
    return pytest.approx([level for pair in pairs for level in pair], abs=3)


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_each_episode_has_its_own_frames_and_words_and_no_joints(tmp_path, version):
    recordings = list(find_recordings(write_dataset(tmp_path, version)))
    assert [each.instruction for each in recordings] == ["Task 0.", "Task 1.", "Task 2."]
    for number, recording in enumerate(recordings):
        assert levels_in(open_recording(recording.source)) == expected(number)
        assert recording.start().joints is None


def test_one_episode_of_a_long_dataset_does_not_decode_the_rest(tmp_path, monkeypatch):
    write_dataset(tmp_path, episodes=200)
    decoded, real = [], video._Video._timed_frames

    def counted(self):
        for timed in real(self):
            decoded.append(timed[0])
            yield timed

    monkeypatch.setattr(video._Video, "_timed_frames", counted)
    assert levels_in(open_recording(f"{tmp_path}@150")) == expected(150)
    assert 6 <= len(decoded) <= 2 * (3 + 4)  # Its three frames, and back to a key frame.


def test_an_episode_must_be_named_and_must_exist(tmp_path):
    write_dataset(tmp_path)
    with pytest.raises(InputError, match=r"holds 3 recordings.*@0"):
        open_recording(tmp_path)
    with pytest.raises(InputError, match="@0 to @2"):
        open_recording(f"{tmp_path}@3")


def test_a_lone_second_camera_is_the_fixed_one_and_among_several_it_is_chosen(tmp_path):
    assert levels_in(
        open_recording(write_dataset(tmp_path / "a", episodes=1, cameras=("side", "wrist")))
    ) == expected(0)
    folder = write_dataset(tmp_path / "b", cameras=("wrist", "left", "right"))
    with pytest.raises(InputError, match="--fixed-camera"):
        open_recording(f"{folder}@1")
    assert levels_in(open_recording(f"{folder}@1@left")) == expected(1)


def test_pictures_kept_in_the_rows_are_passed_on_untouched(tmp_path):
    keys = ["observation.images.wrist", "observation.images.front"]
    write_dataset(tmp_path, features={key: {"dtype": "image"} for key in keys})
    binary = arro3.core.DataType.binary()
    columns = {"episode_index": np.repeat(np.arange(3), 3)}
    for offset, key in enumerate(keys):
        pictures = arro3.core.Array([picture(row * 2 + offset) for row in range(9)], binary)
        columns[key] = arro3.core.struct_array(
            [pictures], fields=[arro3.core.Field("bytes", binary)]
        )
    write_parquet(tmp_path / "data/chunk-000/file-000.parquet", columns)
    frames = [frame for pair in open_recording(f"{tmp_path}@1").observations() for frame in pair]
    assert frames == [picture(level) for level in range(6, 12)]


@pytest.mark.parametrize(
    "template", ["../outside.mp4", "{video_key}/../../outside.mp4", "ABSOLUTE"]
)
def test_a_template_cannot_lead_out_of_the_dataset(tmp_path, template):
    outside = write_video(tmp_path / "outside.mp4", [1, 2, 3])
    write_dataset(
        tmp_path / "set", episodes=1, video_path=template.replace("ABSOLUTE", str(outside))
    )
    with pytest.raises(InputError, match="outside this folder"):
        open_recording(tmp_path / "set").first_frames()


@pytest.mark.parametrize(
    "template", ["{video_key.__class__}", "{file_index:9999999999d}", "x" * 5000, "a\0b", None]
)
def test_a_template_is_never_evaluated(tmp_path, template):
    with pytest.raises(InputError):
        open_recording(write_dataset(tmp_path, episodes=1, video_path=template)).first_frames()


def test_a_video_that_ends_before_the_episode_is_named(tmp_path):
    write_dataset(tmp_path)
    write_video(tmp_path / "videos/observation.images.front/chunk-000/file-000.mp4", [1, 2, 3])
    with pytest.raises(InputError, match=r"file-000\.mp4: ends before"):
        open_recording(f"{tmp_path}@2").first_frames()


def test_a_list_of_episodes_that_is_cut_short_loses_none_silently(tmp_path):
    index = write_dataset(tmp_path, "v2.1") / "meta/episodes.jsonl"
    put(index, index.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"episodes\.jsonl, line 3"):
        open_recording(f"{tmp_path}@0")


def test_an_unfinished_index_or_an_unknown_version_is_named(tmp_path):
    index = write_dataset(tmp_path) / "meta/episodes/chunk-000/file-000.parquet"
    put(index, index.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"file-000\.parquet: damaged"):
        open_recording(tmp_path)
    info = tmp_path / "meta/info.json"
    put(info, json.dumps({**json.loads(info.read_bytes()), "codebase_version": "v1.6"}))
    with pytest.raises(InputError, match=r"v1\.6"):
        open_recording(tmp_path)


def test_a_reader_that_dies_on_a_damaged_index_does_not_take_the_command_with_it(
    tmp_path, monkeypatch
):
    write_dataset(tmp_path / "set")
    monkeypatch.setattr(
        parquet, "__file__", str(put(tmp_path / "dies.py", "import os; os._exit(134)"))
    )
    with pytest.raises(InputError, match=r"file-000\.parquet: damaged"):
        open_recording(tmp_path / "set@0")
