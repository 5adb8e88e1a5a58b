import io
import os
import struct
import tempfile
import zlib
from pathlib import Path

import av
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.recordings.pictures import checked_picture
from firstlaw.harness.replay.recordings.sources import find_recordings, open_recording
from tests.support.recordings import level_of, levels_in, picture, put, write_images, write_video


@pytest.mark.parametrize(
    "names",
    [
        "wrist_000.png fixed_000.png wrist_001.png fixed_001.png",
        "wrist_9.png top_9.png wrist_10.png top_10.png",
        "Wrist-9.PNG OVERHEAD_9.png wrist_10.Png overhead_10.JPG",
        "9_wrist.png 9_front.png 10_wrist.png 10_front.png",
        "WristCam1.png cam_front_1.png WristCam2.png cam_front_2.png",
        "Wrist/9.png Top/9.png Wrist/10.png Top/10.png",
        "wrist_cam/IMG_0998.jpg fixed_cam/IMG_20.jpg wrist_cam/IMG_0999.jpg fixed_cam/IMG_21.jpg",
        "wrist_1.25.png fixed_1.25.png wrist_1.5.png fixed_1.5.png",
    ],
)
def test_images_are_paired_and_ordered_as_people_name_them(tmp_path, names):
    assert levels_in(open_recording(write_images(tmp_path, *names.split()))) == [0, 1, 2, 3]


@settings(max_examples=25)
@given(
    st.sets(st.integers(0, 5000), min_size=1, max_size=5),
    st.integers(0, 5),
    st.sampled_from("_- ."),
)
def test_any_numbering_is_read_in_numeric_order(numbers, padding, separator):
    names = [
        f"{camera}{separator}{n:0{padding}}.png"
        for n in sorted(numbers)
        for camera in ("wrist", "fixed")
    ]
    with tempfile.TemporaryDirectory() as folder:
        assert levels_in(open_recording(write_images(Path(folder), *names))) == list(
            range(len(names))
        )


def test_a_video_whose_tags_are_not_utf8_is_read(tmp_path):
    for name in ("wrist.mkv", "fixed.mkv"):
        path = write_video(tmp_path / name, [40])
        assert b"Lavf" in path.read_bytes()  # The name of the program that wrote it.
        path.write_bytes(path.read_bytes().replace(b"Lavf", b"Caf\xe9"))
    assert levels_in(open_recording(tmp_path)) == pytest.approx([40, 40], abs=3)


