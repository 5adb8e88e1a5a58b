import pathlib
import shutil

import numpy as np
import pytest

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.recordings.recording import Driving
from firstlaw.harness.replay.recordings.sources import find_recordings, open_recording
from tests.support.recordings import START, levels_in, picture, put, write_peer_log


def edit(path, old, new):
    put(path, path.read_text(encoding="utf-8").replace(old, new))


@pytest.mark.parametrize("wire", ["chat", "responses"])
def test_the_frames_are_the_bytes_that_the_model_was_sent_once_each(tmp_path, wire):
    recording = open_recording(write_peer_log(tmp_path, wire, stored=True))
    assert list(recording.observations()) == [
        (picture(step), picture(step + 100)) for step in (0, 5, 10)
    ]
    assert recording.instruction == "put the spoon in the cup"
    assert recording.driving == Driving("mock", "off", moved=True, ended="done")


def test_stored_frames_serve_where_the_wire_was_not_kept(tmp_path):
    log = write_peer_log(tmp_path, stored=True, epochs=2)
    shutil.rmtree(tmp_path / "wire")
    assert levels_in(open_recording(f"{log}@1")) == pytest.approx(
        [20, 120, 25, 125, 30, 130], abs=1
    )


def test_a_folder_of_logs_gives_each_trial_once(tmp_path):
    write_peer_log(tmp_path, stored=True, epochs=2)
    put(tmp_path / "notes.json", "[")
    assert [levels_in(each)[0] for each in find_recordings(tmp_path)] == [0, 20]


@pytest.mark.parametrize(("bound", "joints"), [(180, START), (100, None)])
def test_the_joints_are_used_only_where_they_must_be_degrees(tmp_path, bound, joints):
    assert open_recording(write_peer_log(tmp_path, bound=bound)).start().joints == joints


def test_a_last_call_torn_by_a_kill_is_left_out(tmp_path):
    log = write_peer_log(tmp_path)
    calls = tmp_path / "wire/run/scene-0-e0/calls.jsonl"
    put(calls, calls.read_bytes()[:-50])
    assert levels_in(open_recording(log)) == [0, 100, 5, 105, 10, 110]


def test_running_out_of_turns_is_not_giving_up(tmp_path):
    log = write_peer_log(tmp_path)
    edit(log, '"done"', '"give_up"')
    assert open_recording(log).driving.ended == "limit"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"wire": None}, "kept no frames"), ({"cameras": ("front",)}, "no wrist camera")],
)
def test_missing_frames_are_explained(tmp_path, options, message):
    with pytest.raises(InputError, match=rf"adhoc_1\.json: .*{message}"):
        open_recording(write_peer_log(tmp_path, **options)).first_frames()


def test_a_pointer_cannot_lead_out_of_the_folder(tmp_path):
    write_peer_log(tmp_path / "other")
    log = write_peer_log(tmp_path / "logs")
    edit(log, '"wire/run', '"../other/wire/run')
    with pytest.raises(InputError, match="outside this folder"):
        open_recording(log).first_frames()


class Touches:
    def __reduce__(self):
        return pathlib.Path.touch, (pathlib.Path("unpickled"),)


@pytest.mark.parametrize(
    "array", [np.array([Touches()]), np.zeros((4, 4)), np.zeros((0, 4, 3), np.uint8)]
)
def test_a_stored_frame_must_be_a_plain_picture(tmp_path, array):
    log = write_peer_log(tmp_path, wire=None, stored=True)
    np.save(tmp_path / "frames/run/scene-0-e0_wrist_000000.npy", array)
    with pytest.raises(InputError, match=r"wrist_000000\.npy"):
        open_recording(log).first_frames()
    assert not pathlib.Path("unpickled").exists()