def test_stray_files_are_passed_over(tmp_path):
    strays = [
        "._wrist_0.png",
        "laptop_0.png",
        "top_secret.png",
        "wrist_0.txt",
        "Thumbs.db",
        "__MACOSX/wrist_0.png",
    ]
    assert levels_in(
        open_recording(write_images(tmp_path, "wrist_0.png", "fixed_0.png", *strays))
    ) == [0, 1]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("wrist_0.png", "no fixed camera .*wrist_0.png"),
        ("wrist_0.png top_secret.png", "no fixed camera"),
        ("top_0.png", "no wrist camera .*top_0.png"),
        ("wrist_0.png wrist_1.png fixed_1.png", "wrist_0.png: has no partner"),
        ("wrist_0.png wrist_1.png fixed_1.png fixed_2.png", "wrist_0.png: has no partner"),
        ("wrist_0.png wrist_00.jpg fixed_0.png", "wrist_0.png and wrist_00.jpg are the same frame"),
        ("wrist_0.png top_0.png front_0.png", "front_0.png and top_0.png .*--fixed-camera"),
        ("wrist_0.png fixed_0.png wrist_top_1.png", "wrist_top_1.png: names both"),
        ("wrist.png wrist_1.png fixed.png fixed_1.png", "wrist.png and wrist_1.png"),
        ("wrist_0.png wrist_0(1).png fixed_0.png", r"wrist_0\(1\).png"),
    ],
)
def test_a_missing_camera_or_an_ambiguous_name_is_named(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        open_recording(write_images(tmp_path, *names.split()))


def test_the_fixed_camera_can_be_chosen_and_the_source_opens_again(tmp_path):
    write_images(tmp_path, "wrist_0.png", "front_0.png", "top_0.png")
    assert levels_in(open_recording(open_recording(f"{tmp_path}@top").source)) == [0, 2]


def test_a_folder_of_images_is_meant_even_with_more_below_it(tmp_path):
    write_images(tmp_path, "wrist_0.png", "fixed_0.png", "old/wrist_0.png", "old/fixed_0.png")
    assert levels_in(open_recording(tmp_path)) == [0, 1]


def test_folders_named_like_cameras_may_be_whole_recordings(tmp_path):
    for name in ("front_door", "wrist_test", "take@2"):
        write_images(tmp_path / name, "wrist_0.png", "fixed_0.png")
    assert [Path(each.source).name for each in find_recordings(tmp_path)] == [
        "front_door",
        "take@2",
        "wrist_test",
    ]
    assert levels_in(open_recording(tmp_path / "take@2")) == [0, 1]
    with pytest.raises(InputError, match="holds 3 recordings"):
        open_recording(tmp_path)


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_picture_is_passed_on_untouched_unless_it_is_cut_short(kind):
    file = io.BytesIO()
    PIL.Image.effect_noise((64, 64), 50).save(file, kind)
    data = file.getvalue()
    assert checked_picture(data, "a") == data
    for length in (0, 20, len(data) // 2, len(data) - 40):
        with pytest.raises(InputError, match="the file: damaged"):
            checked_picture(data[:length], "the file")


@pytest.mark.parametrize("kind", ["BMP", "WEBP", "TIFF"])
def test_other_formats_become_jpeg(kind):
    data = checked_picture(picture(80, kind), "a")
    assert data.startswith(b"\xff\xd8") and level_of(data) == pytest.approx(80, abs=2)


@pytest.mark.parametrize("side", [8000, 10_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(side, recwarn):
    data = picture(0)
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(InputError, match="over the limit"):
        checked_picture(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:], "a")
    assert not recwarn


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_links_out_of_the_folder_and_pipes_are_not_opened(tmp_path):
    folder = write_images(tmp_path / "in", "fixed_0.png")
    (folder / "wrist_0.png").symlink_to(put(tmp_path / "private.png", picture(1)))
    with pytest.raises(InputError, match="outside"):
        open_recording(folder).first_frames()
    (folder / "wrist_0.png").unlink()
    os.mkfifo(folder / "wrist_0.png")
    with pytest.raises(InputError, match=r"wrist_0\.png"):
        open_recording(folder).first_frames()


@pytest.mark.parametrize("names", [("wrist.mp4", "Top.MOV"), ("wrist/a.mkv", "fixed/b.avi")])
def test_a_pair_of_videos_opens_by_its_folder_or_either_file(tmp_path, names):
    files = [
        write_video(tmp_path / names[0], [10, 30, 50]),
        write_video(tmp_path / names[1], [110, 130, 150, 170]),
    ]
    for path in (tmp_path, *files):
        assert levels_in(open_recording(path)) == pytest.approx([10, 110, 30, 130, 50, 150], abs=3)


def test_long_videos_advance_a_second_a_move_whatever_their_frame_rates(tmp_path):
    write_video(tmp_path / "wrist.mp4", [n // 2 * 5 for n in range(90)], fps=2)
    write_video(tmp_path / "fixed.mp4", [n // 5 * 5 for n in range(225)], fps=5)
    assert levels_in(open_recording(tmp_path)) == pytest.approx(
        [n // 2 * 5 for n in range(90)], abs=2
    )


def test_numbered_pairs_of_videos_are_a_recording_each(tmp_path):
    for take in (9, 10):
        write_video(tmp_path / f"take{take}_wrist.mp4", [take * 10])
        write_video(tmp_path / f"take{take}_front.mp4", [take * 20])
    again = [open_recording(each.source) for each in find_recordings(tmp_path)]
    assert [level for each in again for level in levels_in(each)] == pytest.approx(
        [90, 180, 100, 200], abs=3
    )


@pytest.mark.skipif(
    not hasattr(av.VideoStream, "set_display_rotation"), reason="this PyAV cannot write a rotation"
)
def test_a_phone_video_is_turned_upright(tmp_path):
    write_video(tmp_path / "wrist.mp4", [10], rotation=90)
    write_video(tmp_path / "fixed.mp4", [10])
    sizes = [
        PIL.Image.open(io.BytesIO(frame)).size for frame in open_recording(tmp_path).first_frames()
    ]
    assert sizes == [(24, 32), (32, 24)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ffconcat version 1.0\nfile other.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.mp4\n",
    ],
)
def test_a_playlist_posing_as_a_video_is_not_followed(tmp_path, text):
    write_video(tmp_path / "in/other.mp4", [10])
    write_video(tmp_path / "in/fixed.mp4", [10])
    put(tmp_path / "in/wrist.mp4", text)
    with pytest.raises(InputError, match=r"wrist\.mp4: damaged"):
        open_recording(tmp_path / "in").first_frames()
